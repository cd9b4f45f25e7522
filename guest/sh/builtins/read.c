/* read and mapfile. Neither may take more from a descriptor than it uses. */
#include "sh/builtins/builtin.h"

enum { BLOCK = 256, END_OF_INPUT = -1, TIMED_OUT = SH_SIGNALED + 14, USUAL_QUANTUM = 5000 };

typedef struct {
    int fd;
    bool reads_ahead, has_deadline;
    int64_t deadline;
    int status; /* why there is no more */
    size_t at, len;
    char block[BLOCK];
} input;

/* A line, and which of its bytes had a backslash before them. */
typedef struct {
    sh_text text, escapes;
    const char *separators;
} record;

static bool open_input(input *in, const sh_call *call) {
    int64_t fd = 0;
    const char *given = sh_value(call, 'u');
    if (given && (!sh_parse_integer(&fd, given) || fd < 0 || fd > INT32_MAX))
        return !sh_fail("%s: invalid file descriptor specification", given);
    int64_t position = sh_sys(NC_SYS_SEEK, fd, 0, NC_SEEK_CURRENT);
    if (given && position == -NC_EBADF) return !sh_fail("%s: invalid file descriptor: %s", given, sh_reason(position));
    in->fd = (int)fd;
    in->reads_ahead = position >= 0;

    return true;
}

static void give_back(input *in) {
    if (in->at < in->len) sh_sys(NC_SYS_SEEK, in->fd, -(int64_t)(in->len - in->at), NC_SEEK_CURRENT);
    in->len = in->at;
}

static bool is_ready(int fd, int64_t timeout) {
    nc_poll_fd wanted = {fd, NC_O_READ};
    return sh_sys(NC_SYS_POLL, nc_bytes(&wanted, sizeof wanted), timeout > 0 ? timeout : 0) != 0;
}

static bool refill(input *in) {
    int64_t size = -NC_EINTR;
    while (size == -NC_EINTR && !sh.unwind) {
        if (in->has_deadline && !is_ready(in->fd, in->deadline - sh_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC)))
            return !(in->status = TIMED_OUT);
        size = nc_sys(NC_SYS_READ, in->fd, nc_bytes(in->block, in->reads_ahead ? BLOCK : 1), -1);
        if (size == -NC_EINTR || size == -NC_ECANCELED) sh_take_signals();
        if (size == -NC_EINTR) sh_run_signal_traps();
    }
    if (size < 0 && !sh.unwind) sh_fail("read error: %d: %s", in->fd, sh_reason(size));
    in->at = 0;
    in->len = size > 0 ? (size_t)size : 0;
    in->status = size <= 0;
    return size > 0;
}

static inline int next_byte(input *in) {
    return in->at < in->len || refill(in) ? (unsigned char)in->block[in->at++] : END_OF_INPUT;
}

static int bytes_after(int first) { return first < 0xC2 || !sh_is_utf8() ? 0 : 1 + (first >= 0xE0) + (first >= 0xF0); }

static void read_record(record *line, input *in, int delimiter, int64_t limit, bool is_raw) {
    for (int byte, owed = 0; (limit || owed) && (byte = next_byte(in)) != END_OF_INPUT && byte != delimiter;) {
        if (byte == '\\' && !is_raw) {
            if ((byte = next_byte(in)) == END_OF_INPUT) break;
            if (byte == '\n') continue;
            sh_add_repeated(&line->escapes, 0, line->text.len - line->escapes.len);
            if (byte) sh_addc(&line->escapes, 1);
        }
        if (!byte) continue;
        sh_addc(&line->text, (char)byte);
        if (limit < 0) continue;
        bool continues = owed && (byte & 0xC0) == 0x80;
        owed = continues ? owed - 1 : bytes_after(byte);
        limit -= !continues && limit;
    }
}

static bool is_separator(const record *line, const char *at) {
    size_t place = (size_t)(at - line->text.ptr);
    return *at && sh_is_char_of(at, line->separators) && (place >= line->escapes.len || !line->escapes.ptr[place]);
}

static const char *skip_spaces(const record *line, const char *at) {
    while (sh_is_wide_space(*at) && is_separator(line, at)) at++;
    return at;
}

static const char *take_field(const record *line, const char **at) {
    const char *start = *at, *end = start;
    while (*end && !is_separator(line, end)) end += sh_char_size(end);
    *at = skip_spaces(line, end);
    if (is_separator(line, *at)) *at = skip_spaces(line, *at + sh_char_size(*at));
    return sh_slice(start, (size_t)(end - start));
}

/* The last variable gets all the rest, but not a separator after a lone field. */
static const char *take_rest(const record *line, const char *start) {
    if (!*line->separators) return start;
    const char *at = start, *field = take_field(line, &at), *end = line->text.ptr + line->text.len;
    if (!*at) return field;
    while (end > start && sh_is_wide_space(end[-1]) && sh_is_one_of(end[-1], line->separators)) end--;
    return sh_slice(start, (size_t)(end - start));
}

static bool open_array(sh_place *place, const char *name, bool empties) {
    if (!sh_is_name(name)) return !sh_bad_name(name);
    if (!sh_follow(place, sh_intern(name), NULL) || !sh_place_open(place)) return false;
    if (place->variable->flags & SH_ASSOCIATIVE) return !sh_fail("%s: not an indexed array", name);
    if (empties) sh_clear(place->variable);
    return sh_make_array(place->variable, SH_INDEXED);
}

