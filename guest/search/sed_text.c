/* What sed's s, y and l do to text. */
#include <ctype.h>
#include <wctype.h>

#include "search/sed.h"

static const char escape_letters[] = "afnrtv", escape_bytes[] = "\a\f\n\r\t\v";

static int take_code(const char **at, const char *end, int base, int most_digits) {
    const char *first = ++*at;
    int code = 0;
    for (; most_digits-- && *at < end && isxdigit((unsigned char)**at); ++*at) {
        int digit = **at <= '9' ? **at - '0' : (**at | 0x20) - 'a' + 10;
        if (digit >= base) break;
        code = code * base + digit;
    }
    return *at == first ? first[-1] : code & 0xFF;
}

int nc_sed_take_escape(const char **at, const char *end) {
    const char *letter = memchr(escape_letters, **at, sizeof escape_letters - 1);
    if (letter) return ++*at, escape_bytes[letter - escape_letters];
    switch (**at) {
    case 'd': return take_code(at, end, 10, 3);
    case 'o': return take_code(at, end, 8, 3);
    case 'x': return take_code(at, end, 16, 2);
    case 'c':
        if (end - *at < 2) return -1;
        *at += end - *at > 2 && (*at)[1] == '\\' && (*at)[2] == '\\' ? 3 : 2;
        return toupper((unsigned char)(*at)[-1]) ^ 0x40;
    default: return -1;
    }
}

size_t nc_sed_decode(const nc_sed_options *options, uint32_t *character, const char *at, const char *end) {
    return nc_decode_char(character, at, options->locale ? at + 1 : end);
}

static void add_replacement_byte(nc_sed_command *command, char byte) {
    nc_sed_substitution *s = command->substitution;
    if (!s->pieces.count || s->pieces.items[s->pieces.count - 1].kind != 't')
        NC_APPEND(s->pieces, (nc_sed_piece){'t', command->text.len});
    s->pieces.items[s->pieces.count - 1].len++;
    nc_buffer_addc(&command->text, byte);
}

void nc_sed_parse_replacement(nc_sed_command *command, nc_span text) {
    nc_sed_substitution *s = command->substitution;
    for (const char *at = text.ptr, *end = at + text.len; at < end;) {
        int c = (unsigned char)*at++;
        if (c == '&') {
            NC_APPEND(s->pieces, (nc_sed_piece){'g', 0});
            continue;
        }
        bool is_escape = c == '\\' && at < end && (c = nc_sed_take_escape(&at, end)) < 0;
        if (is_escape) c = (unsigned char)*at++;
        if (is_escape && isdigit(c)) {
            NC_APPEND(s->pieces, (nc_sed_piece){'g', c - '0'});
            s->last_group = NC_MAX(s->last_group, (size_t)(c - '0'));
        } else if (is_escape && c && strchr("ULEul", c)) {
            NC_APPEND(s->pieces, (nc_sed_piece){(char)c});
        } else {
            add_replacement_byte(command, (char)c);
        }
    }
}

/* 'U', 'L' or 0 for all that follows, and 'u', 'l' or 0 for the next character. */
typedef struct {
    char all, next;
} casing;

static uint32_t change_case(uint32_t c, bool is_upper) {
    if (c < 0x80) return c - (is_upper ? 'a' : 'A') < 26 ? c ^ 0x20 : c;
    return c >= NC_BAD_BYTE || c == 0xDF ? c : is_upper ? towupper(c) : towlower(c);
}

static void add_cased(const nc_sed_options *options, nc_buffer *out, nc_span text, casing *cases) {
    const char *at = text.ptr, *end = at + text.len;
    for (; at < end && (cases->all || cases->next); cases->next = 0) {
        uint32_t character;
        at += nc_sed_decode(options, &character, at, end);
        character = change_case(character, cases->next ? cases->next == 'u' : cases->all == 'U');
        character < 0x80 ? nc_buffer_addc(out, (char)character) : nc_buffer_add_char(out, character);
    }
    nc_buffer_add(out, at, end - at);
}

