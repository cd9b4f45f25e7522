#include "awk/input.h"

#include "awk/array.h"
#include "awk/pattern.h"
#include "awk/program.h"
#include "awk/record.h"
#include "awk/streams.h"
#include "awk/variables.h"
#include "common/command.h"

/* A match this near the end of a large read might have gone on, had there been more to read. */
enum { LARGE_READ = 4096, MATCH_MARGIN = 256 };

static enum { END_AT_BYTE, END_AT_BLANK_LINE, END_AT_REGEX, END_OF_CSV } ending;
static char ending_byte = '\n';
static pattern *ending_pattern;

static source main_file;
static bool main_is_open, had_file, is_abandoned;
static int64_t next_argument = 1;

void attach_source(source *in, int fd) {
    *in = (source){0};
    nc_reader_init(&in->reader, fd);
    /* Or the reader would flush our output before each read, which shows beside what children and errors write. */
    in->reader.is_file |= !output_is_terminal;
}

bool open_source(source *in, const char *path) {
    int fd = nc_equal(path, "-") || nc_equal(path, "/dev/stdin") ? 0 : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0) return false;
    if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) return close(fd), errno = EISDIR, false;
    attach_source(in, fd);
    return true;
}

void close_source(source *in) {
    if (in->reader.fd) close(in->reader.fd);
    free(in->reader.start);
}

void choose_record_separator(void) {
    if (options.is_csv) {
        if (ending == END_OF_CSV) warning("assignment to RS has no effect when using --csv");
        ending = END_OF_CSV;
        return;
    }
    string *separator = to_string(globals[VAR_RS]);
    bool is_regex = separator->len > 1 || tag_of(globals[VAR_RS]) == TAG_REGEX;
    ending = !separator->len ? END_AT_BLANK_LINE : is_regex ? END_AT_REGEX : END_AT_BYTE;
    ending_byte = separator->text[0];
    free_pattern(ending_pattern);
    ending_pattern = ending == END_AT_REGEX ? new_pattern(separator) : NULL;
    set_paragraph_mode(ending == END_AT_BLANK_LINE);
    release_string(separator);
}

ALWAYS_INLINE void set_terminator(const char *text, size_t len) {
    const string *old = string_in(globals[VAR_RT]);
    if (has_text(globals[VAR_RT]) && old->len == len &&
        (len == 1 ? *old->text == *text : !memcmp(old->text, text, len)))
        return;
    assign(&globals[VAR_RT], from_text(text, len));
}

static inline size_t unread(const nc_reader *in) { return in->end - in->at; }

/* Reads until there is a byte at `offset`, and returns it, or -1. */
static int peek(nc_reader *in, size_t offset) {
    while (offset >= unread(in))
        if (!nc_reader_fill(in)) return -1;
    return (unsigned char)in->at[offset];
}

/* The offset of the next such byte from `offset` on, or else of the end. */
static size_t seek_byte(nc_reader *in, size_t offset, char byte) {
    for (; peek(in, offset) >= 0; offset = unread(in)) {
        const char *found = nc_find_byte(in->at + offset, in->end, byte);
        if (found) return found - in->at;
    }
    return unread(in);
}

static bool take_record(nc_reader *in, nc_span *record, size_t len, size_t terminator_len) {
    if (!len && !terminator_len) return false;
    *record = (nc_span){in->at, len};
    set_terminator(in->at + len, terminator_len);
    in->at += len + terminator_len;
    return true;
}

static bool read_paragraph(nc_reader *in, nc_span *record) {
    while (peek(in, 0) == '\n') in->at++;
    size_t len = seek_byte(in, 0, '\n'), newlines = 0;
    while (peek(in, len + 1) >= 0 && in->at[len + 1] != '\n') len = seek_byte(in, len + 1, '\n');
    while (peek(in, len + newlines) == '\n') newlines++;
    return take_record(in, record, len, newlines);
}

static size_t drop_returns_before_newlines(char *text, size_t len) {
    char *out = text;
    for (const char *at = text, *end = text + len; at < end; at++)
        if (*at != '\r' || at + 1 == end || at[1] != '\n') *out++ = *at;
    return out - text;
}

