/* A CPython module that takes a reference too many. */
#include <Python.h>

static __attribute__((noinline)) void remember(PyObject *record)
{
    Py_INCREF(record); // @python
}

static PyObject *make(PyObject *module, PyObject *unused)
{
    PyObject *record = PyBytes_FromString("a record of some length");
    remember(record);
    return record;
}

static PyMethodDef methods[] = {{"make", make, METH_NOARGS}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "extension", NULL, -1, methods};

PyMODINIT_FUNC PyInit_extension(void)
{
    return PyModule_Create(&definition);
}
