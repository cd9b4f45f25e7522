/* A sandbox's life, its lock, and all that is asked of it outside a run. It holds no Python object, so it can be in
 * no reference cycle. */
#include "native.h"
#include "tools/host.h"

bool np_box_is_torn(const np_box *box) { return box->entered_at != np_forks && (box->users || box->run); }

bool np_box_enter(np_box *box, bool is_for_run) {
    const char *problem = NULL;
    if (np_box_is_torn(box))
        problem = "this sandbox was in use when the process forked; make a new one";
    else if (!box->sandbox || (box->is_closed && !is_for_run))
        problem = "the sandbox is closed";
    if (problem) {
        PyErr_SetString(np_error, problem);
        return false;
    }
    box->entered_at = np_forks;
    box->users++;
    return true;
}

static void release(np_box *box) {
    nacre_host *host = box->host;
    nacre_workspace *workspace = box->workspace;
    nacre_sandbox_free(box->sandbox);
    box->sandbox = NULL;
    box->host = NULL;
    box->workspace = NULL;
    if (workspace) {
        PyThreadState *closer = PyEval_SaveThread();
        nacre_workspace_close(workspace);
        PyEval_RestoreThread(closer);
    }
    if (!host || --*box->host_users > 0) return;
    nc_free(NULL, box->host_users);
    if (box->made_at != np_forks) return; /* Its threads and programs are the parent's. */
    PyThreadState *thread = PyEval_SaveThread();
    nacre_host_free(host);
    PyEval_RestoreThread(thread);
}

void np_box_leave(np_box *box) {
    if (--box->users == 0 && box->is_closed && !box->run) release(box);
}

void np_box_lock(np_box *box) {
    pthread_mutex_lock(&box->turnstile);
    pthread_mutex_lock(&box->lock);
    pthread_mutex_unlock(&box->turnstile);
}

void np_box_unlock(np_box *box) { pthread_mutex_unlock(&box->lock); }

bool np_visit_begin(np_visit *visit, PyObject *box, np_stay stay) {
    *visit = (np_visit){(np_box *)box};
    if (!np_box_enter(visit->box, false)) return false;
    if (stay == NP_BRIEF && pthread_mutex_trylock(&visit->box->lock) == 0) return true;
    visit->thread = PyEval_SaveThread();
    np_box_lock(visit->box);
    return true;
}

void np_visit_end(np_visit *visit) {
    np_box_unlock(visit->box);
    if (visit->thread) PyEval_RestoreThread(visit->thread);
    np_box_leave(visit->box);
}

static nacre_status open_with_host(np_box *box, nacre_str config, nacre_str file, bool is_trial, nacre_error *err) {
    nacre_host_options options = {.size = sizeof options, .config_file = file, .config = config};
    if ((box->host_users = nc_alloc(NULL, sizeof *box->host_users)) == NULL) return NACRE_ENOMEM;
    *box->host_users = 1;
    nacre_status status = nacre_host_new(&box->host, &options, err);
    if (status != NACRE_OK) nc_free(NULL, box->host_users);
    if (status != NACRE_OK) return status;
    box->host->is_trial = is_trial;
    PyThreadState *thread = box->host->server_count ? PyEval_SaveThread() : NULL; /* They take a while to start. */
    status = nacre_host_sandbox_new(&box->sandbox, box->host, err);
    if (thread) PyEval_RestoreThread(thread);
    return status;
}

np_box *np_box_new(void) {
    np_box *box = (np_box *)PyType_GenericAlloc(np_box_type, 0);
    if (!box) return NULL;
    pthread_mutex_init(&box->lock, NULL);
    pthread_mutex_init(&box->turnstile, NULL);
    box->made_at = box->entered_at = np_forks;
    return box;
}

PyObject *np_box_open(PyObject *Py_UNUSED(module), PyObject *args) {
    nacre_str policy, file = {0};
    int is_trial = false;
    if (!PyArg_ParseTuple(args, "O&|O&p", np_borrow, &policy, np_borrow, &file, &is_trial)) return NULL;
    np_box *box = np_box_new();
    if (!box) return NULL;
    nacre_error err;
    nacre_options options = {.size = sizeof options, .policy = policy};
    nacre_status status =
        file.ptr ? open_with_host(box, policy, file, is_trial, &err) : nacre_sandbox_new(&box->sandbox, &options, &err);
    if (status == NACRE_OK) return &box->base;
    Py_DECREF(&box->base);
    return np_raise(status, &err);
}

