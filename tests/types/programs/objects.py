"""Takes a reference to objects of several layouts, and never gives it back."""

import ctypes


class Ticket:
    pass


for _ in range(10):
    for item in (Ticket(), bytearray(3), {1}):
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(item))
