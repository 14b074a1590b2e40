/* The walk of a stack by the tables, as far as its registers are known. */
#pragma once

#include "process/unwinder.h"

enum { WORD = sizeof(guint64), LARGEST_ALLOCA = 256 * 1024 };

typedef enum { STEP_ON, STEP_AT_ROOT, STEP_FAILED, STEP_NEEDS_FRAME_POINTER, STEP_NEEDS_LINK_REGISTER } Step;

typedef struct {
    LsUnwindTables *tables;
    const LsStackCopy *copy;
    LsUnwindLimits limits;
    LsFrameRegisters registers; /* of the last frame */
    GArray *frames;
    guint64 page_start; /* of the last read beyond the copy */
    guint64 page[LS_SMALLEST_PAGE / WORD];
} Walk;

/* 0 if it cannot be read. */
guint64 ls_walk_load(Walk *walk, guint64 address);

LsUnwoundFrame *ls_walk_frame_at(const Walk *walk, guint depth);

/* Returns the address at which the frame saved it, or 0. */
guint64 ls_walk_restore_register(Walk *walk, Dwarf_Frame *rules, guint64 cfa, int number,
                                 LsFrameRegisters *caller);

/* A core may come from a processor that signs addresses, where this one does not. */
guint64 ls_walk_strip(guint64 return_address);

gboolean ls_walk_find_cfa(Walk *walk, Dwarf_Frame *rules, guint64 *cfa);

/* Whether a call ends at the address, and may be one of `function`, or of any if that is 0. */
gboolean ls_walk_follows_call(const Walk *walk, guint64 address, guint64 function);

Step ls_walk_on(Walk *walk);
