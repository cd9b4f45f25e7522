/* Searching one input for rg, and printing what is found. Output gathers in `out` so that it can be counted. */
#include <ctype.h>
#include <time.h>

#include "search/rg.h"

#define RESET "\33[0m"
static const char NAME_COLOR[] = RESET "\33[35m", NUMBER_COLOR[] = RESET "\33[32m";
static const char MATCH_COLOR[] = RESET "\33[1m\33[31m";

/* One or more lines, without the last delimiter, whose matches are in rg->matches. */
typedef struct {
    nc_span text;
    uint64_t offset;
    bool is_selected;
} block;

/* What goes before a line. A column of 0 is not shown. */
typedef struct {
    uint64_t line_number, column, offset;
} place;

static void send(nc_rg *rg) {
    nc_put(rg->out.ptr, rg->out.len);
    rg->file.bytes_printed += rg->out.len;
    rg->out.len = 0;
    if (rg->flushes) nc_flush();
}

static inline void add_colored(nc_rg *rg, const char *color, nc_span text) {
    if (rg->has_colors) nc_buffer_adds(&rg->out, color);
    nc_buffer_add(&rg->out, text.ptr, text.len);
    if (rg->has_colors) nc_buffer_adds(&rg->out, RESET);
}

static void add_name(nc_rg *rg, const char *separator) {
    add_colored(rg, NAME_COLOR, nc_span_of(rg->name));
    rg->ends_names_with_nul ? nc_buffer_addc(&rg->out, '\0') : nc_buffer_adds(&rg->out, separator);
}

static void add_number(nc_rg *rg, const char *color, uint64_t number, const char *separator) {
    char digits[NC_NUMBER_MAX], *end = digits + sizeof digits, *start = nc_format_digits(end, number);
    add_colored(rg, color, (nc_span){start, end - start});
    nc_buffer_adds(&rg->out, separator);
}

static inline void add_place(nc_rg *rg, const block *b, place where) {
    const char *separator = rg->field_separators[b->is_selected];
    if (rg->shows_names && !rg->has_headings) add_name(rg, separator);
    if (rg->scan.numbers_lines) add_number(rg, NUMBER_COLOR, where.line_number, separator);
    if (rg->shows_columns && where.column) add_number(rg, RESET, where.column, separator);
    if (rg->shows_offsets) add_number(rg, RESET, where.offset, separator);
}

static void add_highlighted(nc_rg *rg, const block *b, size_t at, size_t end) {
    for (size_t i = 0; rg->has_colors && i < rg->matches.count; i++) {
        size_t start = NC_MAX(rg->matches.items[i].start, at), stop = NC_MIN(rg->matches.items[i].end, end);
        if (start >= stop) continue;
        nc_buffer_add(&rg->out, b->text.ptr + at, start - at);
        add_colored(rg, MATCH_COLOR, (nc_span){b->text.ptr + start, stop - start});
        at = stop;
    }
    nc_buffer_add(&rg->out, b->text.ptr + at, end - at);
}

static void add_long_line(nc_rg *rg, const block *b, size_t start, size_t end) {
    if (!rg->previews) {
        if (rg->matches.count && !rg->shows_only_matches) {
            nc_buffer_addf(&rg->out, "[Omitted long line with %zu matches]", rg->matches.count);
        } else {
            nc_buffer_adds(&rg->out, b->is_selected ? "[Omitted long matching line]" : "[Omitted long context line]");
        }
        return;
    }
    size_t cut = start, hidden = 0;
    for (int64_t i = 0; i < rg->max_columns && cut < end; i++) cut = nc_step_past(b->text, cut);
    add_highlighted(rg, b, start, cut);
    for (size_t i = 0; i < rg->matches.count; i++)
        hidden += rg->matches.items[i].start >= cut && rg->matches.items[i].start < end;
    if (rg->matches.count) nc_buffer_addf(&rg->out, " [... %zu more match%s]", hidden, hidden == 1 ? "" : "es");
    if (!rg->matches.count) nc_buffer_adds(&rg->out, " [... omitted end of long line]");
}

