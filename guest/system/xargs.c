/* xargs: build commands from standard input. */
#include <ctype.h>
#include <sys/wait.h>

#include "common/command.h"
#include "posix/posix.h"

enum { SLOT_VARIABLE = NC_LONG, SHOW_LIMITS, DEFAULT_BYTES = 128 << 10, MOST_BYTES = NC_ARG_MAX / 2 };
/* More at once would be no faster, and could pass the limit on processes, which ends the whole run. */
enum { MOST_AT_ONCE = 16 };
enum { SOME_FAILED = 123, EXITED_255, KILLED, CANNOT_RUN, NOT_FOUND };

static const nc_option options[] = {{'0', "null"},
                                    {'a', "arg-file", NC_VALUE},
                                    {'d', "delimiter", NC_VALUE},
                                    {'E', NULL, NC_VALUE},
                                    {'e', "eof", NC_OPTIONAL},
                                    {'I', NULL, NC_VALUE},
                                    {'i', "replace", NC_OPTIONAL},
                                    {'L', NULL, NC_VALUE},
                                    {'l', "max-lines", NC_OPTIONAL},
                                    {'n', "max-args", NC_VALUE},
                                    {'o', "open-tty", NC_UNSUPPORTED},
                                    {'p', "interactive", NC_UNSUPPORTED},
                                    {'P', "max-procs", NC_VALUE},
                                    {SLOT_VARIABLE, "process-slot-var", NC_VALUE},
                                    {'r', "no-run-if-empty"},
                                    {'s', "max-chars", NC_VALUE},
                                    {SHOW_LIMITS, "show-limits", NC_UNSUPPORTED},
                                    {'t', "verbose"},
                                    {'x', "exit"},
                                    {0}};

static struct {
    const char *path, *end_word, *marker, *slot_variable;
    int delimiter; /* or -1, for blanks and quotes */
    int64_t max_lines, max_args, max_bytes, max_running;
    bool needs_input, is_verbose, must_fit;
} how = {.path = "-", .delimiter = -1, .max_bytes = DEFAULT_BYTES, .max_running = 1};

static NC_LIST(char *) words;
static size_t fixed_count; /* of words that begin every command */
static int64_t bytes, fixed_bytes, lines;
static pid_t slots[MOST_AT_ONCE];
static int running, child_input;
static const char *command_name;
static bool has_run;

/* Running */

static void reap(void) {
    int status;
    pid_t pid = wait(&status);
    if (pid < 0) nc_die_errno("error waiting for child process");
    for (int i = 0; i < MOST_AT_ONCE; i++)
        if (slots[i] == pid) slots[i] = 0, running--;
    if (WIFSIGNALED(status)) {
        nc_warn("%s: terminated by signal %d", command_name, WTERMSIG(status));
        nc_status = KILLED;
    } else if (WEXITSTATUS(status) == 255) {
        nc_warn("%s: exited with status 255; aborting", command_name);
        nc_status = EXITED_255;
    } else if (status) {
        nc_status = NC_MAX(nc_status, SOME_FAILED);
    }
}

static _Noreturn void finish(int status) {
    while (running) reap();
    nc_exit(status ? status : nc_status);
}

static void trace(void) {
    nc_buffer line = {0};
    for (char **word = words.items; *word; word++) {
        nc_buffer_add_quoted(&line, *word, NC_QUOTE_SHELL_ESCAPE);
        nc_buffer_addc(&line, word[1] ? ' ' : '\n');
    }
    nc_write_all(2, line.ptr, line.len);
    free(line.ptr);
}

static void start(void) {
    int slot = 0;
    while (slots[slot]) slot++;
    if (how.slot_variable) setenv(how.slot_variable, nc_format("%d", slot), true);
    int own_input = child_input ? dup(0) : -1;
    if (child_input) dup2(child_input, 0);
    if (own_input >= 0) fcntl(own_input, F_SETFD, FD_CLOEXEC);
    pid_t pid = nc_spawn(words.items, NULL);
    int error = errno;
    if (own_input >= 0) dup2(own_input, 0), close(own_input);
    if (pid < 0) {
        nc_warn("%s: %s", words.items[0], strerror(error));
        finish(error == ENOENT ? NOT_FOUND : CANNOT_RUN);
    }
    slots[slot] = pid, running++;
}

static void run(void) {
    NC_APPEND(words, NULL);
    if (how.is_verbose) trace();
    start();
    while (words.count > fixed_count) free(words.items[--words.count]);
    bytes = fixed_bytes, lines = 0, has_run = true;
    while (running >= how.max_running) reap();
    if (nc_status > SOME_FAILED) finish(0);
}

