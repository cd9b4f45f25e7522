/* A call that waits for approval. It is answered exactly once: later answers are dropped, and one that is dropped is
 * rejected. */
#include "native.h"

#include <structmember.h>

typedef struct {
    PyObject base;
    nacre_approval *approval; /* NULL once answered, and while the GIL is released for it */
    PyObject *tool, *args, *fingerprint;
    unsigned long long id;
    unsigned made_at;
} approval_object;

PyObject *np_approval_new(nacre_approval *approval) {
    approval_object *self = (approval_object *)PyType_GenericAlloc(np_approval_type, 0);
    if (!self) {
        nacre_approval_answer(approval, NULL, NULL);
        return NULL;
    }
    self->approval = approval;
    self->id = nacre_approval_id(approval);
    self->made_at = np_forks;
    if ((self->tool = np_text(nacre_approval_tool(approval))) != NULL &&
        (self->args = np_bytes(nacre_approval_args(approval))) != NULL &&
        (self->fingerprint = np_text(nacre_approval_fingerprint(approval))) != NULL)
        return &self->base;
    Py_DECREF(&self->base);
    return NULL;
}

/* After a fork nobody waits for the answer, and the lock that it needs may be held for good. */
static nacre_approval *take(PyObject *object) {
    approval_object *self = (approval_object *)object;
    nacre_approval *approval = self->approval;
    self->approval = NULL;
    return self->made_at == np_forks ? approval : NULL;
}

static void approval_dealloc(PyObject *object) {
    approval_object *self = (approval_object *)object;
    nacre_approval *approval = take(object);
    if (approval) nacre_approval_answer(approval, NULL, NULL);
    Py_XDECREF(self->tool);
    Py_XDECREF(self->args);
    Py_XDECREF(self->fingerprint);
    np_free_object(object);
}

static PyObject *approval_answer(PyObject *self, PyObject *args) {
    nacre_approvals store = {.size = sizeof store};
    nacre_decision decision = {.size = sizeof decision};
    int verdict, scope;
    long long expiry_ms;
    nacre_error err;
    if (!PyArg_ParseTuple(args, "O&iiO&LO&", np_borrow, &store.path, &verdict, &scope, np_borrow, &decision.where,
                          &expiry_ms, np_borrow, &decision.reason))
        return NULL;
    decision.verdict = (nacre_verdict)verdict;
    decision.scope = (nacre_scope)scope;
    decision.expiry_ms = expiry_ms;
    nacre_approval *approval = take(self);
    if (!approval) return Py_NewRef(Py_None);
    PyThreadState *thread = PyEval_SaveThread();
    nacre_status status = store.path.len ? nacre_approvals_answer(&store, approval, &decision, &err)
                                         : nacre_approval_answer(approval, &decision, &err);
    PyEval_RestoreThread(thread);
    return status == NACRE_OK ? Py_NewRef(Py_None) : np_raise(status, &err);
}

static PyObject *approval_recall(PyObject *self, PyObject *path) {
    nacre_approvals store = {.size = sizeof store};
    nacre_error err;
    bool is_answered;
    if (!np_borrow(path, &store.path)) return NULL;
    nacre_approval *approval = take(self);
    if (!approval) return Py_NewRef(Py_True);
    PyThreadState *thread = PyEval_SaveThread();
    nacre_status status = nacre_approvals_recall(&is_answered, &store, approval, &err);
    PyEval_RestoreThread(thread);
    if (!is_answered) ((approval_object *)self)->approval = approval;
    return status == NACRE_OK ? PyBool_FromLong(is_answered) : np_raise(status, &err);
}

static PyObject *get_is_open(PyObject *self, void *Py_UNUSED(unused)) {
    nacre_approval *approval = ((approval_object *)self)->approval;
    return PyBool_FromLong(approval && !nacre_approval_cancelled(approval));
}

static PyMethodDef methods[] = {{"answer", approval_answer, METH_VARARGS}, {"recall", approval_recall, METH_O}, {0}};
static PyMemberDef members[] = {
    {"id", T_ULONGLONG, offsetof(approval_object, id), READONLY},
    {"tool", T_OBJECT_EX, offsetof(approval_object, tool), READONLY},
    {"args", T_OBJECT_EX, offsetof(approval_object, args), READONLY},
    {"fingerprint", T_OBJECT_EX, offsetof(approval_object, fingerprint), READONLY},
    {0},
};
static PyGetSetDef getters[] = {{"is_open", get_is_open}, {0}};
static PyType_Slot slots[] = {{Py_tp_dealloc, approval_dealloc},
                              {Py_tp_methods, methods},
                              {Py_tp_members, members},
                              {Py_tp_getset, getters},
                              {0}};
PyType_Spec np_approval_spec = {"nacre._native.Approval", sizeof(approval_object), 0, NP_TYPE_FLAGS, slots};
