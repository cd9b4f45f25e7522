/* Box.furnish(path, data), with which nacre.amla lays out the files that Amla has. */
#include "native.h"

#include "sandbox/furnish.h"

PyObject *np_furnish(PyObject *self, PyObject *args) {
    nacre_str path, data;
    np_visit visit;
    nacre_error err;
    if (!PyArg_ParseTuple(args, "O&O&", np_borrow, &path, np_borrow, &data) || !np_visit_begin(&visit, self, NP_BRIEF))
        return NULL;
    nacre_status status = nacre_private_furnish(visit.box->sandbox, path, data, &err);
    np_visit_end(&visit);
    return status == NACRE_OK ? Py_NewRef(Py_None) : np_raise(status, &err);
}