static inline void add_line(nc_rg *rg, const block *b, place where, size_t start, size_t end) {
    add_place(rg, b, where);
    while (rg->trims && start < end && isspace((unsigned char)b->text.ptr[start])) start++;
    bool is_long = rg->max_columns && (int64_t)end - start + !rg->shows_only_matches > rg->max_columns;
    is_long ? add_long_line(rg, b, start, end) : add_highlighted(rg, b, start, end);
    nc_buffer_addc(&rg->out, rg->scan.delimiter);
}

static size_t end_of_line(const nc_rg *rg, const block *b, size_t at, size_t end) {
    const char *stop =
        rg->scan.is_multiline ? nc_find_byte(b->text.ptr + at, b->text.ptr + end, rg->scan.delimiter) : NULL;
    return stop ? (size_t)(stop - b->text.ptr) : end;
}

static void add_lines(nc_rg *rg, const block *b, place where, size_t at, size_t end) {
    for (size_t stop;; where.line_number++, where.offset += stop + 1 - at, at = stop + 1) {
        stop = end_of_line(rg, b, at, end);
        add_line(rg, b, where, at, stop);
        if (stop + rg->shows_only_matches >= end) return;
    }
}

/* For -o and --vimgrep. */
static void add_each_match(nc_rg *rg, const block *b) {
    uint64_t line_number = rg->scan.line_number;
    size_t line_start = 0;
    for (size_t i = 0; i < rg->matches.count; i++) {
        nc_regex_span match = rg->matches.items[i];
        for (size_t stop; (stop = end_of_line(rg, b, line_start, match.start)) < match.start; line_number++)
            line_start = stop + 1;
        place where = {line_number, match.start - line_start + 1, b->offset + match.start};
        if (rg->shows_only_matches) {
            add_lines(rg, b, where, match.start, NC_MIN(match.end, b->text.len));
        } else {
            add_line(rg, b, where, line_start, end_of_line(rg, b, line_start, b->text.len));
        }
    }
}

/* Takes the name or number that follows a dollar sign, and returns the end of it, or NULL if there is none. */
static const char *take_group(const nc_rg *rg, const char *at, size_t *group) {
    bool is_braced = *at == '{';
    const char *name = at + is_braced, *end = name;
    while (isalnum((unsigned char)*end) || *end == '_') end++;
    if (end == name || (is_braced && *end != '}')) return NULL;
    char *digits_end;
    *group = strtoul(name, &digits_end, 10);
    if (digits_end != end && !(*group = nc_regex_group_named(rg->scan.regex, (nc_span){name, end - name})))
        *group = SIZE_MAX;
    return end + is_braced;
}

static void add_replacement(nc_rg *rg, const char *text) {
    for (const char *at = rg->replacement, *end; *at;) {
        size_t group;
        if (*at != '$' || !(end = take_group(rg, at + 1, &group))) {
            nc_buffer_addc(&rg->replaced, *at);
            at += 1 + (at[0] == '$' && at[1] == '$');
            continue;
        }
        if (group < rg->group_count && rg->groups[group].start != NC_REGEX_UNSET)
            nc_buffer_add(&rg->replaced, text + rg->groups[group].start,
                          rg->groups[group].end - rg->groups[group].start);
        at = end;
    }
}

/* Fills rg->matches. If there is a replacement, it returns the changed text, to which the matches then refer. */
static nc_span find_matches(nc_rg *rg, nc_span lines) {
    const nc_reader *in = rg->scan.in;
    nc_span text = rg->scan.is_multiline ? (nc_span){in->at, in->end - in->at} : lines;
    size_t base = lines.ptr - text.ptr, copied = base, last_end = NC_REGEX_UNSET;
    rg->replaced.len = 0;
    for (size_t from = base; nc_regex_search(rg->scan.regex, text.ptr, text.len, from, rg->groups, rg->group_count);) {
        size_t start = rg->groups[0].start, end = rg->groups[0].end;
        if (start > base + lines.len) break;
        from = end > start ? end : nc_step_past(text, end);
        if (end == last_end) continue;
        last_end = end;
        nc_regex_span match = {start - base, NC_MIN(end - base, lines.len + 1)};
        if (rg->replacement) {
            nc_buffer_add(&rg->replaced, text.ptr + copied, start - copied);
            match.start = rg->replaced.len;
            add_replacement(rg, text.ptr);
            match.end = rg->replaced.len;
            copied = end;
        }
        NC_APPEND(rg->matches, match);
    }
    if (!rg->replacement) return lines;
    if (copied < base + lines.len) nc_buffer_add(&rg->replaced, text.ptr + copied, base + lines.len - copied);
    return (nc_span){nc_buffer_string(&rg->replaced), rg->replaced.len};
}

