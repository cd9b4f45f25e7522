/* From words to a tool's JSON arguments. The schema decides each word's type, so "007" can stay a string. */
#include <ctype.h>

#include "base/utf8.h"
#include "tool/tool.h"

enum { BOOLEAN = 1U << NC_JSON_TRUE | 1U << NC_JSON_FALSE, STRING = 1U << NC_JSON_STRING, LIST = 1U << NC_JSON_ARRAY };

/* An argument has words, or else arguments inside it. */
typedef struct argument {
    const char *key;
    nc_shape shape;
    NC_LIST(const char *) words;
    NC_LIST(struct argument *) inner;
} argument;

/* Returns the schema's spelling of a key: --max-rows stands for max_rows. NULL if it has none. */
static char *known_key(nc_shape shape, const char *name, size_t len) {
    char *key = nc_duplicate(name, len);
    if (nc_shape_property(shape, nacre_cstr(key)).at) return key;
    for (char *at = key; (at = strchr(at, '-'));) *at = '_';
    return nc_shape_property(shape, nacre_cstr(key)).at ? key : NULL;
}

static argument *inner_argument(argument *outer, const char *name, size_t len) {
    char *known = known_key(outer->shape, name, len), *key = known ? known : nc_duplicate(name, len);
    for (size_t i = 0; i < outer->inner.count; i++)
        if (nc_equal(outer->inner.items[i]->key, key)) return outer->inner.items[i];
    argument *made = nc_allocate(1, sizeof *made);
    made->key = key;
    made->shape = known ? nc_shape_property(outer->shape, nacre_cstr(key)) : nc_shape_other_property(outer->shape);
    NC_APPEND(outer->inner, made);
    return made;
}

/* --address.city reaches inside, unless the schema has a key with that dot in it. */
static argument *argument_at(argument *outer, const char *path) {
    for (int depth = 0; depth < NC_JSON_MAX_DEPTH; depth++) {
        size_t len = known_key(outer->shape, path, strlen(path)) ? strlen(path) : strcspn(path, ".");
        outer = inner_argument(outer, path, len);
        if (!path[len]) return outer;
        path += len + 1;
    }
    nc_die("an option's name has too many dots");
}

/* Respells the numbers that commands print and JSON does not allow: 07, +5 and .5. */
static const char *as_json_number(const char *word) {
    const char *digits = word + (*word == '-' || *word == '+');
    while (digits[0] == '0' && isdigit((unsigned char)digits[1])) digits++;
    return nc_format("%s%s%s", *word == '-' ? "-" : "", *digits == '.' ? "0" : "", digits);
}

static void write_text(nc_buf *out, const char *text) {
    if (!nc_utf8_valid(nacre_cstr(text))) nc_die("an argument is not UTF-8; pass binary data through base64");
    nc_json_write_string(out, nacre_cstr(text));
}

/* A word that fits none of the types goes as a string, and the gate says what is wrong with it. */
static void write_word(nc_buf *out, unsigned types, const char *word) {
    if (types & STRING && types != NC_ANY_TYPE) types &= ~(1U << NC_JSON_NULL);
    const nc_json *value = nc_tool_parse(nacre_cstr(word), NULL);
    if (!value && !(types & STRING)) value = nc_tool_parse(nacre_cstr(as_json_number(word)), NULL);
    if (value && value->type != NC_JSON_STRING && types & 1U << value->type)
        nc_json_write(out, value, NULL);
    else
        write_text(out, word);
}

static bool is_one_value(const argument *arg, unsigned types) {
    if (arg->words.count != 1) return false;
    if (types & ~(LIST | 1U << NC_JSON_NULL)) return true;
    const nc_json *value = nc_tool_parse(nacre_cstr(arg->words.items[0]), NULL);
    return value && types & 1U << value->type;
}

