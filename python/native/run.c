/* Driving a run, without the GIL. Each function names its run by number, so a thread that comes late, after the run
 * has ended, cannot disturb the next one. */
#include "native.h"

#include "base/clock.h"

/* How long the lock is held at a time, so that other threads can reach the files during a run. */
#define SLICE_NS NC_MS

/* An event, copied before the lock is released. */
typedef struct {
    bool is_over;
    nacre_status status;
    nacre_error err;
    nacre_event event;
    nc_buf output;
} step;

PyObject *np_run_start(PyObject *self, PyObject *args) {
    nacre_run_options options = {.size = sizeof options};
    unsigned long long number;
    int language, fresh, wants_output, can_ask, saveable;
    np_visit visit;
    nacre_error err;
    if (!PyArg_ParseTuple(args, "KiO&O&ppppO&", &number, &language, np_borrow, &options.code, np_borrow, &options.input,
                          &fresh, &wants_output, &can_ask, &saveable, np_borrow, &options.trace_id) ||
        !np_visit_begin(&visit, self, NP_BRIEF))
        return NULL;
    options.resume = language == NP_RESUME;
    options.language = options.resume ? NACRE_JS : (nacre_language)language;
    options.saveable = saveable;
    options.fresh = fresh;
    options.output_events = wants_output;
    options.approval_events = can_ask;
    nacre_status status = nacre_host_sandbox_update(visit.box->sandbox, visit.box->host, &err);
    if (status == NACRE_OK) status = nacre_run_start(visit.box->sandbox, &options, &err);
    if (status == NACRE_OK) {
        visit.box->run = number;
        visit.box->has_dispatched = false;
    }
    np_visit_end(&visit);
    return status == NACRE_OK ? Py_NewRef(Py_None) : np_raise(status, &err);
}

static void take_step(step *out, np_box *box, uint64_t number, int64_t slice_ns) {
    const nacre_event *event;
    np_box_lock(box);
    out->is_over = box->run != number;
    out->status = out->is_over ? NACRE_OK : nacre_run_next(&event, box->sandbox, slice_ns, &out->err);
    if (!out->is_over && out->status == NACRE_OK) {
        out->event = *event;
        if (event->type == NACRE_EVENT_OUTPUT) nc_buf_add(&out->output, event->data);
    }
    if (!out->is_over && (out->status != NACRE_OK || out->event.type == NACRE_EVENT_DONE)) box->run = 0;
    np_box_unlock(box);
}

static bool has_event(const step *last) { return !last->is_over && last->status == NACRE_OK; }

/* Goes on until there is something for Python, the run must wait, or the time is up. */
static void compute(step *out, np_box *box, uint64_t number, int64_t duration_ns) {
    int64_t until = nc_now() + duration_ns;
    for (int64_t left = duration_ns; left > 0; left = until - nc_now()) {
        take_step(out, box, number, NC_MIN(left, SLICE_NS));
        if (!has_event(out)) return;
        if (out->event.type == NACRE_EVENT_CALL && nacre_host_dispatch(box->host, out->event.call)) {
            box->has_dispatched = true;
            out->event = (nacre_event){.type = NACRE_EVENT_WAIT};
        }
        if (out->event.type != NACRE_EVENT_WAIT || out->event.timeout_ns > 0) return;
    }
}

static PyObject *to_python(const step *last) {
    const nacre_event *event = &last->event;
    if (last->is_over) return Py_NewRef(Py_None);
    if (last->status != NACRE_OK) return np_raise(last->status, &last->err);
    switch (event->type) {
    case NACRE_EVENT_CALL: return np_call_new(event->call, event->more_calls);
    case NACRE_EVENT_APPROVAL: return np_approval_new(event->approval);
    case NACRE_EVENT_DONE: return np_result_new(event->result);
    case NACRE_EVENT_OUTPUT:
        if (last->output.status != NACRE_OK) return PyErr_NoMemory();
        return Py_BuildValue("sN", event->stream == NACRE_STDOUT ? "stdout" : "stderr",
                             np_bytes(nc_buf_str(&last->output)));
    default: return PyLong_FromLongLong(NC_MAX(event->timeout_ns, 0));
    }
}

PyObject *np_advance(np_box *box, uint64_t number, int64_t duration_ns, bool may_sleep) {
    if (box->run != number) return Py_NewRef(Py_None);
    if (!np_box_enter(box, true)) return NULL;

    step last;
    last.output = nc_buf_make(NULL, SIZE_MAX);
    PyThreadState *thread = PyEval_SaveThread();
    compute(&last, box, number, NC_MAX(duration_ns, 1));
    if (may_sleep && has_event(&last) && last.event.type == NACRE_EVENT_WAIT) {
        nacre_run_wait(box->sandbox, NC_MIN(last.event.timeout_ns, duration_ns));
        last.event.timeout_ns = 0;
    }
    PyEval_RestoreThread(thread);

    np_box_leave(box);
    PyObject *event = to_python(&last);
    nc_buf_dispose(&last.output);
    return event;
}

PyObject *np_run_advance(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    if (count != 3) return PyErr_Format(PyExc_TypeError, "advance() takes 3 arguments");
    uint64_t number = PyLong_AsUnsignedLongLong(args[0]);
    int64_t duration_ns = PyLong_AsLongLong(args[1]);
    return PyErr_Occurred() ? NULL : np_advance((np_box *)self, number, duration_ns, args[2] == Py_True);
}

/* A cancelled run never waits, and hands out no more calls. */
static void discard(np_box *box, uint64_t number) {
    step last = {.output = nc_buf_make(NULL, 0)};
    do take_step(&last, box, number, SLICE_NS);
    while (has_event(&last) && last.event.type != NACRE_EVENT_DONE);
    if (has_event(&last)) nacre_result_free(last.event.result);
    nc_buf_dispose(&last.output);
}

/* It is one call into C, so that a second KeyboardInterrupt cannot leave the run half ended. */
PyObject *np_run_abort(PyObject *self, PyObject *number) {
    np_box *box = (np_box *)self;
    uint64_t run = PyLong_AsUnsignedLongLong(number);
    if (PyErr_Occurred()) return NULL;
    if (box->run != run || np_box_is_torn(box)) return Py_NewRef(Py_None);
    if (!np_box_enter(box, true)) return NULL;
    nacre_sandbox_cancel(box->sandbox);
    PyThreadState *thread = PyEval_SaveThread();
    discard(box, run);
    PyEval_RestoreThread(thread);
    np_box_leave(box);
    return Py_NewRef(Py_None);
}
