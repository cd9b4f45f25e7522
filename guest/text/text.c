/* Inputs, outputs, fields and numbers, as several of the text commands need them. */
#include "text/text.h"

const char *nc_skip_field(const char *at, const char *end) {
    at = nc_skip_blanks(at, end);
    while (end - at >= 8) {
        uint64_t word = nc_word_at(at), low = (word - NC_EACH_BYTE('!')) & ~word & NC_EACH_BYTE(0x80);
        at += low ? __builtin_ctzll(low) >> 3 : 8;
        if (low && nc_parts_fields(*at)) return at;
        at += low != 0;
    }
    while (at < end && !nc_parts_fields(*at)) at++;
    return at;
}

int nc_compare_folded(nc_span a, nc_span b) {
    for (size_t i = 0; i < a.len && i < b.len; i++) {
        int order = (unsigned char)nc_upper(a.ptr[i]) - (unsigned char)nc_upper(b.ptr[i]);
        if (order) return order;
    }
    return (a.len > b.len) - (a.len < b.len);
}

int nc_each_input(nc_args *args, void (*process)(nc_reader *in)) {
    nc_default_to_stdin(args);
    for (int i = 0; i < args->count; i++) {
        nc_reader in;
        if (!nc_reader_open(&in, args->operands[i])) continue;
        process(&in);
        nc_reader_close(&in);
    }
    return nc_status;
}

void nc_open_input(nc_reader *in, const char *path) {
    if (!nc_reader_open(in, path)) nc_exit(nc_failure);
}

bool nc_try_input(nc_reader *in, const char *path) {
    return nc_reader_try_open(in, path) || nc_fail_errno("cannot open %s for reading", nc_quote(path));
}

bool nc_redirect_output(const char *path) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (fd >= 0) nc_stdout.fd = fd;
    return fd >= 0;
}

void nc_copy_rest(nc_reader *in) {
    for (nc_span chunk; nc_read_chunk(in, &chunk);) nc_put_span(chunk);
}

bool nc_close_saying(nc_reader *in, const char *what, const char *name) {
    int error = in->error;
    in->error = 0;
    nc_reader_close(in);
    errno = error;
    return !error || nc_fail_errno("%s%s%s", what, name ? " " : "", name ? nc_quote(name) : "");
}

bool nc_read_operands(nc_args *args, const char *path, const char *cannot_open) {
    if (args->count)
        nc_die_usage("extra operand %s\nfile operands cannot be combined with --files0-from",
                     nc_quote(args->operands[0]));
    nc_reader in;
    if (!nc_reader_try_open(&in, path)) nc_die_errno("%s", cannot_open);
    NC_LIST(char *) names = {0};
    for (nc_span name; nc_read_line(&in, &name, 0);) NC_APPEND(names, nc_duplicate(name.ptr, name.len));
    if (!nc_close_saying(&in, "cannot read file names from", path)) nc_exit(nc_failure);
    args->count = (int)names.count;
    NC_APPEND(names, NULL);
    args->operands = names.items;
    return in.is_file;
}

void nc_set_once(const char **setting, const char *value, const char *what) {
    if (*setting && !nc_equal(*setting, value)) nc_die("multiple %s specified", what);
    *setting = value;
}

uint64_t nc_take_number(const char **text) {
    uint64_t number = 0;
    for (; nc_is_digit(**text); ++*text) {
        unsigned digit = (unsigned)**text - '0';
        number = number > (UINT64_MAX - digit) / 10 ? UINT64_MAX : number * 10 + digit;
    }
    return number;
}

int64_t nc_count_argument(const char *text, const char *what) {
    char *end;
    errno = 0;
    if (nc_is_digit(*text) && strtoull(text, &end, 10) > INT64_MAX && !errno && !*end) return INT64_MAX;
    return nc_size_argument(text, 0, INT64_MAX, what);
}

const char *nc_skip_literal(const char *at, size_t *count) {
    for (; *at && (*at != '%' || at[1] == '%'); ++*count) at += 1 + (*at == '%');
    return at;
}

long double nc_extended(long double value) {
    const unsigned __int128 unit = (unsigned __int128)1 << (113 - 64);
    unsigned __int128 bits;
    if (!__builtin_isfinite(value)) return value;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + unit / 2 - !(bits & unit)) & ~(unit - 1);
    memcpy(&value, &bits, sizeof bits);
    return value;
}
