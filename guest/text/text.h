/* What the text commands share. */
#ifndef NC_TEXT_TEXT_H
#define NC_TEXT_TEXT_H

#include "common/command.h"

/* <ctype.h> costs a call for each byte. */
static inline bool nc_is_digit(int c) { return (unsigned)c - '0' < 10; }
static inline bool nc_is_letter(int c) { return ((unsigned)c | 32) - 'a' < 26; }
static inline bool nc_is_blank(int c) { return c == ' ' || c == '\t'; }
static inline bool nc_is_space(int c) { return c == ' ' || (unsigned)c - '\t' < 5; }
static inline char nc_upper(char c) { return (char)((unsigned)c - 'a' < 26 ? c - 32 : c); }
/* Under -z a line may hold newlines, which then part its fields as blanks do. */
static inline bool nc_parts_fields(char c) { return (unsigned char)c <= ' ' && (c == ' ' || c == '\t' || c == '\n'); }

static inline uint64_t nc_word_at(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}
#define NC_EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

static inline nc_span nc_span_between(const char *start, const char *end) {
    return (nc_span){start, (size_t)(end - start)};
}
static inline void nc_put_span(nc_span text) { nc_put(text.ptr, text.len); }
static inline void nc_buffer_set(nc_buffer *buffer, nc_span text) {
    buffer->len = 0;
    nc_buffer_add(buffer, text.ptr, text.len);
}
static inline nc_span nc_buffer_span(const nc_buffer *buffer) { return (nc_span){buffer->ptr, buffer->len}; }

/* The start of the next field, with the blanks before it; and the first byte that is no blank. */
const char *nc_skip_field(const char *at, const char *end);
static inline const char *nc_skip_blanks(const char *at, const char *end) {
    while (at < end && nc_parts_fields(*at)) at++;
    return at;
}
/* As nc_span_compare(), with ASCII letters in upper case. */
int nc_compare_folded(nc_span a, nc_span b);

/* Calls `process` for each operand that opens, or for standard input. Returns the exit status. */
int nc_each_input(nc_args *args, void (*process)(nc_reader *in));
/* Opens a file or exits. */
void nc_open_input(nc_reader *in, const char *path);
/* Opens a file, or reports that it "cannot open" it "for reading". */
bool nc_try_input(nc_reader *in, const char *path);
/* Sends nc_stdout to a new file. On failure it sets errno. */
bool nc_redirect_output(const char *path);
void nc_copy_rest(nc_reader *in);
static inline off_t nc_position(int fd) { return nc_sys(NC_SYS_SEEK, fd, 0, NC_SEEK_CURRENT); }
/* Closes a reader, and words a failure to read as "WHAT 'name': why". */
bool nc_close_saying(nc_reader *in, const char *what, const char *name);
/* For --files0-from: makes the names in a file the operands. Returns whether it is a regular file. */
bool nc_read_operands(nc_args *args, const char *path, const char *cannot_open);

/* For an option that may be repeated only with the same value. */
void nc_set_once(const char **setting, const char *value, const char *what);
/* Takes the digits at `*text`, of which there may be none. It saturates. */
uint64_t nc_take_number(const char **text);
/* A size as for nc_size_argument(), but up to 2^64 - 1; what is above INT64_MAX counts as that. */
int64_t nc_count_argument(const char *text, const char *what);

/* Returns a format's first directive, or its end, and adds to `count` the bytes that are printed before it. */
const char *nc_skip_literal(const char *at, size_t *count);
/* The nearest number that x86's long double can hold, which is what GNU's commands compute in. */
long double nc_extended(long double value);

/* Lists such as 1,3-5,7-: sorted, not overlapping, and followed by a range that starts at UINT64_MAX. */
typedef struct {
    uint64_t first, last;
} nc_range;
enum { NC_RANGES_POSITIONS = 1, NC_RANGES_COMPLEMENT = 2, NC_RANGES_LONE_DASH = 4 };
nc_range *nc_parse_ranges(const char *list, int flags);

/* For head, tail and split. */
typedef struct {
    int64_t count;
    bool in_bytes;
    char delimiter;
} nc_amount;
const char *nc_input_label(const char *path);
void nc_put_header(const char *path);
/* Returns how many bytes of a chunk the amount covers, and takes them from it. */
size_t nc_measure(nc_span chunk, nc_amount *amount);
/* Passes over an amount of input, and prints it if asked to. */
void nc_take_first(nc_reader *in, nc_amount amount, bool prints);
/* Reads to the end, leaving only the last amount in the reader. What comes before is printed if asked for. */
void nc_keep_last(nc_reader *in, nc_amount amount, bool prints);

#endif
