/* Tells how much of its memory one of CPython's built-in objects uses. The types and their sizes are those
 * that the interpreter exports. */
#pragma once

#include "scan/areas.h"

enum {
    LS_PYTHON_GC_HEADER = 16, /* bytes before an object that the collector may track */
    LS_PYTHON_HEAD_WORDS = 5, /* that ls_python_measure() looks at */
    LS_PYTHON_MOST_TYPES = 16,
};

typedef enum { LS_PYTHON_OTHER, LS_PYTHON_STR, LS_PYTHON_INT, LS_PYTHON_TUPLE } LsPythonKind;

typedef struct {
    guint64 address, base_size, item_size;
    guint offset; /* of an object in its memory */
    LsPythonKind kind;
} LsPythonType;

typedef struct {
    const LsImage *image;
    const GArray *mappings;
    LsRange runtime; /* the state of the main interpreter and its first thread; empty before 3.11 */
    gboolean is_before_3_12;
    guint n_types;
    LsPythonType types[LS_PYTHON_MOST_TYPES];
} LsPython;

/* Returns FALSE unless the process has a CPython whose objects are as expected. */
gboolean ls_python_open(LsPython *python, const LsImage *image, const LsAreas *areas);

/* NULL if it is none of the known ones. */
const LsPythonType *ls_python_find_type(const LsPython *python, guint64 address);

typedef struct {
    guint64 size;        /* that was asked for; 0 if it is no live object of a known type */
    guint padding_field; /* a word that has flags in one half and nothing in the other; or 0 */
} LsPythonExtent;

/* `words` are the first of some memory that was allocated. */
LsPythonExtent ls_python_measure(const LsPython *python, const guint64 words[LS_PYTHON_HEAD_WORDS]);

/* In walked-python-runtime.c. An array of LsRange by address: the contents of the objects that are kept for
 * reuse, and the unused part of the first thread's stack of frames. */
GArray *ls_python_list_unused(const LsPython *python);
