#include "native.h"

PyObject *np_error, *np_config_error, *np_stale_revision, *np_workspace_locked;
PyTypeObject *np_box_type, *np_call_type, *np_result_type, *np_approval_type, *np_sink_type;
unsigned np_forks;

PyObject *np_raise(nacre_status status, const nacre_error *err) {
    if (status == NACRE_ENOMEM) return PyErr_NoMemory();
    PyObject *type = np_error;
    if (status == NACRE_ECONFIG || status == NACRE_EINVAL) type = np_config_error;
    if (status == NACRE_ELOCKED) type = np_workspace_locked;
    PyObject *message = np_text(nacre_cstr(err->message));
    if (message) PyErr_SetObject(type, message);
    Py_XDECREF(message);
    return NULL;
}

void np_free_object(PyObject *self) {
    PyObject *type = (PyObject *)Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

int np_borrow(PyObject *object, void *out) {
    Py_ssize_t size = 0;
    char *data = NULL;
    if (PyUnicode_Check(object))
        data = (char *)PyUnicode_AsUTF8AndSize(object, &size);
    else if (PyBytes_AsStringAndSize(object, &data, &size) < 0)
        return 0;
    *(nacre_str *)out = (nacre_str){data, (size_t)size};
    return data != NULL;
}

PyObject *np_bytes(nacre_str data) { return PyBytes_FromStringAndSize(data.ptr, (Py_ssize_t)data.len); }
PyObject *np_text(nacre_str data) { return PyUnicode_DecodeUTF8(data.ptr, (Py_ssize_t)data.len, "replace"); }

PyObject *np_take(nacre_status status, nacre_bytes *bytes, PyObject *(*convert)(nacre_str), const nacre_error *err) {
    PyObject *object = status == NACRE_OK ? convert((nacre_str){bytes->ptr, bytes->len}) : np_raise(status, err);
    nacre_bytes_free(bytes);
    return object;
}

static PyObject *encode(PyObject *Py_UNUSED(module), PyObject *value) {
    nc_buf json;
    PyObject *bytes = np_encode(&json, value) ? np_bytes(nc_buf_str(&json)) : NULL;
    nc_buf_dispose(&json);
    return bytes;
}

static PyObject *decode(PyObject *Py_UNUSED(module), PyObject *text) {
    nacre_str json;
    return np_borrow(text, &json) ? np_decode_relaxed(json) : NULL;
}

static bool add_error(PyObject **out, PyObject *module, const char *name, const char *doc, PyObject *base) {
    *out = PyErr_NewExceptionWithDoc(name, doc, base, NULL);
    return *out && PyModule_AddType(module, (PyTypeObject *)*out) == 0;
}

static bool add_type(PyTypeObject **out, PyObject *module, PyType_Spec *spec) {
    *out = (PyTypeObject *)PyType_FromSpec(spec);
    return *out && PyModule_AddType(module, *out) == 0;
}

static void count_fork(void) { np_forks++; }

PyMODINIT_FUNC PyInit__native(void) {
    static PyMethodDef functions[] = {{"open_box", np_box_open, METH_VARARGS},
                                      {"encode", encode, METH_O},
                                      {"decode", decode, METH_O},
                                      {"invoke", NP_METHOD(np_invoke), METH_FASTCALL},
                                      {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "nacre._native", .m_size = -1, .m_methods = functions};
    if (pthread_atfork(NULL, NULL, count_fork) != 0) return PyErr_NoMemory();
    PyObject *module = PyModule_Create(&definition);
    if (module && add_error(&np_error, module, "nacre.Error", "Misuse of Nacre. A failing script is a result.", NULL) &&
        add_error(&np_config_error, module, "nacre.ConfigError", "A tool, policy or option is wrong.", np_error) &&
        add_error(&np_stale_revision, module, "nacre.StaleRevision", "Another writer has published first.", np_error) &&
        add_error(&np_workspace_locked, module, "nacre.WorkspaceLocked", "Another writer has the lease.", np_error) &&
        PyObject_SetAttrString(np_error, "result", Py_None) == 0 &&
        PyObject_SetAttrString(np_workspace_locked, "revision", Py_None) == 0 &&
        add_type(&np_box_type, module, &np_box_spec) && add_type(&np_call_type, module, &np_call_spec) &&
        add_type(&np_result_type, module, &np_result_spec) && add_type(&np_approval_type, module, &np_approval_spec) &&
        add_type(&np_sink_type, module, &np_sink_spec) &&
        PyModule_AddStringConstant(module, "VERSION", nacre_version()) == 0 &&
        PyModule_AddIntConstant(module, "RESUME", NP_RESUME) == 0 &&
        PyModule_AddIntConstant(module, "JS", NACRE_JS) == 0 && PyModule_AddIntConstant(module, "SH", NACRE_SH) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
