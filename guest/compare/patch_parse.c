/* Reading unified, context and normal diffs, and git's headers, from among other text. */
#include <ctype.h>

#include "compare/patch.h"

enum { LARGEST_LINE = 1 << 29, TAB_SIZE = 8 };

static bool starts(nc_span line, const char *text) {
    return line.len >= strlen(text) && nc_starts_with(line.ptr, text);
}
static nc_span after(nc_span line, size_t count) { return (nc_span){line.ptr + count, line.len - count}; }

static bool take(nc_span *line, const char *text) {
    if (!starts(*line, text)) return false;
    *line = after(*line, strlen(text));
    return true;
}

static nc_span trimmed(nc_span text) {
    while (text.len && isspace((unsigned char)*text.ptr)) text = after(text, 1);
    while (text.len && isspace((unsigned char)text.ptr[text.len - 1])) text.len--;
    return text;
}

/* Takes off up to `most` columns of blanks, and returns how many it did. */
static int unindent(nc_span *line, int most) {
    int column = 0;
    for (; column < most && line->len && (*line->ptr == ' ' || *line->ptr == '\t'); *line = after(*line, 1))
        column += *line->ptr == '\t' ? TAB_SIZE - column % TAB_SIZE : 1;
    return column;
}

static bool ends_in_crlf(nc_span line) { return line.len > 1 && !memcmp(line.ptr + line.len - 2, "\r\n", 2); }

/* Names */

static char *take_quoted(nc_span *line) {
    nc_buffer name = {0};
    const char *at = line->ptr + 1, *end = line->ptr + line->len, *letters = "abfnrtv";
    for (; at < end && *at != '"'; at++) {
        char c = *at;
        if (c == '\\' && at + 3 < end && strspn(at + 1, "01234567") >= 3) {
            c = (char)((at[1] & 7) << 6 | (at[2] & 7) << 3 | (at[3] & 7));
            at += 3;
        } else if (c == '\\' && at + 1 < end) {
            c = *++at;
            if (c && strchr(letters, c)) c = "\a\b\f\n\r\t\v"[strchr(letters, c) - letters];
        }
        nc_buffer_addc(&name, c);
    }
    *line = after(*line, (size_t)(at - line->ptr) + (at < end));
    return nc_buffer_string(&name);
}

/* A name may have spaces in it if a tab ends it. */
static char *take_name(nc_span *line) {
    unindent(line, LARGEST_LINE);
    if (starts(*line, "\"")) return take_quoted(line);
    const char *tab = memchr(line->ptr, '\t', line->len);
    nc_span name = {line->ptr, 0};
    if (tab) name = trimmed((nc_span){line->ptr, (size_t)(tab - line->ptr)});
    while (!tab && name.len < line->len && !isspace((unsigned char)name.ptr[name.len])) name.len++;
    *line = after(*line, name.len);
    return nc_duplicate(name.ptr, name.len);
}

static char *strip_folders(char *name, int count) {
    for (; count; count--) {
        char *slash = strchr(name, '/');
        if (!slash) return count < 0 && *name ? name : NULL;
        name = slash + strspn(slash, "/");
    }
    return *name ? name : NULL;
}

/* diff -N dates a file that is absent at the epoch, in its own time zone. */
static bool is_epoch(nc_span time) {
    time = trimmed(time);
    if (nc_same_text(time, nc_span_of("Thu Jan  1 00:00:00 1970"))) return true;
    bool is_eve = take(&time, "1969-12-31 ");
    if (!is_eve && !take(&time, "1970-01-01 ")) return false;
    char *end;
    long minutes = strtol(time.ptr, &end, 10) % 100 * 60;
    if (*end != ':') return false;
    minutes += strtol(end + 1, &end, 10) % 100 - (is_eve ? 24 * 60 : 0);
    if (*end != ':' || strtod(end + 1, &end) != 0) return false;
    long zone = *end == ' ' ? strtol(end, NULL, 10) : 0;
    return minutes == zone / 100 * 60 + zone % 100;
}

static void read_name(const patch_reader *in, patch_section *s, int side, nc_span line) {
    char *name = take_name(&line);
    bool is_null = nc_equal(name, "/dev/null");
    s->names[side] = is_null ? NULL : strip_folders(name, in->strip);
    s->times[side] = nc_without_newline(line);
    if (is_null || is_epoch(line)) s->presence[side] = PATCH_IS_ABSENT;
}

