/* A tool call. It is answered exactly once: later answers are dropped, and a call that is dropped fails. */
#include "native.h"

#include <structmember.h>

/* Past this size, the library's check of an answer is worth releasing the GIL for. */
enum { LARGE_ANSWER = 1 << 16 };

typedef struct {
    PyObject base;
    nacre_call *call; /* NULL once answered; under the GIL */
    PyObject *tool;
    unsigned long long id;
    unsigned made_at;
    char has_followers, was_cancelled;
} call_object;

/* Loops call one tool, whose name then keeps its hash. */
static PyObject *name_of(nacre_str tool) {
    static PyObject *latest;
    nacre_str text;
    if (latest && np_borrow(latest, &text) && nc_str_eq(text, tool)) return Py_NewRef(latest);
    Py_XDECREF(latest);
    latest = np_text(tool);
    return Py_XNewRef(latest);
}

PyObject *np_call_new(nacre_call *call, bool has_followers) {
    call_object *self = (call_object *)PyType_GenericAlloc(np_call_type, 0);
    if (!self) {
        nacre_call_fail(call, NC_LIT("the host is out of memory"));
        return NULL;
    }
    self->call = call;
    self->id = nacre_call_id(call);
    self->made_at = np_forks;
    self->has_followers = has_followers;
    self->tool = name_of(nacre_call_tool(call));
    if (self->tool) return &self->base;
    Py_DECREF(&self->base);
    return NULL;
}

/* After a fork nobody waits for the answer, and the lock that it needs may be held for good. */
static nacre_call *take(PyObject *object) {
    call_object *self = (call_object *)object;
    nacre_call *call = self->call;
    if (call) self->was_cancelled = nacre_call_cancelled(call);
    self->call = NULL;
    return self->made_at == np_forks ? call : NULL;
}

static void call_dealloc(PyObject *self) {
    nacre_call *call = take(self);
    if (call) nacre_call_fail(call, NC_LIT("the handler was stopped before it answered"));
    Py_XDECREF(((call_object *)self)->tool);
    np_free_object(self);
}

PyObject *np_call_tool(PyObject *self) { return ((call_object *)self)->tool; }
bool np_call_has_followers(PyObject *self) { return ((call_object *)self)->has_followers; }

PyObject *np_call_arguments(PyObject *self) {
    nacre_call *call = ((call_object *)self)->call;
    return call ? np_decode(nacre_call_args(call)) : PyErr_Format(np_error, "the call has been answered");
}

PyObject *np_call_answer(PyObject *self, PyObject *value) {
    nc_buf json;
    bool ok = np_encode(&json, value);
    nacre_call *call = ok ? take(self) : NULL;
    if (call) {
        PyThreadState *thread = json.len > LARGE_ANSWER ? PyEval_SaveThread() : NULL;
        nacre_call_return(call, nc_buf_str(&json));
        if (thread) PyEval_RestoreThread(thread);
    }
    nc_buf_dispose(&json);
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *call_fail(PyObject *self, PyObject *text) {
    nacre_str message;
    if (!np_borrow(text, &message)) return NULL;
    nacre_call *call = take(self);
    if (call) nacre_call_fail(call, message);
    return Py_NewRef(Py_None);
}

static PyObject *get_cancelled(PyObject *object, void *Py_UNUSED(unused)) {
    call_object *self = (call_object *)object;
    return PyBool_FromLong(self->call ? nacre_call_cancelled(self->call) : self->was_cancelled);
}

static PyObject *get_answered(PyObject *self, void *Py_UNUSED(unused)) {
    return PyBool_FromLong(((call_object *)self)->call == NULL);
}

static PyMethodDef methods[] = {{"answer", np_call_answer, METH_O}, {"fail", call_fail, METH_O}, {0}};
static PyMemberDef members[] = {
    {"id", T_ULONGLONG, offsetof(call_object, id), READONLY},
    {"tool", T_OBJECT_EX, offsetof(call_object, tool), READONLY},
    {"has_followers", T_BOOL, offsetof(call_object, has_followers), READONLY},
    {0},
};
static PyGetSetDef getters[] = {{"cancelled", get_cancelled}, {"answered", get_answered}, {0}};
static PyType_Slot slots[] = {
    {Py_tp_dealloc, call_dealloc}, {Py_tp_methods, methods}, {Py_tp_members, members}, {Py_tp_getset, getters}, {0}};
PyType_Spec np_call_spec = {"nacre._native.Call", sizeof(call_object), 0, NP_TYPE_FLAGS, slots};
