/* The pattern is run over all the lines at hand at once, and only then are lines told apart. The reader keeps the
 * lines that may yet be needed as leading context, so memory is bounded by those and the longest line. */
#include "search/scan.h"

static nc_span line_at(const nc_scan *scan, const char *at, const char *end) {
    return (nc_span){at, nc_find_byte(at, end, scan->delimiter) - at};
}

static const char *after(nc_span line) { return line.ptr + line.len + 1; }

static void number_to(nc_scan *scan, const char *at) {
    if (scan->numbers_lines) scan->line_number += nc_count_byte(scan->numbered, at, scan->delimiter);
    scan->numbered = at;
}

static inline bool show(nc_scan *scan, nc_span line, bool is_selected) {
    if (!scan->show) return true;
    if (line.ptr != scan->numbered) number_to(scan, line.ptr);
    scan->follows_gap = !scan->has_shown || scan->shown_end != nc_scan_offset(scan, line.ptr);
    scan->shown_end = nc_scan_offset(scan, after(line));
    bool goes_on = scan->show(scan, line, is_selected);
    scan->has_shown = true;
    if (!scan->is_multiline) scan->numbered = after(line), scan->line_number++;
    return goes_on;
}

/* The start of the leading context of the line at `at`. */
static const char *context_start(const nc_scan *scan, const char *at) {
    const char *floor = scan->in->at + (scan->shown_end > scan->passed ? scan->shown_end - scan->passed : 0);
    for (int64_t i = 0; i < scan->before && at > floor; i++) at = nc_line_start(floor, at - 1, scan->delimiter);
    return at;
}

/* The functions from here on return false when the scan is over. This one takes lines that are not selected. */
static inline bool pass_over(nc_scan *scan, const char *at, const char *end) {
    for (nc_span line; at < end && (scan->owed || scan->shows_all); at = after(line)) {
        if (scan->owed) scan->owed--;
        if (!show(scan, line = line_at(scan, at, end), false)) return false;
    }
    return scan->selected < scan->most || scan->owed;
}

static inline bool select_line(nc_scan *scan, nc_span line) {
    nc_span context;
    for (const char *at = scan->before ? context_start(scan, line.ptr) : line.ptr; at < line.ptr; at = after(context))
        if (!show(scan, context = line_at(scan, at, line.ptr), false)) return false;
    scan->selected++;
    scan->owed = scan->after;
    bool goes_on = show(scan, line, true);
    scan->shown_end = nc_scan_offset(scan, after(line));
    return goes_on && (scan->selected < scan->most || scan->owed);
}

static bool select_lines(nc_scan *scan, const char *at, const char *end) {
    if (!scan->show && scan->most == INT64_MAX) {
        scan->selected += (int64_t)nc_count_byte(at, end, scan->delimiter);
        return true;
    }
    for (nc_span line; at < end && scan->selected < scan->most; at = after(line))
        if (!select_line(scan, line = line_at(scan, at, end))) return false;
    return pass_over(scan, at, end);
}

/* Finds the lines that a match touches, and those of the further matches that begin in them. */
static bool find_block(nc_scan *scan, nc_span *block, const char *at, const char *end) {
    nc_span text = {scan->in->at, scan->in->end - scan->in->at};
    const char *stop = NULL;
    nc_regex_span match;
    for (size_t from = at - text.ptr; nc_regex_search(scan->regex, text.ptr, text.len, from, &match, 1);) {
        if (text.ptr + match.start >= (stop ? stop + 1 : end)) break;
        if (!stop) block->ptr = nc_line_start(at, text.ptr + match.start, scan->delimiter);
        const char *last = text.ptr + match.end - (match.end > match.start);
        if (!stop || last > stop) stop = nc_find_byte(last, end, scan->delimiter);
        from = match.end > match.start ? match.end : nc_step_past(text, match.end);
    }
    if (stop) block->len = stop - block->ptr;
    return stop;
}

