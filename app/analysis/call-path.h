/* Names a place in a call tree, and finds a whole stack that passes through it. */
#pragma once

#include "analysis/call-rows.h"

/* A hash to which more can be added; start from 0. `text` may be NULL. */
guint64 ls_key_add_text(guint64 key, const char *text);

/* Unlike a function's index, this is the same in every snapshot of a run. */
guint64 ls_function_key(const LsFunctions *functions, guint32 function);

/* Likewise for a frame's line of code, wherever it was inlined. */
guint64 ls_line_key(const LsFunctions *functions, const LsFrame *frame);

typedef enum {
    LS_PATH_ANYWHERE,
    LS_PATH_FROM_OUTERMOST,
    LS_PATH_FROM_INNERMOST,
} LsPathStart;

typedef struct {
    LsPathStart start;
    GArray *functions;    /* guint32: those that lead from the start to `frame`; empty for LS_PATH_ANYWHERE */
    const LsFrame *frame; /* NULL stands for the whole tree */
} LsCallPath;

LsCallPath *ls_call_path_for_frame(const LsFrame *frame);
LsCallPath *ls_call_path_for_row(const LsCallRow *row);
void ls_call_path_free(LsCallPath *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsCallPath, ls_call_path_free)

/* The tag of the largest cost on the path. FALSE if there is none. */
gboolean ls_call_path_find_costliest(const LsCallPath *path, const LsCallTree *tree, guint32 *tag);
