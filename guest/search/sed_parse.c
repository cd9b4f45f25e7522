/* Parsing a sed script. Errors are in GNU's words, and name the place as it does. */
#include <ctype.h>

#include "search/sed.h"

enum { END = -1 };

typedef struct {
    size_t command, position;
} open_block;

typedef struct {
    nc_sed_script *script;
    const nc_sed_options *options;
    const char *start, *at, *end;
    NC_LIST(open_block) blocks;
    nc_buffer raw, pattern;
} parser;

static _Noreturn void fail_at(const parser *p, size_t position, bool has_column, const char *message) {
    const nc_sed_source *source = p->script->sources.items;
    int expression = !source->path;
    while (position > source->end + 1) expression += !(++source)->path;
    position = NC_MIN(position, source->end);
    if (source->path) {
        size_t line = nc_count_byte(p->start + source->start, p->start + position, '\n') + 1;
        nc_warn("file %s line %zu: %s", source->path, line, message);
    } else {
        nc_warn("-e expression #%d, char %zu: %s", expression, has_column ? position - source->start : 0, message);
    }
    nc_exit(NC_SED_BAD_SCRIPT);
}

static _Noreturn void fail(const parser *p, const char *message) { fail_at(p, p->at - p->start, true, message); }

static int peek(const parser *p) { return p->at < p->end ? (unsigned char)*p->at : END; }
static int next(parser *p) { return p->at < p->end ? (unsigned char)*p->at++ : END; }
static bool take(parser *p, int byte) { return peek(p) == byte && p->at++; }

static int skip_blanks(parser *p) {
    while (peek(p) == ' ' || peek(p) == '\t') p->at++;
    return peek(p);
}

static bool is_at_end_of_source(const parser *p) {
    for (size_t i = 0; i < p->script->sources.count; i++)
        if (p->start + p->script->sources.items[i].end == p->at) return true;
    return false;
}

static uint64_t take_number(parser *p) {
    uint64_t number = 0;
    while (isdigit(peek(p))) number = NC_MIN(number, INT64_MAX / 16) * 10 + next(p) - '0';
    return number;
}

static bool takes_end_of_command(parser *p) {
    int c = skip_blanks(p);
    return c == END || c == '}' || c == '#' || take(p, '\n') || take(p, ';');
}

static void expect_end_of_command(parser *p) {
    if (!takes_end_of_command(p)) next(p), fail(p, "extra characters after command");
}

static nc_span take_rest_of_line(parser *p) {
    const char *start = p->at, *stop = nc_find_byte(start, p->end, '\n');
    p->at = stop ? stop : p->end;
    return (nc_span){start, p->at - start};
}

/* The delimiter means nothing within brackets. Returns false if they are not closed on this line. */
static bool copy_bracket(parser *p, nc_buffer *out) {
    const char *start = p->at;
    take(p, '^');
    take(p, ']');
    for (int c, mark = 0; (c = peek(p)) != END && c != '\n';) {
        p->at++;
        if (mark) {
            if (c == mark && take(p, ']')) mark = 0;
        } else if (c == '[' && (peek(p) == ':' || peek(p) == '.' || peek(p) == '=')) {
            mark = next(p);
        } else if (c == ']') {
            nc_buffer_add(out, start, p->at - start);
            return true;
        }
    }
    return false;
}

static int take_delimiter(parser *p) {
    int delimiter = next(p);
    if (delimiter >= 0xC2 && !p->options->locale) fail(p, "delimiter character is not a single-byte character");
    return delimiter;
}

/* Takes text up to the delimiter, which loses its backslash where it has one. The result lasts until the next call. */
static nc_span take_delimited(parser *p, int delimiter, bool is_regex, const char *complaint) {
    p->raw.len = 0;
    while (delimiter == END || !take(p, delimiter)) {
        if (peek(p) == END || peek(p) == '\n') fail(p, complaint);
        int c = next(p);
        if (c == '\\') {
            if ((c = next(p)) == END) fail(p, complaint);
            if (c != '\n' && (c != delimiter || (c == '&' && !is_regex))) nc_buffer_addc(&p->raw, '\\');
            nc_buffer_addc(&p->raw, (char)c);
            continue;
        }
        nc_buffer_addc(&p->raw, (char)c);
        if (c == '[' && is_regex && !copy_bracket(p, &p->raw)) fail(p, complaint);
    }
    return (nc_span){nc_buffer_string(&p->raw), p->raw.len};
}

static bool is_gnu_operator(const parser *p, char c) {
    return c && (strchr("wWsSbB<>`'", c) || (!p->options->is_extended && strchr("+?|", c)));
}