static void box_dealloc(PyObject *self) {
    if (!np_box_is_torn((np_box *)self)) release((np_box *)self);
    np_free_object(self);
}

static PyObject *box_cancel(PyObject *self, PyObject *Py_UNUSED(unused)) {
    np_box *box = (np_box *)self;
    if (box->sandbox) nacre_sandbox_cancel(box->sandbox);
    Py_RETURN_NONE;
}

/* If the box is in use, the last to leave frees it. */
static PyObject *box_close(PyObject *self, PyObject *Py_UNUSED(unused)) {
    np_box *box = (np_box *)self;
    box->is_closed = true;
    if (!box->users && !box->run) release(box);
    return box_cancel(self, NULL);
}

static PyObject *none_or_raise(nacre_status status, const nacre_error *err) {
    return status == NACRE_OK ? Py_NewRef(Py_None) : np_raise(status, err);
}

static PyObject *box_add_tool(PyObject *self, PyObject *args) {
    nacre_tool tool = {.size = sizeof tool};
    int is_granted;
    np_visit visit;
    nacre_error err;
    if (!PyArg_ParseTuple(args, "O&O&O&O&p", np_borrow, &tool.name, np_borrow, &tool.description, np_borrow,
                          &tool.input_schema, np_borrow, &tool.output_schema, &is_granted) ||
        !np_visit_begin(&visit, self, NP_BRIEF))
        return NULL;
    nacre_status status = nacre_sandbox_add_tool(visit.box->sandbox, &tool, &err);
    if (status == NACRE_OK && is_granted) status = nacre_sandbox_allow(visit.box->sandbox, tool.name, &err);
    np_visit_end(&visit);
    return none_or_raise(status, &err);
}

static PyObject *box_validate(PyObject *self, PyObject *Py_UNUSED(unused)) {
    np_visit visit;
    nacre_error err;
    if (!np_visit_begin(&visit, self, NP_BRIEF)) return NULL;
    nacre_status status = nacre_sandbox_validate(visit.box->sandbox, &err);
    np_visit_end(&visit);
    return none_or_raise(status, &err);
}

static PyObject *box_check(PyObject *self, PyObject *args) {
    nacre_str tool, arguments;
    np_visit visit;
    nacre_bytes json;
    nacre_error err;
    if (!PyArg_ParseTuple(args, "O&O&", np_borrow, &tool, np_borrow, &arguments) ||
        !np_visit_begin(&visit, self, NP_LONG))
        return NULL;
    nacre_host_sandbox_update(visit.box->sandbox, visit.box->host, NULL); /* During a run it changes nothing. */
    nacre_status status = nacre_sandbox_check(&json, visit.box->sandbox, tool, arguments, &err);
    np_visit_end(&visit);
    return np_take(status, &json, np_decode, &err);
}

static PyObject *query(PyObject *self, nacre_status (*ask)(nacre_bytes *, nacre_sandbox *, nacre_error *)) {
    np_visit visit;
    nacre_bytes json;
    nacre_error err;
    if (!np_visit_begin(&visit, self, NP_LONG)) return NULL;
    nacre_host_sandbox_update(visit.box->sandbox, visit.box->host, NULL);
    nacre_status status = ask(&json, visit.box->sandbox, &err);
    np_visit_end(&visit);
    return np_take(status, &json, np_decode, &err);
}

static PyObject *box_tools(PyObject *self, PyObject *Py_UNUSED(unused)) { return query(self, nacre_sandbox_tools); }
static PyObject *box_changes(PyObject *self, PyObject *Py_UNUSED(unused)) { return query(self, nacre_sandbox_changes); }

