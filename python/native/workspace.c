/* A box's workspace. */
#include "native.h"

#include "base/error.h"

PyObject *np_workspace_open(PyObject *self, PyObject *args) {
    nacre_str url, settings;
    np_visit visit;
    nacre_error err;
    if (!PyArg_ParseTuple(args, "O&O&", np_borrow, &url, np_borrow, &settings) ||
        !np_visit_begin(&visit, self, NP_LONG))
        return NULL;
    nacre_status status = nacre_workspace_open(&visit.box->workspace, visit.box->sandbox, url, settings, &err);
    np_visit_end(&visit);
    return status == NACRE_OK ? Py_NewRef(Py_None) : np_raise(status, &err);
}

static PyObject *give(nacre_status status, const nacre_revision *revision, const nacre_error *err) {
    if (status == NACRE_OK) return *revision->id ? PyUnicode_FromString(revision->id) : Py_NewRef(Py_None);
    if (!*revision->id) return np_raise(status, err);
    PyObject *type = status == NACRE_ESTALE ? np_stale_revision : np_workspace_locked;
    PyObject *problem = PyObject_CallFunction(type, "N", np_text(nacre_cstr(err->message)));
    PyObject *id = problem ? PyUnicode_FromString(revision->id) : NULL;
    if (id && PyObject_SetAttrString(problem, "revision", id) == 0) PyErr_SetObject(type, problem);
    Py_XDECREF(id);
    Py_XDECREF(problem);
    return NULL;
}

PyObject *np_workspace_commit(PyObject *self, PyObject *label) {
    nacre_str name;
    np_visit visit;
    nacre_revision revision = {0};
    nacre_error err;
    if (!np_borrow(label, &name) || !np_visit_begin(&visit, self, NP_LONG)) return NULL;
    nacre_status status = !visit.box->workspace
                              ? nc_fail(&err, NACRE_ESTATE, "only a sandbox that was given workspace= can commit")
                          : visit.box->run ? nc_fail(&err, NACRE_ESTATE, "a run is under way; commit once it has ended")
                                           : nacre_workspace_commit(&revision, visit.box->workspace, name, &err);
    np_visit_end(&visit);
    return give(status, &revision, &err);
}

PyObject *np_workspace_finish(PyObject *self, PyObject *args) {
    int run;
    np_visit visit;
    nacre_revision revision;
    nacre_error err;
    if (!PyArg_ParseTuple(args, "i", &run) || !np_visit_begin(&visit, self, NP_LONG)) return NULL;
    nacre_status status = nacre_workspace_finish(&revision, visit.box->workspace, (nacre_run_status)run, &err);
    np_visit_end(&visit);
    return give(status, &revision, &err);
}
