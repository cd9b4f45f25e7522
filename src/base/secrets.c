/* Encodings of a whole value (hex, base64) are searched for as they are. Escapes, which a writer applies to whichever
 * characters it likes, are undone in the text instead, up to two layers deep. */
#include "base/secrets.h"

#include <stdatomic.h>

#include "base/arena.h"
#include "base/base64.h"
#include "base/error.h"
#include "base/utf8.h"

enum { SHORTEST = 4, LONGEST = 1 << 16, SHORTEST_LINE = 16, MOST_LAYERS = 2 };
/* Servers change the case of what they echo. A shorter value would be found by chance. */
enum { SHORTEST_IN_ANY_CASE = 8 };

struct nc_secrets {
    atomic_size_t references;
    nc_secrets *rest;
    nc_arena arena;
    nacre_str *needles;
    size_t count, capacity;
    bool has_failed;
    /* If set, the first needle is the value, in any case. This is how far a search may move on from each byte. */
    uint8_t *shifts;
};

static char lower(char byte) { return (char)(byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte); }

nc_secrets *nc_secrets_share(nc_secrets *secrets) {
    if (secrets) atomic_fetch_add(&secrets->references, 1);
    return secrets;
}

void nc_secrets_free(nc_secrets *secrets) {
    for (nc_secrets *rest; secrets && atomic_fetch_sub(&secrets->references, 1) == 1; secrets = rest) {
        rest = secrets->rest;
        for (size_t i = 0; i < secrets->count; i++)
            explicit_bzero((void *)secrets->needles[i].ptr, secrets->needles[i].len);
        nc_arena_dispose(&secrets->arena);
        nc_free(NULL, secrets->needles);
        nc_free(NULL, secrets);
    }
}

/* Adds the text, with each byte of `from` changed to that of `to`. */
static void add_needle(nc_secrets *set, nacre_str text, const char *from, const char *to) {
    if (text.len < SHORTEST) return;
    char *copy = (char *)nc_arena_copy(&set->arena, text).ptr;
    if (!copy || !nc_reserve(NULL, (void *)&set->needles, &set->capacity, set->count + 1, sizeof *set->needles)) {
        set->has_failed = true;
        return;
    }
    for (size_t i = 0; i < text.len; i++) {
        const char *found = copy[i] ? strchr(from, copy[i]) : NULL;
        if (found) copy[i] = to[found - from];
    }
    if (!*from || memcmp(copy, text.ptr, text.len) != 0) set->needles[set->count++] = (nacre_str){copy, text.len};
}

static void add_both(nc_secrets *set, nacre_str text, const char *from, const char *to) {
    add_needle(set, text, "", "");
    add_needle(set, text, from, to);
}

/* Inside longer data a value may start at any of three places in a group. Only the digits that depend on it alone
 * are known. */
static void add_base64(nc_secrets *set, nacre_str value, size_t offset) {
    nc_buf shifted = nc_buf_make(NULL, SIZE_MAX), text = shifted;
    nc_buf_add(&shifted, (nacre_str){"\0\0", offset});
    nc_buf_add(&shifted, value);
    nc_base64_encode(&text, nc_buf_str(&shifted));
    size_t start = (offset * 8 + 5) / 6, end = shifted.len * 8 / 6;
    if (shifted.status != NACRE_OK || text.status != NACRE_OK)
        set->has_failed = true;
    else
        add_both(set, (nacre_str){text.ptr + start, end - start}, "+/", "-_");
    nc_buf_dispose(&shifted);
    nc_buf_dispose(&text);
}

static void add_forms(nc_secrets *set, nacre_str value) {
    nc_buf hex = nc_buf_make(NULL, SIZE_MAX);
    for (size_t i = 0; i < value.len; i++) nc_buf_addf(&hex, "%02x", (uint8_t)value.ptr[i]);
    set->has_failed |= hex.status != NACRE_OK;
    add_both(set, value, " ", "+");
    add_both(set, nc_buf_str(&hex), "abcdef", "ABCDEF");
    for (size_t offset = 0; offset < 3; offset++) add_base64(set, value, offset);
    nc_buf_dispose(&hex);
    /* A key of many lines may be printed a line at a time. */
    for (nacre_str rest = value, line; nc_str_split(&line, &rest, '\n');) {
        if (line.len && line.ptr[line.len - 1] == '\r') line.len--;
        if (line.len >= SHORTEST_LINE && line.len < value.len) add_needle(set, line, "", "");
    }
}

/* As in Horspool's search. */
static void add_shifts(nc_secrets *set, nacre_str value) {
    set->shifts = nc_arena_alloc(&set->arena, UINT8_MAX + 1, 1);
    set->has_failed |= !set->shifts;
    if (set->shifts) memset(set->shifts, (int)NC_MIN(value.len, UINT8_MAX), UINT8_MAX + 1);
    for (size_t i = 0; set->shifts && i + 1 < value.len; i++)
        set->shifts[(uint8_t)lower(value.ptr[i])] = (uint8_t)NC_MIN(value.len - 1 - i, UINT8_MAX);
}

