/* Calling handlers. What is rare, such as a failure or an awaitable, is left to nacre._calls. */
#include "native.h"

/* Names of attributes, and functions of nacre._calls. Under the GIL. */
static PyObject *function_name, *convert_name, *exact_name, *is_async_name, *copy_name, *run_name;
static PyObject *set_current, *fail, *refuse_result, *settle, *invoke;

static bool prepare(void) {
    static const struct {
        PyObject **slot;
        const char *name;
        bool is_function;
    } needs[] = {
        {&function_name, "function"}, {&convert_name, "convert"},
        {&exact_name, "exact"},       {&is_async_name, "is_async"},
        {&copy_name, "copy"},         {&run_name, "run"},
        {&fail, "fail", true},        {&set_current, "set_current", true},
        {&settle, "settle", true},    {&refuse_result, "refuse_result", true},
    };
    static PyMethodDef method = {"invoke", NP_METHOD(np_invoke), METH_FASTCALL};
    if (invoke) return true;
    PyObject *module = PyImport_ImportModule("nacre._calls");
    for (size_t i = 0; module && i < NC_COUNT(needs); i++) {
        *needs[i].slot = needs[i].is_function ? PyObject_GetAttrString(module, needs[i].name)
                                              : PyUnicode_InternFromString(needs[i].name);
        if (!*needs[i].slot) break;
    }
    Py_XDECREF(module);
    if (refuse_result) invoke = PyCFunction_New(&method, NULL);
    return invoke != NULL;
}

/* The gate has checked which arguments there are. */
static bool have_exact_types(PyObject *arguments, PyObject *types) {
    PyObject *name, *value;
    if (!PyDict_Check(types) || !PyDict_Check(arguments)) return false;
    for (Py_ssize_t at = 0; PyDict_Next(arguments, &at, &name, &value);)
        if (PyDict_GetItemWithError(types, name) != (PyObject *)Py_TYPE(value)) return false;
    return true;
}

static PyObject *keywords_for(PyObject *tool, PyObject *call) {
    PyObject *arguments = np_call_arguments(call), *types = arguments ? PyObject_GetAttr(tool, exact_name) : NULL;
    PyObject *keywords = NULL;
    if (types && have_exact_types(arguments, types))
        keywords = Py_NewRef(arguments);
    else if (types)
        keywords = PyObject_CallMethodObjArgs(tool, convert_name, arguments, NULL);
    if (keywords && !PyDict_Check(keywords)) {
        Py_DECREF(keywords);
        keywords = PyErr_Format(PyExc_TypeError, "the arguments must be an object, not bytes");
    }
    Py_XDECREF(types);
    Py_XDECREF(arguments);
    return keywords;
}

static PyObject *call_handler(PyObject *tool, PyObject *call) {
    PyObject *keywords = keywords_for(tool, call), *function = keywords ? PyObject_GetAttr(tool, function_name) : NULL;
    PyObject *none = function ? PyTuple_New(0) : NULL, *value = none ? PyObject_Call(function, none, keywords) : NULL;
    Py_XDECREF(none);
    Py_XDECREF(function);
    Py_XDECREF(keywords);
    return value;
}

/* As `except caught as problem: return helper(call, problem)`. */
static PyObject *hand_problem_to(PyObject *helper, PyObject *call, PyObject *caught) {
    PyObject *type, *problem, *traceback;
    if (!PyErr_ExceptionMatches(caught)) return NULL;
    PyErr_Fetch(&type, &problem, &traceback);
    PyErr_NormalizeException(&type, &problem, &traceback);
    if (traceback) PyException_SetTraceback(problem, traceback);
    PyObject *outcome = PyObject_CallFunctionObjArgs(helper, call, problem, NULL);
    Py_XDECREF(type);
    Py_XDECREF(problem);
    Py_XDECREF(traceback);
    return outcome;
}

