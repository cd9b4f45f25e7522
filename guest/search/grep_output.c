/* Searching one input for grep, and printing what is found. */
#include "search/grep.h"

void nc_grep_load_colors(nc_grep *grep) {
    static const char *const keys[NC_GREP_PARTS] = {"ms=", "mc=", "sl=", "cx=", "fn=", "ln=", "bn=", "se="};
    static const char *const defaults[NC_GREP_PARTS] = {"01;31", "01;31", "", "", "35", "32", "32", "36"};
    memcpy((void *)grep->colors, (const void *)defaults, sizeof defaults);
    grep->has_colors = grep->erases = true;
    const char *old = getenv("GREP_COLOR"), *setting = getenv("GREP_COLORS");
    if (old && *old) grep->colors[NC_GREP_SELECTED_MATCH] = grep->colors[NC_GREP_CONTEXT_MATCH] = old;
    for (char *rest = setting ? nc_format("%s", setting) : NULL, *item; (item = strsep(&rest, ":"));) {
        grep->erases &= !nc_equal(item, "ne");
        grep->reverses_colors |= nc_equal(item, "rv");
        for (int part = 0; part < NC_GREP_PARTS; part++)
            if (nc_starts_with(item, keys[part]) || (part <= NC_GREP_CONTEXT_MATCH && nc_starts_with(item, "mt=")))
                grep->colors[part] = item + 3;
    }
    if (old && *old && (grep->colors[NC_GREP_SELECTED_MATCH] == old || grep->colors[NC_GREP_CONTEXT_MATCH] == old))
        nc_warn("warning: GREP_COLOR='%s' is deprecated; use GREP_COLORS='mt=%s'", old, old);
}

static inline bool is_colored(const nc_grep *grep, nc_grep_part part) {
    return grep->has_colors && *grep->colors[part];
}

static inline void start_color(const nc_grep *grep, nc_grep_part part) {
    if (is_colored(grep, part)) nc_printf("\33[%sm%s", grep->colors[part], grep->erases ? "\33[K" : "");
}

static inline void end_color(const nc_grep *grep, nc_grep_part part) {
    if (is_colored(grep, part)) nc_puts(grep->erases ? "\33[m\33[K" : "\33[m");
}

static inline void put_part(const nc_grep *grep, nc_grep_part part, const char *text, size_t len) {
    start_color(grep, part);
    nc_put(text, len);
    end_color(grep, part);
}

static void put_name(const nc_grep *grep, char separator) {
    put_part(grep, NC_GREP_NAME, grep->name, strlen(grep->name));
    if (grep->ends_names_with_nul || separator == '\n') {
        nc_putc(grep->ends_names_with_nul ? '\0' : '\n');
    } else {
        put_part(grep, NC_GREP_SEPARATOR, &separator, 1);
    }
}

static void put_number(const nc_grep *grep, nc_grep_part part, uint64_t number, char separator) {
    start_color(grep, part);
    nc_put_number(number, grep->number_width);
    end_color(grep, part);
    put_part(grep, NC_GREP_SEPARATOR, &separator, 1);
}

/* Prints what goes before `text`. If that is not fit to print, it prints nothing and returns false. */
static inline bool put_head(nc_grep *grep, nc_span text, char separator) {
    if (grep->is_utf8 && grep->binary_files != NC_GREP_TEXT && !nc_is_utf8(text.ptr, text.len)) {
        grep->has_hidden_match = true;
        return false;
    }
    if (grep->shows_names) put_name(grep, separator);
    if (grep->scan.numbers_lines) put_number(grep, NC_GREP_LINE_NUMBER, grep->scan.line_number, separator);
    if (grep->shows_offsets) put_number(grep, NC_GREP_OFFSET, nc_scan_offset(&grep->scan, text.ptr), separator);
    if (grep->aligns && text.len && (grep->shows_names || grep->scan.numbers_lines || grep->shows_offsets))
        nc_putc('\t');
    return true;
}

/* Finds the first match that is not empty, at or after the end of the last. */
static inline bool next_match(const nc_grep *grep, nc_span line, nc_regex_span *match) {
    for (size_t from = match->end; from < line.len; from = nc_step_past(line, match->end)) {
        if (!nc_regex_search(grep->scan.regex, line.ptr, line.len, from, match, 1)) break;
        if (match->end > match->start) return true;
    }
    return false;
}

