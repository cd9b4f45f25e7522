/* Encodings of a whole value (hex, base64) are searched for as they are. Escapes, which a writer applies to whichever
 * characters it likes, are undone in the text instead, up to two layers deep. */
#include "gate/secrets.h"

#include <stdatomic.h>

#include "base/base64.h"
#include "base/error.h"
#include "base/json.h"
#include "base/utf8.h"

enum { SHORTEST = 4, LONGEST = 1 << 16, SHORTEST_LINE = 16, MOST_LAYERS = 2 };

struct nc_secrets {
    atomic_size_t references;
    nc_secrets *rest;
    nc_arena arena;
    nacre_str *needles;
    size_t count, capacity;
    bool has_failed;
};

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

nacre_status nc_secrets_add(nc_secrets **secrets, nacre_str value, nacre_error *err) {
    if (value.len < SHORTEST || value.len > LONGEST)
        return nc_fail(err, NACRE_ECONFIG, "a secret must have from %d to %d bytes", SHORTEST, LONGEST);
    nc_secrets *set = nc_alloc(NULL, sizeof *set);
    if (!set) return nc_out_of_memory(err);
    atomic_init(&set->references, 1);
    add_forms(set, value);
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

static size_t read_backslash(unit *out, nacre_str text) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = text.len > 1 ? memchr(letters, text.ptr[1], sizeof letters - 1) : NULL;
    if (letter) {
        *out = (unit){{meanings[letter - letters]}, 1};
        return 2;
    }
    int32_t point = nc_str_starts(text, NC_LIT("\\u")) ? read_hex(text, 2, 4) : -1;
    if (point < 0) return 0;
    int32_t low = nc_str_starts(nc_str_from(text, 6), NC_LIT("\\u")) ? read_hex(text, 8, 4) : -1;
    bool is_pair = point >> 10 == 0x36 && low >= 0 && low >> 10 == 0x37;
    if (is_pair) point = 0x10000 + ((point & 0x3FF) << 10) + (low & 0x3FF);
    out->len = nc_utf8_encode(out->bytes, (uint32_t)point);
    return is_pair ? 12 : 6;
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
    {'%', read_percent}, {'\\', read_backslash}, {'\n', read_line_end}, {'\r', read_line_end}};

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

static void find(finding *f, const nc_secrets *secrets, int layers);

static void find_beneath(finding *f, const nc_secrets *secrets, const escape *kind, int layers) {
    char *plain = nc_realloc(NULL, NULL, f->text.len);
    finding inner = {{plain, 0}, .has_failed = !plain};
    unit next;
    for (size_t at = 0; plain && at < f->text.len; inner.text.len += next.len) {
        at += read_unit(&next, kind, nc_str_from(f->text, at));
        for (size_t i = 0; i < next.len; i++) plain[inner.text.len + i] = next.bytes[i];
    }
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
    for (const nc_secrets *set = secrets; set; set = set->rest)
        for (size_t i = 0; i < set->count; i++) find_needle(f, set->needles[i]);
    for (size_t i = 0; layers && i < NC_COUNT(escapes); i++)
        if (nc_str_has(f->text, escapes[i].opener)) find_beneath(f, secrets, &escapes[i], layers);
}

/* Appends nothing, and returns false, if the text has no secret. */
static bool replace(nc_buf *out, const nc_secrets *secrets, nacre_str text) {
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
    if (!replace(out, secrets, text)) nc_buf_add(out, text);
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

/* ---- JSON ---- */

static bool replace_in_bytes(nc_buf *out, const nc_secrets *secrets, nacre_str base64) {
    nc_buf bytes = nc_buf_make(NULL, SIZE_MAX), clean = bytes;
    nc_base64_decode(&bytes, base64);
    bool has_changed = replace(&clean, secrets, nc_buf_str(&bytes));
    nc_base64_encode(out, nc_buf_str(&clean));
    if (bytes.status != NACRE_OK || clean.status != NACRE_OK) out->status = NACRE_ENOMEM;
    nc_buf_dispose(&bytes);
    nc_buf_dispose(&clean);
    return has_changed;
}

/* A number that is a secret becomes a string. Returns whether the token is the key of bytes. */
static bool scrub_token(nc_buf *out, const nc_secrets *secrets, nacre_str token, bool is_bytes) {
    nc_arena arena = nc_arena_make(NULL);
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    nc_json value = {.text = token.ptr[0] == '"' ? (nacre_str){token.ptr + 1, token.len - 2} : token};
    if (nc_str_has(token, '\\')) clean.status = nc_json_parse(&value, &(nc_json_reader){.arena = &arena}, token);
    bool has_changed = is_bytes && nc_base64_is_canonical(value.text) && replace_in_bytes(&clean, secrets, value.text);
    if (has_changed || replace(&clean, secrets, value.text))
        nc_json_write_string(out, nc_buf_str(&clean));
    else
        nc_buf_add(out, token);
    if (clean.status != NACRE_OK) out->status = NACRE_ENOMEM;
    bool names_bytes = nc_str_is(value.text, "$bytes");
    nc_buf_dispose(&clean);
    nc_arena_dispose(&arena);
    return names_bytes;
}

static bool starts_token(char byte) { return byte == '"' || byte == '-' || (byte >= '0' && byte <= '9'); }

static size_t token_length(nacre_str json) {
    size_t len = 1;
    if (json.ptr[0] != '"') {
        while (len < json.len && strchr("0123456789+-.eE", json.ptr[len])) len++;
        return len;
    }
    while (json.ptr[len] != '"') len += json.ptr[len] == '\\' ? 2 : 1;
    return len + 1;
}

void nc_secrets_scrub_json(nc_buf *out, const nc_secrets *secrets, nacre_str json) {
    for (bool is_bytes = false; secrets && json.len && out->status == NACRE_OK;) {
        nacre_str piece = {json.ptr, 0};
        while (piece.len < json.len && !starts_token(json.ptr[piece.len])) piece.len++;
        nc_buf_add(out, piece);
        if ((json = nc_str_from(json, piece.len)).len == 0) break;
        piece = (nacre_str){json.ptr, token_length(json)};
        is_bytes = scrub_token(out, secrets, piece, is_bytes);
        json = nc_str_from(json, piece.len);
    }
    nc_buf_add(out, json);
}