static void add_divider(nc_rg *rg) {
    bool is_first = !rg->scan.has_shown;
    if (is_first && rg->has_headings) {
        if (rg->total.bytes_printed) nc_buffer_addc(&rg->out, '\n');
        if (rg->shows_names) add_name(rg, "\n");
    } else if (rg->group_separator && (!is_first || rg->total.bytes_printed)) {
        nc_buffer_addf(&rg->out, "%s\n", rg->group_separator);
    }
}

static void add_block(nc_rg *rg, const block *b) {
    if (rg->scan.follows_gap) add_divider(rg);
    if (rg->matches.count && (rg->shows_only_matches || rg->repeats_per_match)) {
        add_each_match(rg, b);
    } else {
        uint64_t column = rg->matches.count ? rg->matches.items[0].start + 1 : 0;
        add_lines(rg, b, (place){rg->scan.line_number, column, b->offset}, 0, b->text.len);
    }
}

static bool needs_matches(const nc_rg *rg) {
    return rg->output != NC_RG_LINES || rg->shows_only_matches || rg->repeats_per_match || rg->shows_columns ||
           rg->has_colors || rg->replacement || rg->shows_stats;
}

static bool show(nc_scan *scan, nc_span lines, bool is_selected) {
    nc_rg *rg = (nc_rg *)scan;
    if (rg->output == NC_RG_LINES && rg->binary_offset >= 0) return !is_selected;
    /* After the last line that -m allows, context may match too. */
    if (!is_selected && scan->selected >= scan->most)
        is_selected = nc_regex_test(scan->regex, lines.ptr, lines.len) != scan->inverts;
    block b = {lines, nc_scan_offset(scan, lines.ptr), is_selected};
    rg->matches.count = 0;
    if (is_selected != scan->inverts && needs_matches(rg)) b.text = find_matches(rg, lines);
    if (is_selected) {
        rg->file.matches += scan->inverts ? rg->output == NC_RG_COUNT_MATCHES : rg->matches.count;
        rg->file.matched_lines += 1 + (scan->is_multiline ? nc_count_byte(lines.ptr, lines.ptr + lines.len, '\n') : 0);
    }
    if (rg->output == NC_RG_LINES) add_block(rg, &b);
    if (rg->output == NC_RG_JSON) {
        if (!scan->has_shown) nc_rg_json_begin(rg);
        nc_rg_json_lines(rg, (nc_span){lines.ptr, lines.len + (lines.ptr + lines.len < scan->in->end)}, is_selected);
    }
    send(rg);
    return true;
}

static bool inspect(nc_scan *scan, char *at, char *end) {
    nc_rg *rg = (nc_rg *)scan;
    if (!(at = nc_find_nul(at, end))) return true;
    if (rg->binary_offset < 0) rg->binary_offset = (int64_t)nc_scan_offset(scan, at);
    if (!rg->stops_at_binary) nc_end_lines_at_nul(at, end);
    return !rg->stops_at_binary;
}

static void add_binary_notice(nc_rg *rg) {
    if (rg->shows_names) add_colored(rg, NAME_COLOR, nc_span_of(rg->name)), nc_buffer_adds(&rg->out, ": ");
    nc_buffer_addf(&rg->out, "%s (found \"\\0\" byte around offset %lld)\n",
                   rg->stops_at_binary ? "WARNING: stopped searching binary file after match" : "binary file matches",
                   rg->binary_offset);
}