/* git does not quote spaces, but then the two names are of one length unless more lines give them. */
static void read_git_names(const patch_reader *in, patch_section *s, nc_span line) {
    line = trimmed(line);
    size_t half = line.len / 2;
    bool is_even = line.len % 2 && line.ptr[half] == ' ' && !starts(line, "\"");
    for (int side = 0; side < 2; side++)
        s->names[side] =
            strip_folders(is_even ? nc_duplicate(line.ptr + side * (half + 1), half) : take_name(&line), in->strip);
}

static void read_git_header(patch_section *s, nc_span line) {
    bool is_new = take(&line, "new file mode "), is_deleted = take(&line, "deleted file mode ");
    if (is_new || is_deleted) s->presence[is_deleted] = PATCH_IS_ABSENT;
    if (is_deleted || take(&line, "old mode ")) s->modes[0] = (mode_t)strtol(line.ptr, NULL, 8);
    if (is_new || take(&line, "new mode ")) s->modes[1] = (mode_t)strtol(line.ptr, NULL, 8);
    s->is_rename |= starts(line, "rename from ") || starts(line, "rename to ");
    s->is_copy |= starts(line, "copy from ") || starts(line, "copy to ");
    s->is_binary |= starts(line, "GIT binary patch");
}

/* Ranges */

static bool take_number(nc_span *line, int *out) {
    if (!line->len || !isdigit((unsigned char)*line->ptr)) return false;
    char *end;
    long long number = strtoll(line->ptr, &end, 10);
    if (number > LARGEST_LINE) nc_patch_die("line number %.*s is too large", (int)(end - line->ptr), line->ptr);
    *out = (int)number;
    *line = after(*line, (size_t)(end - line->ptr));
    return true;
}

/* "3" or "3,5". `second` is -1 if there is none. */
static bool take_pair(nc_span *line, int *first, int *second) {
    *second = -1;
    return take_number(line, first) && (!take(line, ",") || take_number(line, second));
}

static bool skip_range(nc_span *line) {
    if (!line->len || !isdigit((unsigned char)*line->ptr)) return false;
    while (line->len && (isdigit((unsigned char)*line->ptr) || *line->ptr == ',')) *line = after(*line, 1);
    return true;
}

static bool is_normal_command(nc_span line) {
    line = trimmed(line);
    return skip_range(&line) && (take(&line, "a") || take(&line, "c") || take(&line, "d")) && skip_range(&line) &&
           !line.len;
}

/* Headers */

static nc_span raw_line(const patch_reader *in, int index) {
    return index < in->text.count ? in->text.lines[index] : nc_span_of("");
}

static patch_format format_starting_at(const patch_reader *in, nc_span line) {
    nc_span next = raw_line(in, in->at + 1);
    unindent(&next, LARGEST_LINE);
    patch_format format = PATCH_NONE;
    if (starts(line, "@@ -")) format = PATCH_UNIFIED;
    if (starts(line, "********") && starts(next, "*** ")) format = PATCH_CONTEXT;
    if (is_normal_command(line) && (starts(next, "< ") || starts(next, "> "))) format = PATCH_NORMAL;
    return !in->only_format || format == in->only_format ? format : PATCH_NONE;
}

static void read_header_line(const patch_reader *in, patch_section *s, nc_span line) {
    nc_span before = in->at > s->leading_start ? raw_line(in, in->at - 1) : nc_span_of("");
    unindent(&before, LARGEST_LINE);
    s->strips_returns =
        !in->is_binary && (starts(line, "+++ ") || starts(line, "--- ")) ? ends_in_crlf(line) : s->strips_returns;
    if (take(&line, "--- ")) {
        read_name(in, s, starts(before, "*** "), line);
    } else if (take(&line, "*** ") || take(&line, "+++ ")) {
        read_name(in, s, line.ptr[-2] == '+', line);
    } else if (take(&line, "Index:")) {
        s->names[2] = strip_folders(take_name(&line), in->strip);
    } else if (take(&line, "diff --git ")) {
        s->is_git = true;
        read_git_names(in, s, line);
    } else if (s->is_git) {
        read_git_header(s, line);
    }
}

