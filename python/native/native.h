/* nacre._native: nacre.h for Python, in the limited API. Threads and schemas are left to the package's Python. */
#ifndef NP_NATIVE_H
#define NP_NATIVE_H

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <pthread.h>
#include <stdatomic.h>

#include "base/buf.h"
#include "nacre_host.h"

#define NP_METHOD(function) ((PyCFunction)(void (*)(void))(function))
#define NP_TYPE_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION)

/* ---- module.c ---- */

extern PyObject *np_error, *np_config_error, *np_stale_revision, *np_workspace_locked;
extern PyTypeObject *np_box_type, *np_call_type, *np_result_type, *np_approval_type, *np_sink_type;
/* How many forks lie between this process and the one that imported the module. */
extern unsigned np_forks;

/* Sets the exception for a failed status, and returns NULL. */
PyObject *np_raise(nacre_status status, const nacre_error *err);
/* The last step of a deallocator. */
void np_free_object(PyObject *self);
/* A converter for "O&": borrows the contents of bytes, or the UTF-8 of a str. */
int np_borrow(PyObject *object, void *out);
/* These give NULL with an exception set, like all here that return objects. */
PyObject *np_bytes(nacre_str data);
PyObject *np_text(nacre_str data); /* with U+FFFD for what is not UTF-8 */
/* Raises if `status` is a failure. Otherwise converts the bytes, and frees them. */
PyObject *np_take(nacre_status status, nacre_bytes *bytes, PyObject *(*convert)(nacre_str), const nacre_error *err);

/* ---- encode.c, decode.c ---- */

/* Fills `out`, which the caller disposes of even after a failure. */
bool np_encode(nc_buf *out, PyObject *value);
PyObject *np_decode(nacre_str json);
/* Allows what a configuration file may have: a BOM, comments and trailing commas. */
PyObject *np_decode_relaxed(nacre_str json);

/* ---- box.c ---- */

/* A sandbox, and the lock that lets one thread at a time into it. No thread waits for the lock while it holds the
 * GIL, or for the GIL while it holds the lock. */
typedef struct {
    PyObject base;
    nacre_sandbox *sandbox;
    nacre_host *host;
    nacre_workspace *workspace;
    size_t *host_users; /* under the GIL: forks and children share the host */
    pthread_mutex_t lock;
    pthread_mutex_t turnstile; /* held while waiting for `lock`, so that a run cannot take it back at once */
    atomic_ullong run;         /* the caller's number for the run under way, or 0; written under `lock` */
    atomic_bool has_dispatched;

    /* Under the GIL. */
    size_t users;                 /* threads between np_box_enter() and np_box_leave() */
    unsigned made_at, entered_at; /* values of np_forks; the first is that of the host */
    bool is_closed;
} np_box;

extern PyType_Spec np_box_spec;
PyObject *np_box_open(PyObject *module, PyObject *args);
np_box *np_box_new(void); /* with no sandbox yet */
/* True if the process forked while the box was in use, so that its state may be half written. */
bool np_box_is_torn(const np_box *box);
/* Keeps the sandbox from being freed. A closed box lets in only those who are finishing a run. */
bool np_box_enter(np_box *box, bool is_for_run);
void np_box_leave(np_box *box);
/* For threads that have released the GIL. */
void np_box_lock(np_box *box);
void np_box_unlock(np_box *box);

/* Enters and locks. In between, the GIL may be released. */
typedef struct {
    np_box *box;
    PyThreadState *thread;
} np_visit;
typedef enum { NP_BRIEF, NP_LONG } np_stay;
bool np_visit_begin(np_visit *visit, PyObject *box, np_stay stay);
void np_visit_end(np_visit *visit);

/* ---- state.c: forks, children and saves ---- */

PyObject *np_state_fork(PyObject *self, PyObject *unused);
PyObject *np_state_child(PyObject *self, PyObject *args);
PyObject *np_state_save(PyObject *self, PyObject *key);
PyObject *np_state_load(PyObject *self, PyObject *args);
PyObject *np_state_suspension(PyObject *self, PyObject *unused);

/* ---- workspace.c ---- */

PyObject *np_workspace_open(PyObject *self, PyObject *args);
PyObject *np_workspace_commit(PyObject *self, PyObject *label);
PyObject *np_workspace_finish(PyObject *self, PyObject *args);

/* ---- furnish.c ---- */

PyObject *np_furnish(PyObject *self, PyObject *args);

/* ---- run.c ---- */

enum { NP_RESUME = -1 }; /* in place of a language */
PyObject *np_run_start(PyObject *self, PyObject *args);
PyObject *np_run_advance(PyObject *self, PyObject *const *args, Py_ssize_t count);
PyObject *np_advance(np_box *box, uint64_t number, int64_t duration_ns, bool may_sleep);
PyObject *np_run_abort(PyObject *self, PyObject *number);

/* ---- serve.c ---- */

PyObject *np_invoke(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *np_serve(PyObject *self, PyObject *args);

/* ---- call.c, approval.c, result.c. Each takes over its argument, even if it fails. ---- */

extern PyType_Spec np_call_spec, np_approval_spec, np_result_spec;
PyObject *np_call_new(nacre_call *call, bool has_followers);
PyObject *np_approval_new(nacre_approval *approval);
PyObject *np_result_new(nacre_result *result);

PyObject *np_call_tool(PyObject *self); /* borrowed */
bool np_call_has_followers(PyObject *self);
PyObject *np_call_arguments(PyObject *self);
PyObject *np_call_answer(PyObject *self, PyObject *value);

/* ---- sink.c ---- */

extern PyType_Spec np_sink_spec;
PyObject *np_sink_open(PyObject *box, PyObject *args);

#endif