/* Gathering */

static _Noreturn void give_up(const char *why) {
    nc_warn("%s", why);
    finish(1);
}

static void add_word(char *word) {
    bytes += (int64_t)strlen(word) + 1;
    NC_APPEND(words, word);
}

static void run_replacing(char **command, const char *item) {
    add_word(nc_format("%s", *command));
    while (*++command) {
        nc_buffer word = {0};
        const char *at = *command;
        for (const char *mark; (mark = strstr(at, how.marker)); at = mark + strlen(how.marker))
            nc_buffer_addf(&word, "%.*s%s", (int)(mark - at), at, item);
        nc_buffer_adds(&word, at);
        add_word(nc_buffer_string(&word));
    }
    if (bytes > how.max_bytes) give_up("argument list too long");
    run();
}

static void gather(const char *item, bool ends_line) {
    int64_t size = (int64_t)strlen(item) + 1;
    if (bytes + size > how.max_bytes && words.count > fixed_count) {
        if (how.max_lines || (how.must_fit && how.max_args)) give_up("argument list too long");
        run();
    }
    if (bytes + size > how.max_bytes) give_up("argument line too long");
    add_word(nc_duplicate(item, (size_t)size - 1));
    lines += ends_line;
    if ((int64_t)(words.count - fixed_count) == how.max_args || (how.max_lines && lines == how.max_lines)) run();
}

/* Reading */

static void take_quoted(nc_reader *in, nc_buffer *item, int quote) {
    for (int byte; (byte = nc_read_byte(in)) != quote; nc_buffer_addc(item, (char)byte)) {
        if (byte >= 0 && byte != '\n') continue;
        nc_warn("unmatched %s quote; by default quotes are special to xargs unless you use the -0 option",
                quote == '"' ? "double" : "single");
        if (words.count > fixed_count && !how.max_lines) run();
        finish(1);
    }
}

static bool read_word(nc_reader *in, nc_buffer *item, bool *ends_line) {
    static bool has_warned;
    int byte;
    while (isspace(byte = nc_read_byte(in))) continue;
    if (byte < 0) return false;
    int last = 0;
    for (; byte >= 0 && byte != '\n' && (how.marker || !isblank(byte)); last = byte, byte = nc_read_byte(in)) {
        if (!byte && !has_warned)
            nc_warn(
                "WARNING: a NUL character occurred in the input.  It cannot be passed through in the argument list.  "
                "Did you mean to use the --null option?");
        has_warned |= !byte;
        if (byte == '"' || byte == '\'')
            take_quoted(in, item, byte);
        else if (byte != '\\' || (byte = nc_read_byte(in)) >= 0)
            nc_buffer_addc(item, (char)byte);
    }
    *ends_line = byte == '\n' && !isblank(last); /* even an escaped blank continues the line */
    return !how.end_word || !nc_equal(nc_buffer_string(item), how.end_word);
}

static bool read_item(nc_reader *in, nc_buffer *item, bool *ends_line) {
    nc_span line;
    item->len = 0;
    if (how.delimiter < 0) return read_word(in, item, ends_line);
    if (!nc_read_line(in, &line, (char)how.delimiter)) return false;
    nc_buffer_add(item, line.ptr, line.len);
    return *ends_line = true;
}

/* Options */

static int parse_delimiter(const char *text) {
    static const char letters[] = "abfnrtv\\";
    if (text[0] && !text[1]) return (unsigned char)*text;
    if (*text == '\\' && strchr(letters, text[1]) && !text[2])
        return "\a\b\f\n\r\t\v\\"[strchr(letters, text[1]) - letters];
    if (*text != '\\')
        nc_die("Invalid input delimiter specification %s: the delimiter must be either a single character or an escape "
               "sequence starting with \\.",
               text);
    char *end;
    unsigned long value = strtoul(text + 1 + (text[1] == 'x'), &end, text[1] == 'x' ? 16 : 8);
    if (*end || value > 255) nc_die("Invalid escape sequence %s in input delimiter specification.", text);
    return (int)value;
}

static int64_t parse_count(int option, const char *text, int least) {
    int64_t count;
    if (!nc_parse_integer(&count, text) && errno == EINVAL)
        nc_die_usage("invalid number \"%s\" for -%c option", text, option);
    if (count < least) nc_die_usage("value %s for -%c option should be >= %d", text, option, least);
    return count;
}

