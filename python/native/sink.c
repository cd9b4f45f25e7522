/* Where a sandbox's audit events go: to a file at once, and to a queue that Python empties when it can. The run's
 * thread does not hold the GIL, and never waits for it here. */
#include "native.h"

enum { LARGEST_QUEUE = 64 << 20 };

typedef struct {
    atomic_size_t references; /* the library's and Python's */
    nacre_audit_file *file;
    bool has_queue;
    pthread_mutex_t lock;
    nc_buf lines;
    size_t dropped;
} sink;

typedef struct {
    PyObject base;
    sink *sink;
} sink_object;

static void release(void *user) {
    sink *self = user;
    if (!self || atomic_fetch_sub(&self->references, 1) > 1) return;
    nacre_audit_file_close(self->file);
    nc_buf_dispose(&self->lines);
    nc_free(NULL, self);
}

static void enqueue(sink *self, nacre_str json) {
    pthread_mutex_lock(&self->lock);
    char *room = nc_buf_extend(&self->lines, json.len + 1);
    if (room) {
        memcpy(room, json.ptr, json.len);
        room[json.len] = '\n';
    }
    self->dropped += !room;
    pthread_mutex_unlock(&self->lock);
}

static bool on_event(nacre_str json, void *user) {
    sink *self = user;
    if (self->has_queue) enqueue(self, json);
    return !self->file || nacre_audit_file_write(json, self->file);
}

static nacre_status attach(sink *self, nacre_sandbox *sandbox, nacre_str path, bool capture_content, nacre_error *err) {
    nacre_audit_options options = {sizeof options, on_event, release, self, capture_content};
    nacre_status status = path.len ? nacre_audit_file_open(&self->file, path, err) : NACRE_OK;
    if (status == NACRE_OK) status = nacre_sandbox_audit(sandbox, &options, err);
    if (status == NACRE_OK) atomic_fetch_add(&self->references, 1);
    return status;
}

PyObject *np_sink_open(PyObject *box, PyObject *args) {
    nacre_str path;
    int has_queue, capture_content;
    np_visit visit;
    nacre_error err;
    if (!PyArg_ParseTuple(args, "O&pp", np_borrow, &path, &has_queue, &capture_content)) return NULL;
    sink_object *object = (sink_object *)PyType_GenericAlloc(np_sink_type, 0);
    if (!object) return NULL;
    sink *self = object->sink = nc_alloc(NULL, sizeof *self);
    if (self) *self = (sink){1, NULL, has_queue, PTHREAD_MUTEX_INITIALIZER, nc_buf_make(NULL, LARGEST_QUEUE)};
    if (!self || !np_visit_begin(&visit, box, NP_LONG)) {
        Py_DECREF(&object->base);
        return self ? NULL : PyErr_NoMemory();
    }
    nacre_status status = attach(self, visit.box->sandbox, path, capture_content, &err);
    np_visit_end(&visit);
    if (status == NACRE_OK) return &object->base;
    Py_DECREF(&object->base);
    return np_raise(status, &err);
}

static void sink_dealloc(PyObject *self) {
    release(((sink_object *)self)->sink);
    np_free_object(self);
}

static PyObject *sink_take(PyObject *object, PyObject *Py_UNUSED(unused)) {
    sink *self = ((sink_object *)object)->sink;
    pthread_mutex_lock(&self->lock);
    nc_buf lines = nc_buf_disown(&self->lines);
    size_t dropped = self->dropped;
    self->dropped = 0;
    pthread_mutex_unlock(&self->lock);
    PyObject *taken = Py_BuildValue("Nn", np_bytes(nc_buf_str(&lines)), (Py_ssize_t)dropped);
    nc_buf_dispose(&lines);
    return taken;
}

static PyObject *sink_check(PyObject *object, PyObject *Py_UNUSED(unused)) {
    sink *self = ((sink_object *)object)->sink;
    nacre_error err;
    PyThreadState *thread = PyEval_SaveThread();
    nacre_status status = self->file ? nacre_audit_file_status(self->file, &err) : NACRE_OK;
    PyEval_RestoreThread(thread);
    return status == NACRE_OK ? Py_NewRef(Py_None) : np_raise(status, &err);
}

static PyMethodDef methods[] = {{"take", sink_take, METH_NOARGS}, {"check", sink_check, METH_NOARGS}, {0}};
static PyType_Slot slots[] = {{Py_tp_dealloc, sink_dealloc}, {Py_tp_methods, methods}, {0}};
PyType_Spec np_sink_spec = {"nacre._native.Sink", sizeof(sink_object), 0, NP_TYPE_FLAGS, slots};