static bool is_json_type(PyObject *value) {
    return value == Py_None || PyBool_Check(value) || PyLong_CheckExact(value) || PyFloat_CheckExact(value) ||
           PyUnicode_CheckExact(value) || PyList_CheckExact(value) || PyDict_CheckExact(value);
}

PyObject *np_invoke(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count < 2 || count > 3 || Py_TYPE(args[1]) != np_call_type)
        return PyErr_Format(PyExc_TypeError, "invoke() takes a tool, a call and perhaps what to catch");
    PyObject *tool = args[0], *call = args[1];
    PyObject *token = prepare() ? PyObject_CallFunctionObjArgs(set_current, call, NULL) : NULL;
    if (!token) return NULL;
    Py_DECREF(token);
    PyObject *value = call_handler(tool, call), *outcome;
    if (!value) return hand_problem_to(fail, call, count == 3 ? args[2] : PyExc_BaseException);
    if (!is_json_type(value))
        outcome = PyObject_CallFunctionObjArgs(settle, call, value, NULL);
    else if ((outcome = np_call_answer(call, value)) == NULL)
        outcome = hand_problem_to(refuse_result, call, PyExc_Exception);
    Py_DECREF(value);
    return outcome;
}

typedef struct {
    np_box *box;
    unsigned long long run;
    long long tick_ns;
    PyObject *tools, *context, *serving, *start_task;
} loan;

/* Gives the event's tool if it is a call to a plain handler that holds up no other. Sets no exception. */
static PyObject *lone_tool(const loan *l, PyObject *event) {
    if (Py_TYPE(event) != np_call_type || np_call_has_followers(event)) return NULL;
    PyObject *tool = PyDict_GetItem(l->tools, np_call_tool(event));
    PyObject *is_async = tool ? PyObject_GetAttr(tool, is_async_name) : NULL;
    if (!is_async) PyErr_Clear();
    Py_XDECREF(is_async);
    return is_async == Py_False ? Py_NewRef(tool) : NULL;
}

/* Gives the next event, False if the driving has been taken back, or 0 to give it back. */
static PyObject *serve_one(const loan *l, PyObject *tool, PyObject *call) {
    PyObject *context = PySet_Add(l->serving, call) ? NULL : PyObject_CallMethodObjArgs(l->context, copy_name, NULL);
    PyObject *awaitable = context ? PyObject_CallMethodObjArgs(context, run_name, invoke, tool, call, NULL) : NULL;
    bool is_answered = awaitable == Py_None;
    PyObject *outcome = !awaitable || is_answered
                            ? Py_XNewRef(awaitable)
                            : PyObject_CallFunctionObjArgs(l->start_task, call, context, awaitable, NULL);
    Py_XDECREF(awaitable);
    Py_XDECREF(context);
    if (!outcome) return NULL;
    Py_DECREF(outcome);
    if (PySet_Discard(l->serving, call) != 1) return Py_NewRef(Py_False);
    if (!is_answered) return PyLong_FromLong(0);
    for (;;) {
        PyObject *event = np_advance(l->box, l->run, l->tick_ns, false);
        if (!event || !PyLong_Check(event) || PyObject_IsTrue(event)) return event;
        Py_DECREF(event);
    }
}

PyObject *np_serve(PyObject *self, PyObject *args) {
    loan l = {(np_box *)self};
    PyObject *event;
    if (!PyArg_ParseTuple(args, "KLOO!OO!O", &l.run, &l.tick_ns, &event, &PyDict_Type, &l.tools, &l.context,
                          &PySet_Type, &l.serving, &l.start_task) ||
        !prepare())
        return NULL;
    Py_INCREF(event);
    for (PyObject *tool; event && (tool = lone_tool(&l, event)) != NULL;) {
        PyObject *next = serve_one(&l, tool, event);
        Py_DECREF(tool);
        Py_DECREF(event);
        event = next;
    }
    return event;
}
