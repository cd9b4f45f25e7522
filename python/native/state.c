/* Forks, children and saves. */
#include "native.h"

/* With no options, it is a fork. */
static PyObject *derive(PyObject *self, const nacre_child_options *options) {
    np_visit visit;
    nacre_error err;
    np_box *other = np_box_new();
    if (!other) return NULL;
    if (!np_visit_begin(&visit, self, NP_LONG)) {
        Py_DECREF(&other->base);
        return NULL;
    }
    np_box *box = visit.box;
    nacre_status status = options ? nacre_sandbox_child(&other->sandbox, box->sandbox, options, &err)
                                  : nacre_sandbox_fork(&other->sandbox, box->sandbox, &err);
    np_box_unlock(box);
    PyEval_RestoreThread(visit.thread);
    /* Before leaving, which frees the host if another thread has closed the box meanwhile. */
    other->host = box->host;
    other->host_users = box->host_users;
    other->made_at = box->made_at;
    if (other->host) ++*other->host_users;
    np_box_leave(box);
    if (status == NACRE_OK) return &other->base;
    Py_DECREF(&other->base);
    return np_raise(status, &err);
}

PyObject *np_state_fork(PyObject *self, PyObject *Py_UNUSED(unused)) { return derive(self, NULL); }

PyObject *np_state_child(PyObject *self, PyObject *args) {
    nacre_child_options options = {.size = sizeof options};
    int read_only;
    if (!PyArg_ParseTuple(args, "O&O&p", np_borrow, &options.policy, np_borrow, &options.folder, &read_only))
        return NULL;
    options.read_only = read_only;
    return derive(self, &options);
}

PyObject *np_state_save(PyObject *self, PyObject *key) {
    nacre_str secret;
    np_visit visit;
    nacre_bytes save;
    nacre_error err;
    if (!np_borrow(key, &secret) || !np_visit_begin(&visit, self, NP_LONG)) return NULL;
    nacre_status status = nacre_sandbox_save(&save, visit.box->sandbox, secret, &err);
    np_visit_end(&visit);
    return np_take(status, &save, np_bytes, &err);
}

PyObject *np_state_load(PyObject *self, PyObject *args) {
    nacre_str save, key;
    np_visit visit;
    nacre_error err;
    if (!PyArg_ParseTuple(args, "O&O&", np_borrow, &save, np_borrow, &key) || !np_visit_begin(&visit, self, NP_LONG))
        return NULL;
    nacre_status status = nacre_sandbox_load(visit.box->sandbox, save, key, &err);
    np_visit_end(&visit);
    return status == NACRE_OK ? Py_NewRef(Py_None) : np_raise(status, &err);
}

PyObject *np_state_suspension(PyObject *self, PyObject *Py_UNUSED(unused)) {
    np_visit visit;
    nacre_bytes json;
    nacre_error err;
    if (!np_visit_begin(&visit, self, NP_BRIEF)) return NULL;
    nacre_status status = nacre_sandbox_suspension(&json, visit.box->sandbox, &err);
    np_visit_end(&visit);
    return np_take(status, &json, np_decode, &err);
}
