/* JSON as Python values. The parser has bounded the depth, and checked the UTF-8 and the numbers' syntax. */
#include "native.h"

#include "base/json.h"

enum { DIGITS_IN_A_WORD = 18, KEY_CACHE_SIZE = 32 };

/* The rows of a table repeat their keys, which then share one string and its hash. */
typedef struct {
    nacre_str text;
    PyObject *string;
} cached_key;

static PyObject *read_value(cached_key *keys, const nc_json *json);

static PyObject *read_long_number(nacre_str text, bool is_integer) {
    PyObject *digits = np_bytes(text);
    if (!digits) return NULL;
    PyObject *number = is_integer ? PyLong_FromString(PyBytes_AsString(digits), NULL, 10) : PyFloat_FromString(digits);
    Py_DECREF(digits);
    return number;
}

static PyObject *read_number(nacre_str text) {
    bool is_negative = text.ptr[0] == '-';
    unsigned long long magnitude = 0;
    size_t at = is_negative;
    for (; at < text.len && text.ptr[at] >= '0' && text.ptr[at] <= '9'; at++)
        magnitude = magnitude * 10 + (unsigned)(text.ptr[at] - '0');
    if (at < text.len || text.len > DIGITS_IN_A_WORD) return read_long_number(text, at == text.len);
    return PyLong_FromLongLong(is_negative ? -(long long)magnitude : (long long)magnitude);
}

static int base64_digit(char letter) {
    if (letter >= 'A' && letter <= 'Z') return letter - 'A';
    if (letter >= 'a' && letter <= 'z') return letter - 'a' + 26;
    if (letter >= '0' && letter <= '9') return letter - '0' + 52;
    return letter == '+' ? 62 : letter == '/' ? 63 : -1;
}

/* Gives the digits, without their padding, if the object stands for bytes. */
static bool find_base64(nacre_str *digits, const nc_json *object) {
    const nc_json *member = object->object.count == 1 ? nc_json_find(object, NC_LIT("$bytes")) : NULL;
    if (!member || member->type != NC_JSON_STRING || member->text.len % 4) return false;
    *digits = member->text;
    for (int i = 0; i < 2 && digits->len && digits->ptr[digits->len - 1] == '='; i++) digits->len--;
    for (size_t i = 0; i < digits->len; i++)
        if (base64_digit(digits->ptr[i]) < 0) return false;
    return true;
}

static PyObject *read_bytes(nacre_str digits) {
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(digits.len * 3 / 4));
    if (!bytes) return NULL;
    char *to = PyBytes_AsString(bytes);
    uint32_t bits = 0;
    for (size_t i = 0; i < digits.len; i++) {
        bits = bits << 6 | (uint32_t)base64_digit(digits.ptr[i]);
        if (i % 4) *to++ = (char)(bits >> (6 - 2 * (i % 4)));
    }
    return bytes;
}

static PyObject *read_array(cached_key *keys, const nc_json *json) {
    PyObject *list = PyList_New(json->array.count);
    for (uint32_t i = 0; list && i < json->array.count; i++) {
        PyObject *item = read_value(keys, &json->array.items[i]);
        if (!item || PyList_SetItem(list, i, item) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *read_key(cached_key *keys, nacre_str text) {
    size_t hash = text.len ? text.len + 7 * (size_t)text.ptr[0] + 3 * (size_t)text.ptr[text.len - 1] : 0;
    cached_key *key = &keys[hash % KEY_CACHE_SIZE];
    if (!key->string || !nc_str_eq(key->text, text)) {
        Py_XDECREF(key->string);
        *key = (cached_key){text, np_text(text)};
    }
    return Py_XNewRef(key->string);
}

static PyObject *read_object(cached_key *keys, const nc_json *json) {
    nacre_str digits;
    if (find_base64(&digits, json)) return read_bytes(digits);
    PyObject *dict = PyDict_New();
    for (uint32_t i = 0; dict && i < json->object.count; i++) {
        const nc_json_member *member = &json->object.members[i];
        PyObject *key = read_key(keys, member->key), *value = key ? read_value(keys, &member->value) : NULL;
        if (!value || PyDict_SetItem(dict, key, value) < 0) Py_CLEAR(dict);
        Py_XDECREF(key);
        Py_XDECREF(value);
    }
    return dict;
}

static PyObject *read_value(cached_key *keys, const nc_json *json) {
    switch (json->type) {
    case NC_JSON_NULL: break;
    case NC_JSON_FALSE: return Py_NewRef(Py_False);
    case NC_JSON_TRUE: return Py_NewRef(Py_True);
    case NC_JSON_NUMBER: return read_number(json->text);
    case NC_JSON_STRING: return np_text(json->text);
    case NC_JSON_ARRAY: return read_array(keys, json);
    case NC_JSON_OBJECT: return read_object(keys, json);
    }
    return Py_NewRef(Py_None);
}

static PyObject *decode(nacre_str text, bool relaxed) {
    nc_arena arena = nc_arena_make(NULL);
    nc_json_reader reader = {.arena = &arena, .relaxed = relaxed};
    cached_key keys[KEY_CACHE_SIZE] = {0};
    nc_json root;
    PyObject *value = NULL;
    nacre_status status = nc_json_parse(&root, &reader, text);
    if (status == NACRE_OK)
        value = read_value(keys, &root);
    else if (status == NACRE_EINVAL)
        PyErr_Format(PyExc_ValueError, "%s, at byte %zu", reader.problem, reader.problem_offset);
    else
        PyErr_NoMemory();
    for (size_t i = 0; i < KEY_CACHE_SIZE; i++) Py_XDECREF(keys[i].string);
    nc_arena_dispose(&arena);
    return value;
}

PyObject *np_decode(nacre_str json) { return decode(json, false); }
PyObject *np_decode_relaxed(nacre_str json) { return decode(json, true); }