static bool needs_no_hunks(const patch_section *s) {
    return s->is_git && (s->is_rename || s->is_copy || s->is_binary || s->modes[0] || s->modes[1]);
}

/* A first range that starts at 0 is that of a file with no lines, whatever the header said. */
static void read_presence(const patch_reader *in, patch_section *s) {
    int at = in->at;
    for (int side = 0; side < 2; side++) {
        nc_span line = raw_line(in, at);
        if (s->format == PATCH_UNIFIED) {
            while (line.len && *line.ptr != "-+"[side]) line = after(line, 1);
            line = after(line, !!line.len);
        } else {
            do line = raw_line(in, ++at), unindent(&line, s->indent);
            while (at < in->text.count && !take(&line, side ? "--- " : "*** "));
        }
        s->presence[side] = starts(line, "0") ? NC_MAX(s->presence[side], PATCH_IS_EMPTY) : PATCH_HAS_LINES;
    }
}

bool nc_patch_read_header(patch_reader *in, patch_section *s) {
    *s = (patch_section){.leading_start = in->at};
    for (; in->at < in->text.count && !s->is_binary; in->at++) {
        nc_span line = raw_line(in, in->at);
        s->indent = unindent(&line, LARGEST_LINE);
        if (starts(line, "diff --git ") && needs_no_hunks(s)) break;
        if ((s->format = format_starting_at(in, line))) {
            if (s->format == PATCH_NORMAL) s->strips_returns = !in->is_binary && ends_in_crlf(line);
            break;
        }
        read_header_line(in, s, line);
    }
    s->body_start = in->at;
    if (!s->format) s->indent = 0;
    if (s->format > PATCH_NORMAL) read_presence(in, s);
    return s->format || needs_no_hunks(s);
}

/* Hunks */

typedef struct {
    patch_reader *in;
    patch_section *section;
    patch_hunk hunk;
} parser;

static nc_span peek(const parser *p) {
    nc_span line = raw_line(p->in, p->in->at);
    unindent(&line, p->section->indent);
    return line;
}

static nc_span next_line(parser *p) {
    nc_span line = peek(p);
    if (p->in->at++ >= p->in->text.count) return line;
    if (!nc_has_newline(raw_line(p->in, p->in->at - 1))) {
        nc_puts("patch unexpectedly ends in middle of line\n");
        return nc_span_of("");
    }
    if (p->section->strips_returns && ends_in_crlf(line)) ((char *)line.ptr)[--line.len - 1] = '\n';
    return line;
}

static _Noreturn void refuse(const parser *p, nc_span line) {
    nc_patch_die("malformed patch at line %d: %.*s", NC_MIN(p->in->at, p->in->text.count), (int)line.len, line.ptr);
}

/* Drops the newline if the next line says that there was none. */
static nc_span text_of(parser *p, nc_span line, size_t mark_len) {
    if (!starts(peek(p), "\\")) return after(line, mark_len);
    p->in->at++;
    return nc_without_newline(after(line, mark_len));
}

static void add_line(parser *p, int side, nc_span text, bool is_context) {
    NC_APPEND(p->hunk.sides[side].lines, (patch_line){text, is_context});
}

static void read_unified(parser *p) {
    nc_span whole = next_line(p), line = whole;
    int left[2];
    for (int side = 0; side < 2; side++) {
        int *first = &p->hunk.sides[side].first;
        if (!take(&line, side ? "+" : "@@ -") || !take_pair(&line, first, &left[side]))
            nc_patch_die("missing line number at line %d: %.*s", p->in->at, (int)whole.len, whole.ptr);
        take(&line, " ");
        if (left[side] < 0) left[side] = 1;
        *first += !left[side];
    }
    if (!take(&line, "@")) refuse(p, whole);
    if (take(&line, "@") && starts(line, " ")) p->hunk.function = nc_without_newline(line);
    while (left[0] || left[1]) {
        line = next_line(p);
        /* Mailers and editors drop the blank lines at the end, and the space before an empty line. */
        if (!line.len && left[1] > 3) nc_patch_die("unexpected end of file in patch");
        if (!line.len) line = nc_span_of(" \n");
        char mark = *line.ptr;
        if (mark == '#') continue;
        if (!mark || !strchr(" \t\n=-+", mark) || (mark != '+' && !left[0]) || (mark != '-' && !left[1]))
            refuse(p, line);
        nc_span text = text_of(p, line, mark != '\t' && mark != '\n');
        for (int side = 0; side < 2; side++)
            if (mark != "+-"[side]) add_line(p, side, text, mark != "-+"[side]), left[side]--;
    }
}