nacre_status nc_secrets_add(nc_secrets **secrets, nacre_str value, nacre_error *err) {
    if (value.len < SHORTEST || value.len > LONGEST)
        return nc_fail(err, NACRE_ECONFIG, "a secret must have from %d to %d bytes", SHORTEST, LONGEST);
    nc_secrets *set = nc_alloc(NULL, sizeof *set);
    if (!set) return nc_out_of_memory(err);
    atomic_init(&set->references, 1);
    add_forms(set, value);
    if (value.len >= SHORTEST_IN_ANY_CASE) add_shifts(set, value);
    if (set->has_failed) {
        nc_secrets_free(set);
        return nc_out_of_memory(err);
    }
    set->rest = *secrets;
    *secrets = set;
    return NACRE_OK;
}

/* ---- Escapes. Each reader gives how much of `text` it used, or 0 if no escape is there. ---- */

typedef struct {
    char bytes[4];
    size_t len;
} unit;

static int32_t read_hex(nacre_str text, size_t at, size_t digits) {
    int32_t value = 0;
    for (size_t i = at; i < at + digits; i++) {
        int byte = i < text.len ? text.ptr[i] : 0, letter = (byte | 32) - 'a';
        if ((byte < '0' || byte > '9') && (letter < 0 || letter > 5)) return -1;
        value = value * 16 + (byte <= '9' ? byte - '0' : letter + 10);
    }
    return value;
}

static size_t read_percent(unit *out, nacre_str text) {
    int32_t byte = read_hex(text, 1, 2);
    *out = (unit){{(char)byte}, 1};
    return byte < 0 ? 0 : 3;
}

/* JSON, and the quoting of shells, Python and Markdown. */
static size_t read_backslash(unit *out, nacre_str text) {
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    if (text.len < 2) return 0;
    const char *letter = memchr(letters, text.ptr[1], sizeof letters - 1);
    if (letter || nc_str_has(NC_LIT(" !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"), text.ptr[1])) {
        *out = (unit){{*(letter ? &meanings[letter - letters] : &text.ptr[1])}, 1};
        return 2;
    }
    if (text.ptr[1] == 'x') return read_percent(out, nc_str_from(text, 1)) ? 4 : 0;
    int32_t point = nc_str_starts(text, NC_LIT("\\u")) ? read_hex(text, 2, 4) : -1;
    if (point < 0) return 0;
    int32_t low = nc_str_starts(nc_str_from(text, 6), NC_LIT("\\u")) ? read_hex(text, 8, 4) : -1;
    bool is_pair = point >> 10 == 0x36 && low >= 0 && low >> 10 == 0x37;
    if (is_pair) point = 0x10000 + ((point & 0x3FF) << 10) + (low & 0x3FF);
    out->len = nc_utf8_encode(out->bytes, (uint32_t)point);
    return is_pair ? 12 : 6;
}

static size_t read_character_number(unit *out, nacre_str text) {
    int32_t base = lower(text.ptr[2]) == 'x' ? 16 : 10, point = 0;
    size_t start = base == 16 ? 3 : 2, end = start;
    for (int32_t digit; end < start + 7 && (digit = read_hex(text, end, 1)) >= 0 && digit < base; end++)
        point = point * base + digit;
    if (end == start || end == text.len || text.ptr[end] != ';' || point > 0x10FFFF) return 0;
    out->len = nc_utf8_encode(out->bytes, (uint32_t)point);
    return end + 1;
}

