#include "base/json.h"

#include "base/sort.h"
#include "base/utf8.h"

enum { FEW_MEMBERS = 8, STEPS_PER_VALUE = 8, SCAN_PIECE = 1 << 14 };

typedef struct {
    nc_json_reader *reader;
    const char *start, *at, *end;
    nc_buf open; /* the items and members of the containers being read */
    nacre_status status;
} parser;

static bool fail(parser *p, nacre_status status) {
    if (p->status == NACRE_OK) p->status = status;
    return false;
}

static bool refuse(parser *p, const char *problem) {
    if (p->status != NACRE_OK) return false;
    p->reader->problem = p->at < p->end ? problem : "the text ends too soon";
    p->reader->problem_offset = (size_t)(p->at - p->start);
    return fail(p, NACRE_EINVAL);
}

static bool spend(parser *p, size_t steps) { return nc_meter_spend(p->reader->meter, steps) || fail(p, NACRE_ELIMIT); }

static char peek(const parser *p) { return p->at < p->end ? *p->at : 0; }

static bool accept(parser *p, char byte) {
    if (peek(p) != byte) return false;
    p->at++;
    return true;
}

static bool accept_word(parser *p, nacre_str word) {
    if (!nc_str_starts((nacre_str){p->at, (size_t)(p->end - p->at)}, word)) return false;
    p->at += word.len;
    return true;
}

static bool skip_comment(parser *p) {
    const char *start = p->at;
    if (accept_word(p, NC_LIT("//"))) {
        while (p->at < p->end && *p->at != '\n') p->at++;
        return true;
    }
    if (!accept_word(p, NC_LIT("/*"))) return false;
    for (; p->at < p->end; p->at++)
        if (accept_word(p, NC_LIT("*/"))) return true;
    p->at = start;
    return refuse(p, "this comment is never closed");
}

static __attribute__((noinline)) void skip_space_and_comments(parser *p) {
    for (;;) {
        char byte = peek(p);
        bool is_space = byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
        if (is_space && spend(p, 1))
            p->at++;
        else if (byte != '/' || !p->reader->relaxed || !skip_comment(p))
            return;
    }
}

static void skip_space(parser *p) {
    if (peek(p) <= ' ' || peek(p) == '/') skip_space_and_comments(p);
}

static bool read_hex(parser *p, uint32_t *unit) {
    *unit = 0;
    for (int i = 0; i < 4; i++, p->at++) {
        char byte = peek(p), letter = (char)(byte | 0x20);
        if (byte >= '0' && byte <= '9')
            *unit = *unit << 4 | (uint32_t)(byte - '0');
        else if (letter >= 'a' && letter <= 'f')
            *unit = *unit << 4 | (uint32_t)(letter - 'a' + 10);
        else
            return refuse(p, "\\u needs four hexadecimal digits");
    }
    return true;
}

/* Reads what follows a backslash. */
static bool read_escape(parser *p, uint32_t *code_point) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, peek(p), sizeof letters - 1);
    if (letter) {
        *code_point = (uint32_t)meanings[letter - letters];
        p->at++;
        return true;
    }
    if (!accept(p, 'u')) return refuse(p, "unknown escape; write a backslash as \\\\");
    if (!read_hex(p, code_point)) return false;
    if (*code_point < 0xD800 || *code_point > 0xDFFF) return true;
    uint32_t low = 0;
    if (*code_point > 0xDBFF || !accept_word(p, NC_LIT("\\u")) || !read_hex(p, &low) || low < 0xDC00 || low > 0xDFFF)
        return refuse(p, "half of a surrogate pair is not a character");
    *code_point = 0x10000 + ((*code_point - 0xD800) << 10) + (low - 0xDC00);
    return true;
}

static void skip_plain_text(parser *p) {
    const char *at = p->at, *end = at + NC_MIN(p->end - at, SCAN_PIECE);
    while (at < end && (signed char)*at >= ' ' && *at != '"' && *at != '\\') at++;
    p->at = at;
}

/* Moves to the closing quote. */
static bool scan_string(parser *p, bool *has_escapes) {
    for (;;) {
        const char *from = p->at;
        skip_plain_text(p);
        if (!spend(p, 1 + (size_t)(p->at - from) / 8)) return false;
        if (peek(p) == '"') return true;
        uint32_t code_point;
        if (accept(p, '\\')) {
            *has_escapes = true;
            if (!read_escape(p, &code_point)) return false;
            continue;
        }
        size_t len = nc_utf8_decode(&code_point, (nacre_str){p->at, (size_t)(p->end - p->at)});
        if (len == 0) return refuse(p, "the text is not UTF-8");
        if (code_point < ' ')
            return refuse(p, "a string has a line break or control character; close it, or escape that");
        p->at += len;
    }
}