static void take_pattern(parser *p, int delimiter, const char *complaint) {
    nc_span text = take_delimited(p, delimiter, true, complaint);
    p->pattern.len = 0;
    for (const char *at = text.ptr, *end = at + text.len; at < end;) {
        int byte = (unsigned char)*at++;
        if (byte == '\\' && at < end && (byte = nc_sed_take_escape(&at, end)) < 0) {
            if (!p->options->is_posix || !is_gnu_operator(p, *at)) nc_buffer_addc(&p->pattern, '\\');
            byte = (unsigned char)*at++;
        }
        nc_buffer_addc(&p->pattern, (char)byte);
    }
}

/* Compiles the pattern that was taken last. An empty one gives NULL. */
static nc_regex *compile(parser *p, unsigned flags) {
    if (!p->pattern.len && flags) fail(p, "cannot specify modifiers on empty regexp");
    if (!p->pattern.len) return NULL;
    flags |= NC_REGEX_SED | p->options->locale | (p->options->is_extended ? NC_REGEX_EXTENDED : NC_REGEX_BASIC);
    if (!p->options->delimiter) flags |= NC_REGEX_NUL_LINES;
    const char *error;
    nc_regex *regex = nc_regex_compile(p->pattern.ptr, p->pattern.len, flags, &error);
    if (regex) return regex;
    if (nc_starts_with(error, "character class syntax")) nc_die("%s", error);
    fail(p, error);
}

static nc_regex *parse_address_regex(parser *p) {
    take_pattern(p, next(p) == '\\' ? take_delimiter(p) : '/', "unterminated address regex");
    unsigned flags = 0;
    while (!p->options->is_posix && (skip_blanks(p) == 'I' || peek(p) == 'M'))
        flags |= next(p) == 'I' ? NC_REGEX_ICASE : NC_REGEX_MULTILINE;
    return compile(p, flags);
}

static nc_sed_address parse_address(parser *p) {
    int c = skip_blanks(p);
    if (c == '/' || c == '\\') return (nc_sed_address){NC_SED_REGEX, .regex = parse_address_regex(p)};
    if (take(p, '$')) return (nc_sed_address){NC_SED_LAST};
    if (!p->options->is_posix && (take(p, '+') || take(p, '~'))) {
        skip_blanks(p);
        return (nc_sed_address){c == '+' ? NC_SED_MORE : NC_SED_MULTIPLE, .step = take_number(p)};
    }
    if (!isdigit(c)) return (nc_sed_address){NC_SED_NO_ADDRESS};
    uint64_t number = take_number(p), step = 0;
    if (skip_blanks(p) == '~' && !p->options->is_posix) next(p), skip_blanks(p), step = take_number(p);
    return (nc_sed_address){step ? NC_SED_EVERY : NC_SED_LINE, number, step};
}

static void parse_addresses(parser *p, nc_sed_command *command) {
    command->first = parse_address(p);
    if (command->first.kind >= NC_SED_MORE) fail(p, "invalid usage of +N or ~N as first address");
    if (command->first.kind && skip_blanks(p) == ',') {
        next(p);
        command->last = parse_address(p);
        if (!command->last.kind) next(p), fail(p, "unexpected `,'");
    }
    bool allows_zero = command->last.kind ? command->last.kind == NC_SED_REGEX : skip_blanks(p) == 'r';
    if (command->first.kind == NC_SED_LINE && !command->first.number && (!allows_zero || p->options->is_posix))
        next(p), fail(p, "invalid usage of line address 0");
    if (skip_blanks(p) != '!') return;
    next(p);
    command->is_negated = true;
    if (skip_blanks(p) == '!') next(p), fail(p, "multiple `!'s");
}

static void forbid_in_sandbox(const parser *p) {
    if (p->options->is_sandboxed) fail(p, "e/r/w commands disabled in sandbox mode");
}

static char *take_path(parser *p) {
    forbid_in_sandbox(p);
    skip_blanks(p);
    nc_span path = take_rest_of_line(p);
    if (!path.len) fail(p, "missing filename in r/R/w/W commands");
    return nc_duplicate(path.ptr, path.len);
}

static void open_for_writing(nc_sed_file *file) {
    file->output.writer = nc_equal(file->path, "/dev/stdout") ? &nc_stdout : &file->writer;
    if (file->output.writer == &nc_stdout) return;
    int fd = nc_equal(file->path, "/dev/stderr") ? 2 : open(file->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0) nc_die_errno("couldn't open file %s", file->path);
    file->writer = (nc_writer){.fd = fd, .name = file->path};
}