static void write_words(nc_buf *out, const argument *arg) {
    unsigned types = nc_shape_types(arg->shape);
    if (is_one_value(arg, types) || !(types & LIST)) {
        if (arg->words.count > 1) nc_die("--%s is given %zu times, but is not a list", arg->key, arg->words.count);
        write_word(out, types, arg->words.items[0]);
        return;
    }
    for (size_t i = 0; i < arg->words.count; i++) {
        nc_buf_addc(out, i ? ',' : '[');
        write_word(out, nc_shape_types(nc_shape_item(arg->shape, i)), arg->words.items[i]);
    }
    nc_buf_addc(out, ']');
}

/* `given` has further members, from --json. */
static void write_argument(nc_buf *out, const argument *arg, const nc_json *given) {
    if (arg->words.count) {
        if (arg->inner.count) nc_die("--%s is given both whole and in parts", arg->key);
        write_words(out, arg);
        return;
    }
    if (given)
        nc_json_write(out, given, NULL), nc_buf_truncate(out, out->len - 1);
    else
        nc_buf_addc(out, '{');
    for (size_t i = 0; i < arg->inner.count; i++) {
        const argument *inner = arg->inner.items[i];
        if (nc_json_get(given, inner->key)) nc_die("--%s is also in the JSON arguments", inner->key);
        if (i || (given && given->object.count)) nc_buf_addc(out, ',');
        write_text(out, inner->key);
        nc_buf_addc(out, ':');
        write_argument(out, inner, NULL);
    }
    nc_buf_addc(out, '}');
}

static const nc_json *read_object(const char *word) {
    nacre_str text = nacre_cstr(word);
    if (nc_equal(word, "-")) {
        nc_reader in;
        nc_reader_init(&in, STDIN_FILENO);
        nc_span all = nc_read_rest(&in);
        text = (nacre_str){all.ptr, all.len};
    }
    const char *problem;
    const nc_json *object = nc_tool_parse(text, &problem);
    if (!object) nc_die("the arguments are not JSON: %s", problem);
    if (object->type != NC_JSON_OBJECT)
        nc_die("the arguments must be an object, not %s", nc_json_type_name(object->type));
    return object;
}

static bool is_option(const char *word) { return nc_starts_with(word, "--") && word[2]; }

/* Returns the value of an option that has no "=". */
static const char *take_value(const argument *arg, char ***rest) {
    const char *next = **rest;
    unsigned types = nc_shape_types(arg->shape);
    if (types & BOOLEAN && (!next || is_option(next))) return "true";
    if (!next || is_option(next))
        nc_die("--%s needs a value; write --%s=VALUE if it begins with --", arg->key, arg->key);
    return *(*rest)++;
}

static bool is_negated_flag(nc_shape schema, const char *name) {
    if (!nc_starts_with(name, "no-") || known_key(schema, name, strlen(name))) return false;
    const char *key = known_key(schema, name + 3, strlen(name + 3));
    return key && nc_shape_types(nc_shape_property(schema, nacre_cstr(key))) & BOOLEAN;
}

nacre_str nc_tool_arguments(nc_shape schema, char **words) {
    argument top = {.shape = schema};
    const nc_json *given = NULL;
    for (char *word; (word = *words++);) {
        const char *json = NULL;
        if (is_option(word)) {
            char *name = word + 2, *equals = strchr(name, '=');
            if (equals) *equals = 0;
            if (nc_equal(name, "json") && !known_key(schema, name, strlen(name))) {
                if (!(json = equals ? equals + 1 : *words++)) nc_die_usage("--json needs a JSON object, or -");
            } else {
                bool is_negated = !equals && is_negated_flag(schema, name);
                argument *arg = argument_at(&top, is_negated ? name + 3 : name);
                const char *value = is_negated ? "false" : equals ? equals + 1 : take_value(arg, &words);
                NC_APPEND(arg->words, value);
                continue;
            }
        } else if (word[strspn(word, " \t\r\n")] != '{' && !nc_equal(word, "-")) {
            nc_die_usage("%s has no name; write --NAME VALUE", nc_quote_value(word));
        }
        if (given) nc_die("the JSON arguments are given twice");
        given = read_object(json ? json : word);
    }
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    write_argument(&out, &top, given);
    if (out.status != NACRE_OK) nc_die("memory exhausted");
    return nc_buf_str(&out);
}