/* Replaces `text`, which was scanned, with what it means. That is never longer. */
static bool unescape(parser *p, nacre_str *text) {
    char *copy = nc_arena_take(p->reader->arena, text->len), *out = copy;
    if (!copy) return fail(p, NACRE_ENOMEM);
    for (p->at = text->ptr; p->at < text->ptr + text->len;) {
        uint32_t code_point;
        if (!spend(p, 1)) return false;
        if (!accept(p, '\\'))
            *out++ = *p->at++;
        else if (read_escape(p, &code_point))
            out += nc_utf8_encode(out, code_point);
    }
    *text = (nacre_str){copy, (size_t)(out - copy)};
    return true;
}

/* Reads what follows an opening quote. */
static bool read_string(parser *p, nacre_str *text) {
    const char *from = p->at;
    bool has_escapes = false;
    if (!scan_string(p, &has_escapes)) return false;
    *text = (nacre_str){from, (size_t)(p->at - from)};
    if (has_escapes && p->reader->arena && !unescape(p, text)) return false;
    p->at++;
    return true;
}

static bool read_digits(parser *p) {
    const char *from = p->at;
    while (peek(p) >= '0' && peek(p) <= '9' && spend(p, 1)) p->at++;
    return p->at > from;
}

static bool read_number(parser *p, nacre_str *text) {
    const char *from = p->at;
    accept(p, '-');
    if (!accept(p, '0') && !read_digits(p))
        return refuse(p, peek(p) == '\'' ? "strings need double quotes" : "expected a value");
    if (accept(p, '.') && !read_digits(p)) return refuse(p, "expected a digit");
    if (accept(p, 'e') || accept(p, 'E')) {
        if (!accept(p, '+')) accept(p, '-');
        if (!read_digits(p)) return refuse(p, "expected a digit");
    }
    *text = (nacre_str){from, (size_t)(p->at - from)};
    return true;
}

typedef struct {
    const nc_json_member *members;
    nc_meter *meter;
} key_sort;

static int order_keys(uint32_t a, uint32_t b, void *context) {
    const key_sort *sort = context;
    nacre_str key = sort->members[a].key;
    return nc_meter_spend_bytes(sort->meter, key.len) ? nc_str_cmp(key, sort->members[b].key) : 0;
}

static bool check_distinct(parser *p, const nc_json_member *a, const nc_json_member *b) {
    if (!nc_str_eq(a->key, b->key)) return true;
    p->at = p->start + NC_MAX(a->offset, b->offset);
    return refuse(p, "this key appears twice");
}

static bool check_keys(parser *p, const nc_json *object) {
    nc_json_member *members = object->object.members;
    uint32_t count = object->object.count;
    if (!object->object.indexed) {
        for (uint32_t i = 1; i < count; i++)
            for (uint32_t j = 0; j < i; j++)
                if (!check_distinct(p, &members[i], &members[j])) return false;
        return true;
    }
    uint32_t *index = (uint32_t *)(members + count);
    for (uint32_t i = 0; i < count; i++) index[i] = i;
    key_sort sort = {members, p->reader->meter};
    if (!nc_sort(index, count, order_keys, &sort, sort.meter)) return fail(p, NACRE_ELIMIT);
    for (uint32_t i = 1; i < count; i++)
        if (!spend(p, STEPS_PER_VALUE) || !check_distinct(p, &members[index[i - 1]], &members[index[i]])) return false;
    return true;
}

/* Moves what was pushed since `base` into the tree. */
static bool close_container(parser *p, nc_json *out, size_t base) {
    if (!p->reader->arena) return true;
    size_t bytes = p->open.len - base;
    uint32_t count = (uint32_t)(bytes / (out->type == NC_JSON_ARRAY ? sizeof(nc_json) : sizeof(nc_json_member)));
    bool indexed = out->type == NC_JSON_OBJECT && count > FEW_MEMBERS;
    void *content = nc_arena_take(p->reader->arena, bytes + (indexed ? count * sizeof(uint32_t) : 0));
    if (!content) return fail(p, NACRE_ENOMEM);
    if (!nc_meter_copy(p->reader->meter, content, nc_buf_str(&p->open).ptr + base, bytes)) return fail(p, NACRE_ELIMIT);
    nc_buf_truncate(&p->open, base);
    if (out->type == NC_JSON_ARRAY) {
        out->array.items = content;
        out->array.count = count;
        return true;
    }
    out->object.members = content;
    out->object.count = count;
    out->object.indexed = indexed;
    return check_keys(p, out);
}