static PyObject *box_describe(PyObject *self, PyObject *Py_UNUSED(unused)) {
    np_visit visit;
    nacre_bytes text;
    nacre_error err;
    if (!np_visit_begin(&visit, self, NP_LONG)) return NULL;
    nacre_status status = nacre_sandbox_describe(&text, visit.box->sandbox, &err);
    np_visit_end(&visit);
    return np_take(status, &text, np_text, &err);
}

/* Gives None if there is no such path. */
static PyObject *read_path(PyObject *self, PyObject *name,
                           nacre_status (*ask)(nacre_bytes *, nacre_sandbox *, nacre_str, nacre_error *)) {
    nacre_str path;
    np_visit visit;
    nacre_bytes data;
    nacre_error err;
    if (!np_borrow(name, &path) || !np_visit_begin(&visit, self, NP_LONG)) return NULL;
    nacre_status status = ask(&data, visit.box->sandbox, path, &err);
    np_visit_end(&visit);
    return status == NACRE_ENOTFOUND ? Py_NewRef(Py_None) : np_take(status, &data, np_bytes, &err);
}

static PyObject *box_read(PyObject *self, PyObject *path) { return read_path(self, path, nacre_file_read); }
static PyObject *box_list(PyObject *self, PyObject *path) { return read_path(self, path, nacre_file_list); }

static PyObject *box_write(PyObject *self, PyObject *args) {
    nacre_str path, data;
    np_visit visit;
    nacre_error err;
    if (!PyArg_ParseTuple(args, "O&O&", np_borrow, &path, np_borrow, &data) || !np_visit_begin(&visit, self, NP_LONG))
        return NULL;
    nacre_status status = nacre_file_write(visit.box->sandbox, path, data, &err);
    np_visit_end(&visit);
    return none_or_raise(status, &err);
}

static PyObject *box_remove(PyObject *self, PyObject *name) {
    nacre_str path;
    np_visit visit;
    nacre_error err;
    if (!np_borrow(name, &path) || !np_visit_begin(&visit, self, NP_LONG)) return NULL;
    nacre_status status = nacre_file_remove(visit.box->sandbox, path, &err);
    np_visit_end(&visit);
    if (status != NACRE_OK && status != NACRE_ENOTFOUND) return np_raise(status, &err);
    return PyBool_FromLong(status == NACRE_OK);
}

static PyObject *box_has_dispatched(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return PyBool_FromLong(((np_box *)self)->has_dispatched);
}

static PyMethodDef methods[] = {
    {"start", np_run_start, METH_VARARGS},
    {"serve", np_serve, METH_VARARGS},
    {"advance", NP_METHOD(np_run_advance), METH_FASTCALL},
    {"abort", np_run_abort, METH_O},
    {"has_dispatched", box_has_dispatched, METH_NOARGS},
    {"cancel", box_cancel, METH_NOARGS},
    {"close", box_close, METH_NOARGS},
    {"fork", np_state_fork, METH_NOARGS},
    {"child", np_state_child, METH_VARARGS},
    {"save", np_state_save, METH_O},
    {"load", np_state_load, METH_VARARGS},
    {"suspension", np_state_suspension, METH_NOARGS},
    {"open_workspace", np_workspace_open, METH_VARARGS},
    {"commit", np_workspace_commit, METH_O},
    {"finish_run", np_workspace_finish, METH_VARARGS},
    {"add_tool", box_add_tool, METH_VARARGS},
    {"validate", box_validate, METH_NOARGS},
    {"audit", np_sink_open, METH_VARARGS},
    {"check", box_check, METH_VARARGS},
    {"tools", box_tools, METH_NOARGS},
    {"describe", box_describe, METH_NOARGS},
    {"changes", box_changes, METH_NOARGS},
    {"read_file", box_read, METH_O},
    {"list_files", box_list, METH_O},
    {"write_file", box_write, METH_VARARGS},
    {"furnish", np_furnish, METH_VARARGS},
    {"remove_file", box_remove, METH_O},
    {0},
};
static PyType_Slot slots[] = {{Py_tp_dealloc, box_dealloc}, {Py_tp_methods, methods}, {0}};
PyType_Spec np_box_spec = {"nacre._native.Box", sizeof(np_box), 0, NP_TYPE_FLAGS, slots};