/* Error pages quote the request in HTML or XML. */
static size_t read_entity(unit *out, nacre_str text) {
    static const char *const names[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"}, meanings[] = "&<>\"'";
    if (text.len > 2 && text.ptr[1] == '#') return read_character_number(out, text);
    for (size_t i = 0; i < NC_COUNT(names); i++) {
        *out = (unit){{meanings[i]}, 1};
        if (nc_str_starts(text, nacre_cstr(names[i]))) return strlen(names[i]);
    }
    return 0;
}

/* Base64 and hex are often wrapped. */
static size_t read_line_end(unit *out, nacre_str text) {
    out->len = 0;
    return text.ptr[0] == '\r' && text.len > 1 && text.ptr[1] == '\n' ? 2 : 1;
}

typedef struct {
    char opener;
    size_t (*read)(unit *out, nacre_str text);
} escape;

static const escape escapes[] = {
    {'%', read_percent}, {'\\', read_backslash}, {'&', read_entity}, {'\n', read_line_end}, {'\r', read_line_end}};

static size_t read_unit(unit *out, const escape *kind, nacre_str text) {
    size_t used = text.ptr[0] == kind->opener ? kind->read(out, text) : 0;
    if (!used) *out = (unit){{text.ptr[0]}, 1};
    return NC_MAX(used, 1);
}

/* ---- Searching ---- */

typedef struct {
    nacre_str text;
    bool *hidden; /* for each byte; NULL until one is */
    bool has_failed;
} finding;

static void hide(finding *f, size_t start, size_t len) {
    if (!f->hidden && !f->has_failed) f->hidden = nc_alloc(NULL, f->text.len);
    if (f->hidden) memset(f->hidden + start, true, len);
    f->has_failed |= !f->hidden;
}

static void find_needle(finding *f, nacre_str needle) {
    const char *end = f->text.ptr + f->text.len;
    for (const char *at = f->text.ptr; (at = memmem(at, (size_t)(end - at), needle.ptr, needle.len)) != NULL;
         at += needle.len)
        hide(f, (size_t)(at - f->text.ptr), needle.len);
}

static void find_in_any_case(finding *f, const nc_secrets *set) {
    nacre_str value = set->needles[0];
    for (size_t at = 0; at + value.len <= f->text.len;) {
        const char *here = f->text.ptr + at;
        size_t left = value.len;
        while (left && lower(here[left - 1]) == lower(value.ptr[left - 1])) left--;
        if (!left) hide(f, at, value.len);
        at += left ? set->shifts[(uint8_t)lower(here[value.len - 1])] : value.len;
    }
}

/* Returns the length of the result, which is never more than the text's. */
static size_t unescape(char *out, const escape *kind, nacre_str text) {
    char *end = out;
    for (const char *opener; (opener = memchr(text.ptr, kind->opener, text.len)) != NULL;) {
        unit next;
        size_t before = (size_t)(opener - text.ptr);
        end = mempcpy(end, text.ptr, before);
        text = nc_str_from(text, before + read_unit(&next, kind, nc_str_from(text, before)));
        end = mempcpy(end, next.bytes, next.len);
    }
    memcpy(end, text.ptr, text.len);
    return (size_t)(end - out) + text.len;
}

static void find(finding *f, const nc_secrets *secrets, int layers);

static void find_beneath(finding *f, const nc_secrets *secrets, const escape *kind, int layers) {
    char *plain = nc_realloc(NULL, NULL, f->text.len);
    finding inner = {{plain, plain ? unescape(plain, kind, f->text) : 0}, .has_failed = !plain};
    unit next;
    if (inner.text.len < f->text.len) find(&inner, secrets, layers - 1);
    for (size_t at = 0, to = 0, used; inner.hidden && to < inner.text.len; at += used, to += next.len) {
        used = read_unit(&next, kind, nc_str_from(f->text, at));
        if (next.len ? memchr(inner.hidden + to, true, next.len) != NULL
                     : to && inner.hidden[to - 1] && inner.hidden[to])
            hide(f, at, used);
    }
    f->has_failed |= inner.has_failed;
    nc_free(NULL, inner.hidden);
    nc_free(NULL, plain);
}

static void find(finding *f, const nc_secrets *secrets, int layers) {
    if (!secrets || f->text.len < SHORTEST) return;
    for (const nc_secrets *set = secrets; set; set = set->rest) {
        if (set->shifts) find_in_any_case(f, set);
        for (size_t i = set->shifts != NULL; i < set->count; i++) find_needle(f, set->needles[i]);
    }
    for (size_t i = 0; layers && i < NC_COUNT(escapes); i++)
        if (nc_str_has(f->text, escapes[i].opener)) find_beneath(f, secrets, &escapes[i], layers);
}

bool nc_secrets_replace(nc_buf *out, const nc_secrets *secrets, nacre_str text) {
    finding f = {text};
    find(&f, secrets, MOST_LAYERS);
    if (f.has_failed) out->status = NACRE_ENOMEM;
    if (!f.hidden) return f.has_failed;
    for (size_t start = 0, end = 0; start < text.len; start = end) {
        while (end < text.len && f.hidden[end] == f.hidden[start]) end++;
        nc_buf_add(out, f.hidden[start] ? NC_LIT("[secret]") : (nacre_str){text.ptr + start, end - start});
    }
    nc_free(NULL, f.hidden);
    return true;
}

void nc_secrets_scrub(nc_buf *out, const nc_secrets *secrets, nacre_str text) {
    if (!nc_secrets_replace(out, secrets, text)) nc_buf_add(out, text);
}

int64_t nc_secrets_mask(const nc_secrets *secrets, char *bytes, size_t len) {
    finding f = {{bytes, len}};
    int64_t count = 0;
    find(&f, secrets, MOST_LAYERS);
    for (size_t i = 0; f.hidden && i < len; i++) {
        count += f.hidden[i] && (i == 0 || !f.hidden[i - 1]);
        if (f.hidden[i]) bytes[i] = '*';
    }
    nc_free(NULL, f.hidden);
    return f.has_failed ? -1 : count;
}