static bool read_value(parser *p, nc_json *out, int depth);

static bool read_entry(parser *p, bool has_key, int depth) {
    nc_json_member member = {.offset = (uint32_t)(p->at - p->start)};
    if (has_key) {
        if (!accept(p, '"')) return refuse(p, "expected a key in double quotes");
        if (!read_string(p, &member.key)) return false;
        skip_space(p);
        if (!accept(p, ':')) return refuse(p, "expected a colon after the key");
    }
    if (!read_value(p, &member.value, depth)) return false;
    if (!p->reader->arena) return true;
    nc_buf_add(&p->open, has_key ? (nacre_str){(const char *)&member, sizeof member}
                                 : (nacre_str){(const char *)&member.value, sizeof member.value});
    return p->open.status == NACRE_OK || fail(p, NACRE_ENOMEM);
}

static bool read_container(parser *p, nc_json *out, int depth) {
    if (depth >= NC_JSON_MAX_DEPTH) return refuse(p, "values are nested more than 256 deep");
    if (depth >= NC_JSON_MAX_INNER_DEPTH && p->reader->is_inner)
        return refuse(p, "values are nested more than 240 deep");
    bool is_object = *p->at++ == '{';
    char closer = is_object ? '}' : ']';
    size_t base = p->open.len;
    out->type = is_object ? NC_JSON_OBJECT : NC_JSON_ARRAY;
    for (bool may_close = true;; may_close = p->reader->relaxed) {
        skip_space(p);
        if (may_close && accept(p, closer)) break;
        if (!read_entry(p, is_object, depth + 1)) return false;
        skip_space(p);
        if (accept(p, closer)) break;
        if (!accept(p, ',')) return refuse(p, is_object ? "expected a comma or }" : "expected a comma or ]");
    }
    return close_container(p, out, base);
}

static bool read_value(parser *p, nc_json *out, int depth) {
    skip_space(p);
    if (!spend(p, STEPS_PER_VALUE)) return false;
    *out = (nc_json){.offset = (uint32_t)(p->at - p->start)};
    switch (peek(p)) {
    case '{':
    case '[': return read_container(p, out, depth);
    case '"':
        p->at++;
        out->type = NC_JSON_STRING;
        return read_string(p, &out->text);
    case 'n': return accept_word(p, NC_LIT("null")) || refuse(p, "expected a value");
    case 't': out->type = NC_JSON_TRUE; return accept_word(p, NC_LIT("true")) || refuse(p, "expected a value");
    case 'f': out->type = NC_JSON_FALSE; return accept_word(p, NC_LIT("false")) || refuse(p, "expected a value");
    default: out->type = NC_JSON_NUMBER; return read_number(p, &out->text);
    }
}

nacre_status nc_json_parse(nc_json *out, nc_json_reader *reader, nacre_str source) {
    if (source.len == 0) source = NC_LIT("");
    parser p = {reader,
                source.ptr,
                source.ptr,
                source.ptr + source.len,
                nc_buf_make(reader->arena ? reader->arena->heap : NULL, SIZE_MAX),
                NACRE_OK};
    if (reader->relaxed) accept_word(&p, NC_LIT("\xEF\xBB\xBF"));
    if (source.len > UINT32_MAX) {
        refuse(&p, "the text is over 4 GiB");
    } else if (read_value(&p, out, 0)) {
        skip_space(&p);
        if (p.at < p.end) refuse(&p, "there is more text after the value");
    }
    nc_buf_dispose(&p.open);
    return p.status;
}

static const nc_json *find_indexed(const nc_json *object, nacre_str key) {
    const nc_json_member *members = object->object.members;
    const uint32_t *index = (const uint32_t *)(members + object->object.count);
    for (uint32_t low = 0, high = object->object.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        int order = nc_str_cmp(key, members[index[middle]].key);
        if (order == 0) return &members[index[middle]].value;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

const nc_json *nc_json_find(const nc_json *object, nacre_str key) {
    if (!object || object->type != NC_JSON_OBJECT) return NULL;
    if (object->object.indexed) return find_indexed(object, key);
    for (uint32_t i = 0; i < object->object.count; i++)
        if (nc_str_eq(object->object.members[i].key, key)) return &object->object.members[i].value;
    return NULL;
}

const char *nc_json_type_name(nc_json_type type) {
    static const char *const names[] = {"null",     "a boolean", "a boolean", "a number",
                                        "a string", "a list",    "an object"};
    return names[type];
}