static bool read_csv(nc_reader *in, nc_span *record) {
    size_t len = seek_byte(in, 0, '\n'), first_line = len;
    for (size_t quotes = nc_count_byte(in->at, in->at + len, '"'); quotes % 2 && len < unread(in);) {
        size_t start = len + 1;
        len = seek_byte(in, start, '\n');
        quotes += nc_count_byte(in->at + start, in->at + len, '"');
    }
    bool has_newline = len < unread(in);
    if (!take_record(in, record, len, has_newline)) return false;
    if (has_newline && len && record->ptr[len - 1] == '\r') record->len--;
    if (len > first_line) record->len = drop_returns_before_newlines((char *)record->ptr, record->len);
    return true;
}

/* The byte before the record is searched too, but may not match, so that ^ matches only at the start of the file. */
static bool read_to_regex(source *from, nc_span *record) {
    nc_reader *in = &from->reader;
    size_t before = from->has_begun && in->at > in->start;
    in->at -= before;
    nc_regex_span match;
    for (;;) {
        size_t len = unread(in), margin = in->end - in->start >= LARGE_READ ? MATCH_MARGIN : 0;
        bool is_found = find_separator(ending_pattern, (nc_span){in->at, len}, before, &match);
        if (!is_found) match.start = match.end = len;
        if (in->is_over || match.end + margin < len) break;
        peek(in, len < LARGE_READ ? len : len + len / 2);
    }
    in->at += before;
    from->has_begun = true;
    return take_record(in, record, match.start - before, match.end - match.start);
}

ALWAYS_INLINE bool read_any_record(source *in, nc_span *record) {
    if (UNLIKELY(ending != END_AT_BYTE))
        return ending == END_AT_REGEX ? read_to_regex(in, record)
               : ending == END_OF_CSV ? read_csv(&in->reader, record)
                                      : read_paragraph(&in->reader, record);
    if (!nc_read_line(&in->reader, record, ending_byte)) return false;
    set_terminator(&ending_byte, in->reader.was_terminated);
    return true;
}

bool read_record(source *in, nc_span *record) { return read_any_record(in, record); }

static void open_main_file(const char *path) {
    had_file = true;
    int error = open_source(&main_file, path) ? 0 : errno;
    assign(&globals[VAR_FILENAME], from_c_string(path));
    assign(&globals[VAR_FNR], from_number(0));
    set_errno_variable(error);
    if (!error) begin_inplace(path);
    if (program.has_rule[BEGINFILE_RULE]) set_record("", 0);
    if (run_rules(BEGINFILE_RULE) == SKIPPED_FILE) {
        if (!error) close_source(&main_file), end_inplace(false);
        return;
    }
    main_is_open = !error;
    if (error == EISDIR) warning("command line argument `%s' is a directory: skipped", path);
    if (error && error != EISDIR) fatal("cannot open file `%s' for reading: %s", path, strerror(error));
}

static void take_argument(void) {
    const value *argument = find_element(pointer_of(globals[VAR_ARGV]), from_number((double)next_argument++));
    if (!argument) return;
    string *word = to_string(*argument);
    if (word->len) assign(&globals[VAR_ARGIND], from_number((double)next_argument - 1));
    if (word->len && !(options.takes_assignments && assign_from_word(word->text, false))) open_main_file(word->text);
    release_string(word);
}

void finish_main_file(void) {
    if (!main_is_open) return;
    main_is_open = false;
    int error = main_file.reader.error;
    close_source(&main_file);
    if (error && !program.has_rule[ENDFILE_RULE]) fatal("error reading input file: %s", strerror(error));
    if (error) set_errno_variable(error);
    run_rules(ENDFILE_RULE);
    if (error) end_inplace(false);
}

void abandon_main_input(void) { is_abandoned = true, main_is_open = false; }

static __attribute__((noinline)) bool open_next_file(void) {
    finish_main_file();
    while (!main_is_open && !is_abandoned) {
        if (next_argument < to_integer(globals[VAR_ARGC])) {
            take_argument();
        } else if (!had_file) {
            open_main_file("-");
        } else {
            break;
        }
    }
    return main_is_open;
}

bool read_main_record(nc_span *record) {
    while (!main_is_open || !read_any_record(&main_file, record))
        if (!open_next_file()) return false;
    globals[VAR_NR] = from_number(number_in(globals[VAR_NR]) + 1);
    globals[VAR_FNR] = from_number(number_in(globals[VAR_FNR]) + 1);
    return true;
}