static bool assign_record(sh_call *call, record *line) {
    const char *at = sh_string(&line->text), *array = sh_value(call, 'a');
    if (!array && !call->count) return sh_set("REPLY", at);
    line->separators = sh_has(call, 'N') ? "" : sh_copy(sh_ifs());
    at = skip_spaces(line, at);
    sh_place place = {0};
    if (array && !open_array(&place, array, true)) return false;
    for (; array && *at; place.key.index++)
        if (!sh_place_set(&place, take_field(line, &at), false)) return false;
    for (const char *name; !array && (name = sh_shift(call)) != NULL;)
        if (!sh_set(name, call->count ? take_field(line, &at) : take_rest(line, at))) return false;
    return true;
}

static bool read_timeout(int64_t *out, const char *text) {
    enum { LONGEST_SECONDS = 1000000000 };
    char *end;
    double seconds = strtod(text, &end);
    *out = seconds >= 0 ? (int64_t)((seconds < LONGEST_SECONDS ? seconds : LONGEST_SECONDS) * 1e9) : -1;
    return (!*end && *out >= 0) || !sh_fail("%s: invalid timeout specification", text);
}

static int run_read(sh_call *call) {
    const char *count = sh_has(call, 'N') ? sh_value(call, 'N') : sh_value(call, 'n'),
               *delimiter = sh_has(call, 'd') ? sh_value(call, 'd') : "\n";
    int64_t limit = -1, timeout;
    input in = {0};
    record line = {0};
    sh_symbol *symbol;
    sh_word *subscript;
    if (count && (!sh_parse_integer(&limit, count) || limit < 0)) return sh_fail("%s: invalid number", count);
    if (!open_input(&in, call)) return 1;
    if (sh_has(call, 't')) {
        if (!read_timeout(&timeout, sh_value(call, 't'))) return 1;
        if (!timeout) return !is_ready(in.fd, 0);
        in.has_deadline = true;
        in.deadline = sh_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC) + timeout;
    }
    if (call->count && !sh_parse_reference(&symbol, &subscript, call->args[0])) return sh_bad_name(call->args[0]);
    read_record(&line, &in, sh_has(call, 'N') ? END_OF_INPUT : (unsigned char)*delimiter, limit, sh_has(call, 'r'));
    give_back(&in);
    return !sh.unwind && assign_record(call, &line) ? in.status : 1;
}

static bool read_count(int64_t *out, const sh_call *call, char letter, const char *meaning) {
    const char *text = sh_value(call, letter);
    return !text || (sh_parse_integer(out, text) && *out >= (letter == 'c')) ||
           !sh_fail("%s: invalid %s", text, meaning);
}

static const char *read_item(input *in, char delimiter, bool is_trimmed) {
    sh_text text = {0};
    int byte;
    while ((byte = next_byte(in)) != END_OF_INPUT && (char)byte != delimiter) sh_addc(&text, (char)byte);
    if (byte != END_OF_INPUT && !is_trimmed) sh_addc(&text, delimiter);
    return byte == END_OF_INPUT && !text.len ? NULL : sh_string(&text);
}

static int run_mapfile(sh_call *call) {
    const char *name = call->count ? call->args[0] : "MAPFILE", *callback = sh_value(call, 'C');
    int64_t most = 0, index = 0, skipped = 0, quantum = USUAL_QUANTUM;
    input in = {0};
    sh_place place = {0};
    if (!read_count(&most, call, 'n', "line count") || !read_count(&index, call, 'O', "array origin") ||
        !read_count(&skipped, call, 's', "line count") || !read_count(&quantum, call, 'c', "callback quantum") ||
        !open_input(&in, call) || !open_array(&place, name, !sh_has(call, 'O')))
        return 1;
    in.reads_ahead |= !most && !callback;
    for (int64_t taken = -skipped; (!most || taken < most) && !sh.unwind; taken++) {
        sh_mark mark = sh_scratch_mark();
        const char *item = read_item(&in, sh_has(call, 'd') ? *sh_value(call, 'd') : '\n', sh_has(call, 't'));
        if (!item) break;
        if (taken >= 0 && callback && (taken + 1) % quantum == 0) {
            give_back(&in);
            sh_run_text(sh_format("%s %lld %s", callback, index, sh_quote_single(item)), sh.line, SH_FROM_EVAL);
            if (!open_array(&place, name, false)) return 1;
        }
        place.key.index = taken >= 0 ? index++ : 0;
        if (taken >= 0 && !sh_place_set(&place, item, false)) return 1;
        sh_scratch_release(mark);
    }
    give_back(&in);
    return 0;
}

#define MAPFILE_USAGE " [-d delim] [-n count] [-O origin] [-s count] [-t] [-u fd] [-C callback] [-c quantum] [array]"

const sh_builtin sh_read_builtins[] = {
    {"read", run_read, "ersa:d:i:n:N:p:t:u:",
     "read [-ers] [-a array] [-d delim] [-i text] [-n nchars] [-N nchars] [-p prompt] [-t timeout] [-u fd] [name ...]",
     "Read a line and split it into variables."},
    {"mapfile", run_mapfile, "d:n:O:s:tu:C:c:", "mapfile" MAPFILE_USAGE, "Read lines into an array."},
    {"readarray", run_mapfile, "d:n:O:s:tu:C:c:", "readarray" MAPFILE_USAGE, "The same as mapfile."},
    {0},
};
