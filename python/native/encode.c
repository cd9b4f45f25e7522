/* Python values as JSON. Types that JSON lacks go through nacre._values.simplify(), which may run any code, so every
 * item is held while it is written. */
#include "native.h"

#include <math.h>

#include "base/json.h"

/* Shared references can make a small value endless in all but name. */
#define LONGEST_JSON ((size_t)1 << 30)

static bool add_value(nc_buf *out, PyObject *value, int depth);

static bool refuse(const char *problem) {
    PyErr_SetString(PyExc_ValueError, problem);
    return false;
}

static PyObject *simplify(PyObject *value) {
    static PyObject *helpers;
    if (!helpers) helpers = PyImport_ImportModule("nacre._values");
    return helpers ? PyObject_CallMethod(helpers, "simplify", "(O)", value) : NULL;
}

static bool add_string(nc_buf *out, PyObject *string) {
    nacre_str text;
    if (np_borrow(string, &text)) {
        nc_json_write_string(out, text);
        return true;
    }
    return PyErr_ExceptionMatches(PyExc_UnicodeEncodeError) && refuse("a string holds half of a surrogate pair");
}

static bool add_big_integer(nc_buf *out, PyObject *value) {
    PyObject *digits = PyNumber_ToBase(value, 10);
    nacre_str text;
    bool ok = digits && np_borrow(digits, &text);
    if (ok) nc_buf_add(out, text);
    Py_XDECREF(digits);
    return ok;
}

static bool add_integer(nc_buf *out, PyObject *value) {
    int overflow;
    long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow) return add_big_integer(out, value);
    char digits[24], *end = digits + sizeof digits, *at = end;
    unsigned long long rest = number < 0 ? -(unsigned long long)number : (unsigned long long)number;
    do *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0) *--at = '-';
    nc_buf_add(out, (nacre_str){at, (size_t)(end - at)});
    return true;
}

static bool add_float(nc_buf *out, double number) {
    if (!isfinite(number)) return refuse("NaN and infinity are not JSON numbers");
    char *text = PyOS_double_to_string(number, 'r', 0, Py_DTSF_ADD_DOT_0, NULL);
    if (!text) return false;
    nc_buf_adds(out, text);
    PyMem_Free(text);
    return true;
}

static void add_bytes(nc_buf *out, const unsigned char *bytes, size_t size) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    nc_buf_adds(out, "{\"$bytes\":\"");
    char *to = nc_buf_extend(out, (size + 2) / 3 * 4);
    for (size_t at = 0; to && at < size; at += 3) {
        size_t count = NC_MIN(size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++) bits = bits << 8 | (i < count ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++) *to++ = i <= count ? alphabet[bits >> (18 - 6 * i) & 63] : '=';
    }
    nc_buf_adds(out, "\"}");
}

/* Takes over `value`, which may be NULL after a failure. */
static bool add_owned(nc_buf *out, PyObject *value, int depth) {
    bool ok = value && add_value(out, value, depth);
    Py_XDECREF(value);
    return ok;
}

static bool add_array(nc_buf *out, PyObject *items, int depth) {
    bool is_list = PyList_Check(items);
    nc_buf_addc(out, '[');
    for (Py_ssize_t i = 0; i < Py_SIZE(items); i++) {
        if (i) nc_buf_addc(out, ',');
        if (!add_owned(out, Py_XNewRef(is_list ? PyList_GetItem(items, i) : PyTuple_GetItem(items, i)), depth))
            return false;
    }
    nc_buf_addc(out, ']');
    return true;
}

static bool has_string_keys(PyObject *dict) {
    PyObject *key;
    for (Py_ssize_t at = 0; PyDict_Next(dict, &at, &key, NULL);)
        if (!PyUnicode_Check(key)) return false;
    return true;
}

static bool add_object(nc_buf *out, PyObject *dict, int depth) {
    PyObject *key, *value;
    nc_buf_addc(out, '{');
    for (Py_ssize_t at = 0, count = 0; PyDict_Next(dict, &at, &key, &value); count++) {
        if (count) nc_buf_addc(out, ',');
        if (!add_string(out, key)) return false;
        nc_buf_addc(out, ':');
        if (!add_owned(out, Py_NewRef(value), depth)) return false;
    }
    nc_buf_addc(out, '}');
    return true;
}

static bool add_word(nc_buf *out, const char *word) {
    nc_buf_adds(out, word);
    return true;
}

static bool check_room(const nc_buf *out) {
    if (out->status == NACRE_ELIMIT) return refuse("it is over 1 GiB as JSON");
    if (out->status != NACRE_OK) PyErr_NoMemory();
    return out->status == NACRE_OK;
}

static bool add_value(nc_buf *out, PyObject *value, int depth) {
    if (!check_room(out)) return false;
    if (value == Py_None) return add_word(out, "null");
    if (PyBool_Check(value)) return add_word(out, value == Py_True ? "true" : "false");
    if (PyUnicode_Check(value)) return add_string(out, value);
    if (PyLong_Check(value)) return add_integer(out, value);
    if (++depth > NC_JSON_MAX_DEPTH) return refuse("it contains itself, or is nested over 256 deep");
    if (PyDict_CheckExact(value) && has_string_keys(value)) return add_object(out, value, depth);
    if (PyList_Check(value) || PyTuple_Check(value)) return add_array(out, value, depth);
    if (PyFloat_Check(value)) return add_float(out, PyFloat_AsDouble(value));
    if (!PyBytes_Check(value)) return add_owned(out, simplify(value), depth);
    add_bytes(out, (const unsigned char *)PyBytes_AsString(value), (size_t)Py_SIZE(value));
    return true;
}

bool np_encode(nc_buf *out, PyObject *value) {
    *out = nc_buf_make(NULL, LONGEST_JSON);
    return add_value(out, value, 0) && check_room(out);
}