static void read_normal(parser *p) {
    nc_span whole = next_line(p), line = whole;
    int first[2], last[2];
    if (!take_pair(&line, &first[0], &last[0]) || !line.len) refuse(p, whole);
    char action = *line.ptr;
    line = after(line, 1);
    if (!take_pair(&line, &first[1], &last[1])) refuse(p, whole);
    for (int side = 0; side < 2; side++) {
        bool is_empty = action == "ad"[side];
        p->hunk.sides[side].first = first[side] + is_empty;
        if (side && action == 'c' && !starts(next_line(p), "---"))
            nc_patch_die("'---' expected at line %d of patch", p->in->at);
        for (int n = first[side]; !is_empty && n <= NC_MAX(first[side], last[side]); n++) {
            line = next_line(p);
            if (!line.len) nc_patch_die("unexpected end of file in patch at line %d", p->in->text.count);
            if (*line.ptr != "<>"[side] || !strchr(" \t\n", line.ptr[1]))
                nc_patch_die("'%c' followed by space or tab expected at line %d of patch", "<>"[side], p->in->at);
            add_line(p, side, text_of(p, line, NC_MIN(2, line.len - 1)), false);
        }
    }
}

static bool is_context_line(nc_span line, int side) {
    if (starts(line, "\n")) return true;
    return line.len > 1 && *line.ptr && strchr(side ? " !+" : " !-", *line.ptr) && strchr(" \t\n", line.ptr[1]);
}

/* Returns false if the side's lines were left out, as they are when it has no changes. */
static bool read_context_side(parser *p, int side, bool is_needed) {
    nc_span whole = next_line(p), line = whole;
    int first, last;
    if (!take(&line, side ? "--- " : "*** ") || !take_pair(&line, &first, &last)) refuse(p, whole);
    p->hunk.sides[side].first = first;
    int count = last < 0 ? first > 0 : last - first + 1;
    if (!is_needed && (!is_context_line(peek(p), side) || (side && starts(peek(p), "\n")))) return false;
    while (count-- > 0) {
        if (!is_context_line(line = next_line(p), side)) refuse(p, line);
        add_line(p, side, text_of(p, line, NC_MIN(2, line.len - 1)), strchr(" \n", *line.ptr));
    }
    return true;
}

static size_t context_count(const patch_side *side) {
    size_t count = 0;
    for (size_t i = 0; i < side->lines.count; i++) count += side->lines.items[i].is_context;
    return count;
}

static void read_context(parser *p) {
    patch_side *sides = p->hunk.sides;
    nc_span stars = next_line(p);
    while (take(&stars, "*")) {
    }
    if (starts(stars, " ")) p->hunk.function = nc_without_newline(stars);
    bool is_given[2] = {read_context_side(p, 0, false)};
    is_given[1] = read_context_side(p, 1, !is_given[0]);
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; !is_given[side] && i < sides[!side].lines.count; i++)
            if (sides[!side].lines.items[i].is_context) add_line(p, side, sides[!side].lines.items[i].text, true);
        sides[side].first += !sides[side].lines.count;
    }
    if (context_count(&sides[0]) != context_count(&sides[1]))
        nc_patch_die("mangled hunk before line %d of patch", p->in->at + 1);
}

static bool starts_hunk(nc_span line, patch_format format) {
    if (format == PATCH_NORMAL) return is_normal_command(line);
    return format && starts(line, format == PATCH_UNIFIED ? "@@ -" : "********");
}

void nc_patch_read_hunks(patch_reader *in, patch_section *s) {
    for (parser p = {in, s}; starts_hunk(peek(&p), s->format); p.hunk = (patch_hunk){0}) {
        (s->format == PATCH_UNIFIED ? read_unified : s->format == PATCH_CONTEXT ? read_context : read_normal)(&p);
        NC_APPEND(s->hunks, p.hunk);
    }
    if (s->format && !s->hunks.count) in->at++;
}
