/* A finished run. Nothing becomes a Python object until it is asked for. */
#include "native.h"

typedef struct {
    PyObject base;
    nacre_result *result;
} result_object;

PyObject *np_result_new(nacre_result *result) {
    result_object *self = (result_object *)PyType_GenericAlloc(np_result_type, 0);
    if (self)
        self->result = result;
    else
        nacre_result_free(result);
    return (PyObject *)self;
}

static void result_dealloc(PyObject *self) {
    nacre_result_free(((result_object *)self)->result);
    np_free_object(self);
}

static PyObject *error_of(const nacre_result *result) {
    const nacre_failure *error = nacre_result_error(result);
    if (!error) return Py_NewRef(Py_None);
    return Py_BuildValue("NNI", np_text(error->kind), np_text(error->message), error->line);
}

static PyObject *calls_of(const nacre_result *result) {
    PyObject *list = PyList_New((Py_ssize_t)nacre_result_call_count(result));
    const nacre_call_record *call;
    for (size_t i = 0; list && (call = nacre_result_call(result, i)) != NULL; i++) {
        PyObject *item = Py_BuildValue("Ni", np_text(call->tool), (int)call->outcome);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *usage_of(const nacre_result *result) {
    const nacre_usage *usage = nacre_result_usage(result);
    return Py_BuildValue("ddKK", usage->cpu_ms, usage->wall_ms, (unsigned long long)usage->memory_bytes,
                         (unsigned long long)usage->steps);
}

static PyObject *text_of(const nacre_result *result) {
    nacre_bytes text;
    nacre_error err;
    return np_take(nacre_result_text(&text, result, &err), &text, np_text, &err);
}

#define FIELDS(X)                                                     \
    X(status, PyLong_FromLong(nacre_result_status(result)))           \
    X(exit_code, PyLong_FromLong(nacre_result_exit_code(result)))     \
    X(out, np_bytes(nacre_result_stdout(result)))                     \
    X(err, np_bytes(nacre_result_stderr(result)))                     \
    X(json, np_bytes(nacre_result_value(result)))                     \
    X(has_value, PyBool_FromLong(nacre_result_value(result).len > 0)) \
    X(truncated, PyBool_FromLong(nacre_result_truncated(result)))     \
    X(state_lost, PyBool_FromLong(nacre_result_state_lost(result)))   \
    X(error, error_of(result))                                        \
    X(calls, calls_of(result))                                        \
    X(pending, np_bytes(nacre_result_pending(result)))                \
    X(usage, usage_of(result))                                        \
    X(text, text_of(result))

#define GETTER(name, expression)                                           \
    static PyObject *get_##name(PyObject *self, void *Py_UNUSED(unused)) { \
        const nacre_result *result = ((result_object *)self)->result;      \
        return (expression);                                               \
    }
#define ROW(name, expression) {#name, get_##name},

FIELDS(GETTER)
static PyGetSetDef getters[] = {FIELDS(ROW){0}};
static PyType_Slot slots[] = {{Py_tp_dealloc, result_dealloc}, {Py_tp_getset, getters}, {0}};
PyType_Spec np_result_spec = {"nacre._native.Done", sizeof(result_object), 0, NP_TYPE_FLAGS, slots};