static nc_sed_file *take_file(parser *p, bool is_input) {
    char *path = take_path(p);
    nc_sed_file *file = p->script->files;
    while (file && (file->is_input != is_input || !nc_equal(file->path, path))) file = file->next;
    if (file) return free(path), file;
    file = nc_allocate(1, sizeof *file);
    *file = (nc_sed_file){path, is_input, .next = p->script->files};
    if (!is_input) open_for_writing(file);
    return p->script->files = file;
}

/* The text of a, i or c: the rest of the line, and the lines that a backslash joins to it. */
static void parse_text(parser *p, nc_buffer *text) {
    skip_blanks(p);
    if (is_at_end_of_source(p) || (p->options->is_posix && peek(p) != '\\'))
        fail(p, "expected \\ after `a', `c' or `i'");
    if (take(p, '\\') && !take(p, '\n') && peek(p) == END) return;
    for (int c; (c = next(p)) != END && c != '\n';) {
        if (c == '\\' && (peek(p) == END || (c = nc_sed_take_escape(&p->at, p->end)) < 0) && (c = next(p)) == END)
            break;
        nc_buffer_addc(text, (char)c);
    }
    nc_buffer_addc(text, '\n');
}

static void parse_label(parser *p, nc_buffer *label) {
    for (int c = skip_blanks(p); c != END && !isspace(c) && c != ';' && c != '}' && c != '#'; c = peek(p))
        nc_buffer_addc(label, (char)next(p));
    nc_buffer_string(label);
}

/* Returns the flags that are for the regex. */
static unsigned parse_substitution_flags(parser *p, nc_sed_command *command) {
    nc_sed_substitution *s = command->substitution;
    unsigned flags = 0;
    while (!takes_end_of_command(p)) {
        int c = next(p);
        if (c == '\r' && take(p, '\n')) break;
        if (p->options->is_posix && c && strchr("iImMe", c)) c = 0;
        if (c == 'w') return command->file = take_file(p, false), flags;
        if (c == 'i' || c == 'I') {
            flags |= NC_REGEX_ICASE;
        } else if (c == 'm' || c == 'M') {
            flags |= NC_REGEX_MULTILINE;
        } else if (c == 'e') {
            forbid_in_sandbox(p);
            s->evaluates = true;
            s->prints_before_evaluating = s->prints, s->prints = false;
        } else if (c == 'g' || c == 'p') {
            bool *flag = c == 'g' ? &s->is_global : &s->prints;
            if (*flag) fail(p, nc_format("multiple `%c' options to `s' command", c));
            *flag = true;
        } else if (isdigit(c)) {
            if (s->occurrence) fail(p, "multiple number options to `s' command");
            p->at--;
            if (!(s->occurrence = take_number(p))) fail(p, "number option to `s' command may not be zero");
        } else {
            fail(p, "unknown option to `s'");
        }
    }
    return flags;
}

static void parse_substitution(parser *p, nc_sed_command *command) {
    static const char complaint[] = "unterminated `s' command";
    nc_sed_substitution *s = command->substitution = nc_allocate(1, sizeof *s);
    int delimiter = take_delimiter(p);
    take_pattern(p, delimiter, complaint);
    nc_sed_parse_replacement(command, take_delimited(p, delimiter, false, complaint));
    s->regex = compile(p, parse_substitution_flags(p, command));
    s->occurrence = NC_MAX(s->occurrence, 1);
    if (s->regex && s->last_group > nc_regex_group_count(s->regex))
        fail(p, nc_format("invalid reference \\%zu on `s' command's RHS", s->last_group));
}

static nc_buffer take_characters(parser *p, int delimiter) {
    nc_span text = take_delimited(p, delimiter, false, "unterminated `y' command");
    nc_buffer out = {0};
    for (const char *at = text.ptr, *end = at + text.len; at < end;) {
        int byte = (unsigned char)*at++;
        if (byte == '\\' && at < end && (byte = nc_sed_take_escape(&at, end)) < 0) byte = (unsigned char)*at++;
        nc_buffer_addc(&out, (char)byte);
    }
    nc_buffer_string(&out);
    return out;
}