static bool scan_lines(nc_scan *scan, const char *at, const char *end) {
    for (nc_span line; at < end && scan->selected < scan->most; at = after(line)) {
        bool is_found = scan->is_multiline
                            ? find_block(scan, &line, at, end)
                            : nc_regex_find_line(scan->regex, &line, (nc_span){at, end - at}, scan->delimiter);
        if (!is_found) return scan->inverts ? select_lines(scan, at, end) : pass_over(scan, at, end);
        bool goes_on = scan->inverts ? select_lines(scan, at, line.ptr) && pass_over(scan, line.ptr, after(line))
                                     : pass_over(scan, at, line.ptr) && select_line(scan, line);
        if (!goes_on) return false;
    }
    return pass_over(scan, at, end);
}

/* Scans until the end of the input, and returns whether it got there. */
static bool scan_stream(nc_scan *scan, nc_reader *in) {
    for (size_t scanned = 0, had = 0;; had = in->end - in->at) {
        size_t numbered = scan->numbered - in->at;
        bool has_more = in->at + had < in->end || nc_reader_fill(in);
        scan->numbered = in->at + numbered;
        if (!has_more) {
            bool is_open = in->end > in->at && in->end[-1] != scan->delimiter;
            *in->end = scan->delimiter;
            return scan_lines(scan, in->at + scanned, in->end + is_open);
        }
        if (scan->inspect && !scan->inspect(scan, in->at + had, in->end)) return false;
        const char *stop = nc_line_start(in->at + had, in->end, scan->delimiter);
        if (scan->is_multiline || stop == in->at + had) continue;
        if (!scan_lines(scan, in->at + scanned, stop)) return false;
        const char *kept = context_start(scan, stop);
        if (kept > scan->numbered) number_to(scan, kept);
        scan->passed += kept - in->at;
        in->at += kept - in->at;
        scanned = stop - kept;
    }
}

void nc_scan_input(nc_scan *scan, nc_reader *in) {
    scan->in = in;
    scan->selected = scan->owed = 0;
    scan->passed = scan->shown_end = 0;
    scan->line_number = 1;
    scan->numbered = in->at;
    scan->has_shown = false;
    if (!scan->most) return;
    /* What was not needed is left in the reader, for whoever shares the file. */
    bool is_all_used = scan_stream(scan, in);
    size_t used = scan->shown_end > scan->passed ? scan->shown_end - scan->passed : 0;
    used = is_all_used ? (size_t)(in->end - in->at) : NC_MIN(used, (size_t)(in->end - in->at));
    scan->passed += used;
    in->at += used;
}

static inline uint64_t zero_bytes(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return (word - 0x0101010101010101) & ~word;
}

char *nc_find_nul(char *at, char *end) {
    for (; end - at >= 64; at += 64) {
        uint64_t zeros = 0;
#pragma clang loop unroll(full)
        for (int i = 0; i < 64; i += 8) zeros |= zero_bytes(at + i);
        if (zeros & 0x8080808080808080) break;
    }
    return memchr(at, 0, end - at);
}

void nc_end_lines_at_nul(char *at, const char *end) {
    for (; at < end; at++)
        if (!*at) *at = '\n';
}

size_t nc_step_past(nc_span text, size_t offset) {
    uint32_t character;
    return offset + (offset < text.len ? nc_decode_char(&character, text.ptr + offset, text.ptr + text.len) : 1);
}

unsigned nc_locale_flags(void) {
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < NC_COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value && *value) return nc_equal(value, "C") || nc_equal(value, "POSIX") ? NC_REGEX_BYTES : 0;
    }
    return 0;
}

void nc_patterns_add_lines(nc_patterns *patterns, nc_span text) {
    for (const char *at = text.ptr, *end = at + text.len, *stop; at < end; at = stop + 1) {
        if (!(stop = nc_find_byte(at, end, '\n'))) stop = end;
        NC_APPEND(*patterns, (nc_span){at, stop - at});
    }
}

char *nc_read_file(size_t *size, const char *path) {
    nc_reader in;
    if (!nc_reader_try_open(&in, path)) return NULL;
    nc_span rest = nc_read_rest(&in);
    int error = in.error;
    char *text = error ? NULL : nc_duplicate(rest.ptr, *size = rest.len);
    in.error = 0;
    nc_reader_close(&in);
    errno = error;
    return text;
}