static void add_summary(nc_rg *rg) {
    int64_t selected = rg->scan.selected;
    if (rg->output == NC_RG_JSON && rg->scan.has_shown) nc_rg_json_end(rg);
    if (rg->output == NC_RG_LINES && selected && rg->binary_offset >= 0) add_binary_notice(rg);
    if (rg->stops_at_binary && rg->binary_offset >= 0) return;
    if (rg->output == (selected ? NC_RG_MATCHING : NC_RG_NOT_MATCHING)) add_name(rg, "\n");
    if ((rg->output != NC_RG_COUNT && rg->output != NC_RG_COUNT_MATCHES) || !(selected || rg->shows_zero)) return;
    if (rg->shows_names) add_name(rg, ":");
    nc_buffer_addf(&rg->out, "%llu\n", rg->output == NC_RG_COUNT ? (uint64_t)selected : rg->file.matches);
}

static void add_to_total(nc_rg_stats *total, const nc_rg_stats *file) {
    total->matches += file->matches;
    total->matched_lines += file->matched_lines;
    total->searches += file->searches;
    total->searches_with_match += file->searches_with_match;
    total->bytes_searched += file->bytes_searched;
    total->bytes_printed += file->bytes_printed;
    total->nanoseconds += file->nanoseconds;
}

uint64_t nc_rg_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void nc_rg_fail(nc_rg *rg, const char *name) {
    if (!rg->is_silent) nc_warn_errno("%s", name);
    rg->has_failed = true;
}

static void scan_file(nc_rg *rg, nc_reader *in) {
    bool is_timed = rg->shows_stats || rg->output == NC_RG_JSON;
    uint64_t start = is_timed ? nc_rg_now() : 0;
    rg->scan.show = is_timed || rg->output == NC_RG_LINES || rg->output == NC_RG_COUNT_MATCHES ? show : NULL;
    rg->scan.inspect = !rg->treats_as_text && rg->scan.delimiter ? inspect : NULL;
    if (in->at == in->end) nc_reader_fill(in);
    if (in->end - in->at >= 3 && memcmp(in->at, "\xEF\xBB\xBF", 3) == 0) in->at += 3;
    nc_scan_input(&rg->scan, in);
    rg->file.searches_with_match = rg->scan.selected > 0;
    rg->file.bytes_searched = rg->scan.passed;
    if (is_timed) rg->file.nanoseconds = nc_rg_now() - start;
}

void nc_rg_search(nc_rg *rg, nc_reader *in, const char *name, bool is_named) {
    rg->name = name;
    rg->file = (nc_rg_stats){.searches = 1};
    rg->binary_offset = -1;
    rg->stops_at_binary = !is_named && !rg->reads_binary;
    scan_file(rg, in);
    if ((errno = in->error)) nc_rg_fail(rg, name);
    in->error = 0;
    nc_reader_close(in);
    rg->has_selected |= (rg->scan.selected > 0) != (rg->output == NC_RG_NOT_MATCHING);
    if (rg->has_selected && rg->output == NC_RG_QUIET && !rg->shows_stats) nc_exit(0);
    nc_rg_stats counted = rg->file;
    add_summary(rg);
    send(rg);
    add_to_total(&rg->total, rg->output == NC_RG_LINES ? &rg->file : &counted);
}

void nc_rg_print_name(nc_rg *rg, const char *name) {
    rg->name = name;
    rg->has_selected = true;
    if (rg->output == NC_RG_QUIET) nc_exit(0);
    add_name(rg, "\n");
    send(rg);
}

void nc_rg_print_stats(nc_rg *rg, uint64_t nanoseconds) {
    const nc_rg_stats *total = &rg->total;
    if (rg->output == NC_RG_JSON) {
        nc_rg_json_summary(rg, nanoseconds);
    } else if (rg->shows_stats) {
        nc_buffer_addf(&rg->out,
                       "\n%llu matches\n%llu matched lines\n%llu files contained matches\n%llu files searched\n"
                       "%llu bytes printed\n%llu bytes searched\n%.6f seconds spent searching\n%.6f seconds\n",
                       total->matches, total->matched_lines, total->searches_with_match, total->searches,
                       total->bytes_printed, total->bytes_searched, (double)total->nanoseconds / 1e9,
                       (double)nanoseconds / 1e9);
    }
    send(rg);
}
