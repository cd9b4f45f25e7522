/* diff's line and group formats, of which --ifdef is a case. As in GNU's, a bad directive stands for itself. */
#include <ctype.h>

#include "compare/diff.h"

/* What a format is filled in from: a group, or one line of it. */
typedef struct {
    const diff_file *files;
    const diff_change *group;
    const nc_span *line;
    int line_number;
    bool is_muted; /* in the branch of a condition that was not taken */
} subject;

static const char *expand(const char *format, char stop, const subject *s);

static bool read_variable(int *out, char letter, const subject *s) {
    if (s->line) return *out = s->line_number, letter == 'n';
    if (!letter || !strchr("eflmnEFLMN", letter)) return false;
    int start = s->group->start[!!isupper(letter)], end = s->group->end[!!isupper(letter)];
    switch (tolower(letter)) {
    case 'e': *out = start; break;
    case 'f': *out = start + 1; break;
    case 'l': *out = end; break;
    case 'm': *out = end + 1; break;
    default: *out = end - start;
    }
    return true;
}

/* Each of these gets what follows the %, and returns what follows the directive or NULL if it is not one. */

static const char *put_character(const char *at, const subject *s) {
    if (at[1] != '\'' || !at[2] || at[2] == '\'') return NULL;
    size_t digits = at[2] == '\\' ? strspn(at + 3, "01234567") : 0;
    if (at[3 + digits] != '\'' || (at[2] == '\\' && (digits < 1 || digits > 3))) return NULL;
    if (!s->is_muted) nc_putc(digits ? (char)strtol(at + 3, NULL, 8) : at[2]);
    return at + 4 + digits;
}

static const char *put_number(const char *at, const subject *s) {
    const char *end = at + strspn(at, "-'0");
    end += strspn(end, "0123456789");
    if (*end == '.') end += 1 + strspn(end + 1, "0123456789");
    int value;
    if (!*end || !strchr("doxX", *end) || !read_variable(&value, end[1], s)) return NULL;
    char *format = nc_format("%%%.*s", (int)(end + 1 - at), at);
    if (!s->is_muted) nc_printf(format, value);
    free(format);
    return end + 2;
}

static const char *put_condition(const char *at, const subject *s) {
    int values[2];
    if (nc_stack_is_low((uintptr_t)values)) nc_die("a format's conditions are nested too deeply");
    for (int i = 0; i < 2; i++) {
        char *end = (char *)++at + 1;
        if (isdigit((unsigned char)*at))
            values[i] = (int)strtol(at, &end, 10);
        else if (!read_variable(&values[i], *at, s))
            return NULL;
        if (*(at = end) != "=?"[i]) return NULL;
    }
    for (int i = 0; i < 2 && *at; i++) {
        subject branch = *s;
        branch.is_muted |= (values[0] == values[1]) == i;
        at = expand(at + 1, ":)"[i], &branch);
    }
    return at + !!*at;
}

static void put_lines(int kind, const subject *s) {
    int side = kind == DIFF_NEW;
    for (int i = s->group->start[side]; i < s->group->end[side] && !s->is_muted; i++)
        expand(nc_diff.line_formats[kind], 0, &(subject){s->files, s->group, &s->files[side].content.lines[i], i + 1});
}

static const char *put_directive(const char *at, const subject *s) {
    if (*at == 'c') return put_character(at, s);
    if (*at == '(' && !s->line) return put_condition(at, s);
    if (*at == '%') {
        if (!s->is_muted) nc_putc('%');
    } else if (s->line && (*at == 'l' || *at == 'L')) {
        nc_diff_put_text(*at == 'l' ? nc_without_newline(*s->line) : *s->line);
    } else if (!s->line && *at && strchr("<>=", *at)) {
        put_lines(*at == '<' ? DIFF_OLD : *at == '>' ? DIFF_NEW : DIFF_UNCHANGED, s);
    } else {
        return put_number(at, s);
    }
    return at + 1;
}

/* Returns where it stopped. */
static const char *expand(const char *format, char stop, const subject *s) {
    while (*format && *format != stop) {
        const char *next = *format == '%' ? put_directive(format + 1, s) : NULL;
        if (!next && !s->is_muted) nc_putc(*format);
        format = next ? next : format + 1;
    }
    return format;
}

static void put_unchanged(const diff_file files[2], const int start[2], const int end[2]) {
    diff_change group = {{start[0], start[1]}, {end[0], end[1]}};
    if (start[0] < end[0] || start[1] < end[1])
        expand(nc_diff.group_formats[DIFF_UNCHANGED], 0, &(subject){files, &group});
}

void nc_diff_print_merged(const diff_file files[2], const diff_changes *changes) {
    const int *done = (int[]){0, 0};
    for (size_t i = 0; i < changes->count; i++) {
        const diff_change *change = &changes->items[i];
        if (change->is_ignored) continue;
        put_unchanged(files, done, change->start);
        int kind = change->start[1] == change->end[1]   ? DIFF_OLD
                   : change->start[0] == change->end[0] ? DIFF_NEW
                                                        : DIFF_CHANGED;
        expand(nc_diff.group_formats[kind], 0, &(subject){files, change});
        done = change->end;
    }
    put_unchanged(files, done, (int[]){files[0].content.count, files[1].content.count});
}