static void parse_translation(parser *p, nc_sed_command *command) {
    nc_sed_translation *table = command->translation = nc_allocate(1, sizeof *table);
    int delimiter = take_delimiter(p);
    nc_buffer from = take_characters(p, delimiter), to = take_characters(p, delimiter);
    size_t i = 0, j = 0;
    for (nc_sed_pair pair; i < from.len && j < to.len;) {
        i += nc_sed_decode(p->options, &pair.from, from.ptr + i, from.ptr + from.len);
        j += nc_sed_decode(p->options, &pair.to, to.ptr + j, to.ptr + to.len);
        NC_APPEND(table->pairs, pair);
    }
    if (i < from.len || j < to.len) fail(p, "strings for `y' command are different lengths");
    table->is_bytewise = p->options->locale || (nc_is_ascii(from.ptr, from.len) && nc_is_ascii(to.ptr, to.len));
    for (int byte = 0; byte < 256; byte++) table->bytes[byte] = byte;
    while (table->is_bytewise && i--) table->bytes[(unsigned char)from.ptr[i]] = to.ptr[i];
    free(from.ptr);
    free(to.ptr);
    expect_end_of_command(p);
}

static void close_block(parser *p, const nc_sed_command *command) {
    if (!p->blocks.count) fail(p, "unexpected `}'");
    if (command->first.kind) fail(p, "`}' doesn't want any addresses");
    p->script->commands.items[p->blocks.items[--p->blocks.count].command].target = p->script->commands.count;
    expect_end_of_command(p);
}

/* Returns false for what does nothing when it runs. */
static bool parse_command(parser *p, nc_sed_command *command) {
    if (is_at_end_of_source(p)) fail(p, "missing command");
    int name = next(p);
    command->name = (char)name;
    switch (p->options->is_posix && name && strchr("eFQRTvWz", name) ? 0 : name) {
    case '#':
        if (command->first.kind) fail(p, "comments don't accept any addresses");
        take_rest_of_line(p);
        return false;
    case 'v':
        parse_label(p, &command->text);
        if (strverscmp(command->text.ptr, "4.9") > 0) fail(p, "expected newer version of sed");
        return false;
    case '}': close_block(p, command); return false;
    case '{': NC_APPEND(p->blocks, (open_block){p->script->commands.count, p->at - p->start}); break;
    case ':':
        if (command->first.kind) fail(p, ": doesn't want any addresses");
        parse_label(p, &command->text);
        if (!command->text.len) fail(p, "\":\" lacks a label");
        break;
    case 'b':
    case 't':
    case 'T': parse_label(p, &command->text); break;
    case 'a':
    case 'i':
    case 'c': parse_text(p, &command->text); break;
    case 'e':
        forbid_in_sandbox(p);
        if (skip_blanks(p) != END && peek(p) != '\n') parse_text(p, &command->text);
        break;
    case 'q':
    case 'Q':
    case 'l':
        if (name != 'l' && command->last.kind) fail(p, "command only uses one address");
        if (isdigit(skip_blanks(p)) && !p->options->is_posix) command->number = (int64_t)take_number(p);
        expect_end_of_command(p);
        break;
    case 'r': command->text.ptr = take_path(p); break;
    case 'R':
    case 'w':
    case 'W': command->file = take_file(p, name == 'R'); break;
    case 's': parse_substitution(p, command); break;
    case 'y': parse_translation(p, command); break;
    default:
        if (!name || !strchr(p->options->is_posix ? "=dDgGhHnNpPx" : "=dDFgGhHnNpPxz", name))
            fail(p, nc_format("unknown command: `%c'", name));
        expect_end_of_command(p);
    }
    return true;
}

static size_t find_label(const nc_sed_script *script, const char *label) {
    if (!*label) return script->commands.count;
    for (size_t i = script->commands.count; i--;)
        if (script->commands.items[i].name == ':' && nc_equal(script->commands.items[i].text.ptr, label)) return i + 1;
    nc_die("can't find label for jump to `%s'", label);
}

void nc_sed_parse(nc_sed_script *script) {
    const char *text = nc_buffer_string(&script->text);
    parser p = {script, &script->options, text, text, text + script->text.len};
    if (nc_equal(text, "#n") || nc_starts_with(text, "#n\n")) script->options.is_quiet = true;
    for (;;) {
        while (isspace(peek(&p)) || peek(&p) == ';') next(&p);
        if (peek(&p) == END) break;
        nc_sed_command command = {.number = -1};
        parse_addresses(&p, &command);
        if (parse_command(&p, &command)) NC_APPEND(script->commands, command);
    }
    if (p.blocks.count) fail_at(&p, p.blocks.items[p.blocks.count - 1].position, false, "unmatched `{'");
    for (size_t i = 0; i < script->commands.count; i++) {
        nc_sed_command *command = &script->commands.items[i];
        if (strchr("btT", command->name)) command->target = find_label(script, command->text.ptr);
    }
    free(p.blocks.items);
    free(p.raw.ptr);
    free(p.pattern.ptr);
}