static inline void add_replacement(const nc_sed_options *options, const nc_sed_command *command, nc_buffer *out,
                                   const char *text, const nc_regex_span *groups) {
    casing cases = {0};
    for (size_t i = 0; i < command->substitution->pieces.count; i++) {
        const nc_sed_piece *piece = &command->substitution->pieces.items[i];
        nc_span part = {"", 0};
        if (piece->kind == 't') {
            part = (nc_span){command->text.ptr + piece->start, piece->len};
        } else if (piece->kind == 'g') {
            nc_regex_span group = groups[piece->start];
            if (group.start != NC_REGEX_UNSET) part = (nc_span){text + group.start, group.end - group.start};
        } else if (piece->kind == 'u' || piece->kind == 'l') {
            cases.next = piece->kind;
        } else {
            cases = (casing){piece->kind == 'E' ? '\0' : piece->kind};
        }
        cases.all || cases.next ? add_cased(options, out, part, &cases) : nc_buffer_add(out, part.ptr, part.len);
    }
}

bool nc_sed_substitute(const nc_sed_options *options, const nc_sed_command *command, nc_regex *regex, nc_buffer *out,
                       nc_span text) {
    const nc_sed_substitution *s = command->substitution;
    nc_regex_span groups[10];
    uint64_t count = 0;
    size_t copied = 0, last_end = NC_REGEX_UNSET;
    out->len = 0;
    for (size_t from = 0; nc_regex_search(regex, text.ptr, text.len, from, groups, s->last_group + 1);) {
        size_t start = groups[0].start, end = groups[0].end;
        from = end > start ? end : options->locale ? end + 1 : nc_step_past(text, end);
        if (end == last_end) continue; /* an empty match does not count straight after another */
        last_end = end;
        if (++count < s->occurrence) continue;
        nc_buffer_add(out, text.ptr + copied, start - copied);
        add_replacement(options, command, out, text.ptr, groups);
        copied = end;
        if (!s->is_global) break;
    }
    if (count < s->occurrence) return false;
    nc_buffer_add(out, text.ptr + copied, text.len - copied);
    return true;
}

void nc_sed_translate(const nc_sed_options *options, const nc_sed_translation *table, nc_buffer *out, nc_span text) {
    out->len = 0;
    if (table->is_bytewise) {
        char *to = nc_buffer_reserve(out, text.len);
#pragma clang loop unroll_count(8)
        for (size_t i = 0; i < text.len; i++) to[i] = (char)table->bytes[(unsigned char)text.ptr[i]];
        out->len = text.len;
        return;
    }
    for (const char *at = text.ptr, *end = at + text.len; at < end;) {
        uint32_t character;
        at += nc_sed_decode(options, &character, at, end);
        size_t i = 0;
        while (i < table->pairs.count && table->pairs.items[i].from != character) i++;
        nc_buffer_add_char(out, i < table->pairs.count ? table->pairs.items[i].to : character);
    }
}

/* Returns the length. */
static int spell(char out[4], unsigned char byte) {
    const char *named = memchr(escape_bytes, byte, sizeof escape_bytes - 1);
    if (byte >= ' ' && byte <= '~' && byte != '\\') return out[0] = (char)byte, 1;
    out[0] = '\\';
    out[1] = named ? escape_letters[named - escape_bytes] : byte == '\b' ? 'b' : '\\';
    if (named || byte == '\b' || byte == '\\') return 2;
    for (int i = 1; i < 4; i++) out[i] = (char)('0' + (byte >> (9 - 3 * i) & 7));
    return 4;
}

void nc_sed_list(nc_writer *out, nc_span text, int64_t width, char delimiter) {
    int64_t column = 0;
    for (size_t i = 0; i < text.len; i++) {
        char spelling[4];
        int len = spell(spelling, text.ptr[i]);
        if (width && column + len >= width) nc_writec(out, '\\'), nc_writec(out, delimiter), column = 0;
        nc_write(out, spelling, len);
        column += len;
    }
    nc_writec(out, '$');
    nc_writec(out, delimiter);
}