/* -I, -L and -n each undo the others. */
static void choose_grouping(int option, const char *value) {
    bool is_replace = tolower(option) == 'i', is_lines = tolower(option) == 'l';
    int64_t count = is_replace || !value ? 1 : parse_count(option, value, 1);
    if (option == 'n' && count == 1 && how.marker) return;
    const char *earlier = how.marker && !is_replace       ? "--replace"
                          : how.max_lines && !is_lines    ? "--max-lines"
                          : how.max_args && option != 'n' ? "--max-args"
                                                          : NULL;
    const char *name = is_replace      ? "--replace/-I/-i"
                       : option == 'L' ? "-L"
                       : is_lines      ? "--max-lines/-l"
                                       : "--max-args/-n";
    if (earlier)
        nc_warn("warning: options %s and %s are mutually exclusive, ignoring previous %s value", earlier, name,
                earlier);
    how.marker = !is_replace ? NULL : value ? value : "{}";
    how.max_lines = is_lines ? count : 0;
    how.max_args = option == 'n' ? count : 0;
    if (how.marker && !*how.marker) nc_die("the string to replace is empty");
}

static void read_options(nc_args *args) {
    for (int option; (option = nc_next_option(args));) {
        const char *value = args->value;
        switch (option) {
        case '0': how.delimiter = 0; break;
        case 'd': how.delimiter = parse_delimiter(value); break;
        case 'a': how.path = value; break;
        case 'E':
        case 'e': how.end_word = value && *value ? value : NULL; break;
        case 'P': how.max_running = parse_count(option, value, 0); break;
        case 'r': how.needs_input = true; break;
        case 's': how.max_bytes = NC_MIN(parse_count(option, value, 1), MOST_BYTES); break;
        case 't': how.is_verbose = true; break;
        case 'x': how.must_fit = true; break;
        case SLOT_VARIABLE: how.slot_variable = value; break;
        default: choose_grouping(option, value);
        }
    }
    if (!how.max_running || how.max_running > MOST_AT_ONCE) how.max_running = MOST_AT_ONCE;
    if (how.end_word && how.delimiter >= 0) nc_warn("warning: the -E option has no effect if -0 or -d is used.\n");
}

static int xargs_main(nc_args *args) {
    read_options(args);
    if (!args->count) args->operands[args->count++] = "echo";
    command_name = args->operands[0];
    for (int i = 0; i < args->count && !how.marker; i++) add_word(args->operands[i]);
    fixed_count = words.count, fixed_bytes = bytes;
    if (bytes > how.max_bytes) nc_die("cannot fit single argument within argument list size limit");
    nc_reader in;
    if (!nc_reader_try_open(&in, how.path)) nc_die_errno("Cannot open input file %s", nc_quote_value(how.path));
    if (in.fd == 0 && (child_input = open("/dev/null", O_RDONLY | O_CLOEXEC)) < 0) nc_die_errno("/dev/null");
    nc_buffer item = {0};
    for (bool ends_line; read_item(&in, &item, &ends_line);) {
        if (how.marker)
            run_replacing(args->operands, nc_buffer_string(&item));
        else
            gather(nc_buffer_string(&item), ends_line);
    }
    nc_reader_close(&in);
    if (words.count > fixed_count || (!has_run && !how.needs_input && !how.marker)) run();
    finish(0);
}

static const char usage[] =
    "[OPTION]... [COMMAND [ARG]...]\n"
    "Run COMMAND (by default echo) with further arguments read from standard input.\n"
    "  -0, --null                   items end in NUL, and quotes are not special\n"
    "  -d, --delimiter=CHARACTER    the same, but items end in CHARACTER\n"
    "  -a, --arg-file=FILE          read FILE instead\n"
    "  -E END                       stop at the item END\n"
    "  -I TEXT, -i, --replace       run once for each line, which takes the place of TEXT, or {}\n"
    "  -L, --max-lines=N            use at most N lines for each command\n"
    "  -n, --max-args=N             use at most N items for each command\n"
    "  -s, --max-chars=N            use at most N bytes for each command; -x fails if -n's will not fit\n"
    "  -P, --max-procs=N            run up to N commands at once\n"
    "      --process-slot-var=NAME  number those commands in this variable\n"
    "  -r, --no-run-if-empty        run nothing if there are no items\n"
    "  -t, --verbose                print each command first\n";

NC_COMMAND("xargs", xargs_main, options, usage, .stops_at_operand = true);
