"""Leaves the only pointers to blocks in eight kinds of places where CPython keeps nothing.

Each kind has 16 blocks of one of SIZES. Those of HELD bytes are held from places that look much the same.
"""

import ctypes
import sys
from typing import Any

COUNT = 16
SIZES = range(744, 1000, 32)
HELD = 600
libc = ctypes.CDLL(None)
python = ctypes.pythonapi
python.PyObject_Malloc.restype = python.PyThreadState_Get.restype = ctypes.c_void_p


def allocate_into(place: int, size: int) -> None:
    """The address never becomes a Python object."""
    assert libc.posix_memalign(ctypes.c_void_p(place), 16, size) == 0
    libc.memset(ctypes.c_void_p.from_address(place), 0, size)


def fill(value: Any, word_from_end: int, size: int) -> Any:
    """The last word has only the closing NUL."""
    assert value.__sizeof__() % 8 == 1
    allocate_into(id(value) + value.__sizeof__() - 1 - 8 * word_from_end, size)
    return value


def make_text() -> str:
    return "x" * len(sys.argv) * 24


def make_bytes() -> bytes:
    return make_text().encode()


def lose_in_padding(size: int) -> str:
    text = make_text()
    state = ctypes.c_uint8.from_address(id(text) + 32)
    flags = state.value
    allocate_into(id(text) + 32, size)
    state.value = flags
    return text


def lose_in_free_memory(size: int) -> None:
    memory = python.PyObject_Malloc(488)
    for i in range(COUNT):
        allocate_into(memory + 320 + 8 * i, size)
    python.PyObject_Free(ctypes.c_void_p(memory))


def lose_in_dead_object(make: Any, offset: int, size: int) -> Any:
    """The first to die lie at the bottom of the interpreter's list, which has been emptied."""
    objects = [make() for _ in range(300)]
    addresses = [id(value) for value in objects[-COUNT:]]
    del objects[-COUNT:]
    del objects[-30:]
    for address in addresses:
        allocate_into(address + offset, size)
    return objects


def lose_above_frames(size: int) -> None:
    state = (ctypes.c_size_t * 40).from_address(python.PyThreadState_Get())
    ends = [end for start, end in zip(state, state[2:]) if end - start == 16384]
    for i in range(COUNT):
        allocate_into(ends[0] - 8 - 8 * i, size)


class Waiter:
    def __del__(self) -> None:
        in_frame = fill(make_bytes(), 1, HELD)
        print("ready", flush=True)
        sys.stdin.read()
        del in_frame


def wait_while_destroying() -> None:
    """A list is destroyed from its end, and what is nested too deeply in it is put off."""
    nested: Any = []
    for _ in range(300):
        nested = [nested]
    outer = [fill(make_bytes(), 1, HELD), Waiter(), nested]
    del nested, outer


held = [fill(make(), 1, HELD) for make in (make_text, make_bytes) * COUNT]
kept = [
    [fill(make_text(), 0, SIZES[0]) for _ in range(COUNT)],
    [fill(make_bytes(), 0, SIZES[1]) for _ in range(COUNT)],
    [lose_in_padding(SIZES[2]) for _ in range(COUNT)],
    lose_in_dead_object(lambda: [], 24, SIZES[3]),
    lose_in_dead_object(lambda: {}, 32, SIZES[4]),
    lose_in_dead_object(lambda: (*range(17),), 80, SIZES[5]),
]
lose_in_free_memory(SIZES[6])
lose_above_frames(SIZES[7])
wait_while_destroying()