static void put_only_matches(nc_grep *grep, nc_span line, bool is_selected) {
    for (nc_regex_span match = {0}; next_match(grep, line, &match);) {
        nc_span text = {line.ptr + match.start, match.end - match.start};
        if (!put_head(grep, text, is_selected ? ':' : '-')) return;
        put_part(grep, is_selected ? NC_GREP_SELECTED_MATCH : NC_GREP_CONTEXT_MATCH, text.ptr, text.len);
        nc_putc(grep->scan.delimiter);
    }
}

static void put_colored_line(const nc_grep *grep, nc_span line, bool is_selected) {
    bool is_reversed = grep->scan.inverts && grep->reverses_colors;
    nc_grep_part line_part = is_selected != is_reversed ? NC_GREP_SELECTED_LINE : NC_GREP_CONTEXT_LINE;
    nc_grep_part match_part = is_selected ? NC_GREP_SELECTED_MATCH : NC_GREP_CONTEXT_MATCH;
    bool marks_matches = is_selected != grep->scan.inverts && is_colored(grep, match_part);
    size_t done = 0;
    for (nc_regex_span match = {0}; marks_matches && next_match(grep, line, &match); done = match.end) {
        start_color(grep, line_part);
        nc_put(line.ptr + done, match.start - done);
        put_part(grep, match_part, line.ptr + match.start, match.end - match.start);
    }
    size_t end = line.len - (line.len > done && line.ptr[line.len - 1] == '\r');
    if (end > done) put_part(grep, line_part, line.ptr + done, end - done);
    nc_put(line.ptr + end, line.len + 1 - end);
}

static bool show(nc_scan *scan, nc_span line, bool is_selected) {
    nc_grep *grep = (nc_grep *)scan;
    if (grep->is_binary) return !(grep->has_hidden_match |= is_selected);
    if (scan->follows_gap && grep->has_printed && grep->group_separator) {
        put_part(grep, NC_GREP_SEPARATOR, grep->group_separator, strlen(grep->group_separator));
        nc_putc('\n');
    }
    grep->has_printed = true;
    if (grep->shows_only_matches) {
        if (is_selected != scan->inverts) put_only_matches(grep, line, is_selected);
    } else if (!put_head(grep, line, is_selected ? ':' : '-')) {
        return true;
    } else if (grep->has_colors) {
        put_colored_line(grep, line, is_selected);
    } else {
        nc_put(line.ptr, line.len + 1);
    }
    if (grep->flushes) nc_flush();
    return true;
}

static bool inspect(nc_scan *scan, char *at, char *end) {
    nc_grep *grep = (nc_grep *)scan;
    if (!(at = nc_find_nul(at, end))) return true;
    grep->is_binary = true;
    if (grep->binary_files == NC_GREP_WITHOUT_MATCH) return scan->selected = 0, false;
    nc_end_lines_at_nul(at, end);
    return true;
}

void nc_grep_fail(nc_grep *grep, const char *name) {
    if (!grep->is_silent) nc_warn_errno("%s", name);
    grep->has_failed = true;
}

/* Wide enough for any line number or offset that the input could have. */
static int number_width(const nc_grep *grep, const nc_reader *in) {
    struct stat status;
    uint64_t most = in->is_file && !fstat(in->fd, &status) ? status.st_size + grep->scan.numbers_lines : INT64_MAX;
    int width = 1;
    while (most /= 10) width++;
    return width;
}

static void put_summary(const nc_grep *grep) {
    if (grep->has_hidden_match && grep->binary_files == NC_GREP_BINARY) nc_warn("%s: binary file matches", grep->name);
    if (grep->output == (grep->scan.selected ? NC_GREP_MATCHING : NC_GREP_NOT_MATCHING)) put_name(grep, '\n');
    if (grep->output != NC_GREP_COUNT) return;
    if (grep->shows_names) put_name(grep, ':');
    nc_put_number(grep->scan.selected, 0);
    nc_putc('\n');
}

void nc_grep_search(nc_grep *grep, nc_reader *in, const char *name) {
    grep->name = name;
    grep->is_binary = grep->has_hidden_match = false;
    grep->number_width = grep->aligns ? number_width(grep, in) : 0;
    grep->scan.show = grep->output == NC_GREP_LINES ? show : NULL;
    grep->scan.inspect = grep->binary_files != NC_GREP_TEXT && grep->scan.delimiter ? inspect : NULL;
    nc_scan_input(&grep->scan, in);
    if ((errno = in->error)) nc_grep_fail(grep, name);
    in->error = 0;
    nc_reader_close(in);
    grep->has_selected |= grep->scan.selected > 0;
    if (grep->has_selected && grep->output == NC_GREP_QUIET) nc_exit(0);
    put_summary(grep);
}
