/* Unwinds a copy of a thread's stack, to tell whose frame each of its words belongs to. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

/* The innermost part of a stack, and the registers that unwinding starts from. */
typedef struct {
    guint64 pc; /* within the instruction that it was at */
    guint64 sp, frame_pointer;
    GArray *bytes; /* from `sp` up */
} LsStackCopy;

LsStackCopy *ls_stack_copy_new(guint64 pc, guint64 sp, guint64 frame_pointer);
void ls_stack_copy_free(LsStackCopy *copy);

/* Keeps what lies in the first megabyte above `sp`. Parts come in the order of their addresses. */
void ls_stack_copy_add(LsStackCopy *copy, guint64 address, gconstpointer bytes, gsize size);

/* The call frame information of the module that holds `pc`, and that module's bias; or NULL. */
typedef Dwarf_CFI *(*LsFindCfiFunc)(guint64 pc, guint64 *bias, gpointer data);

typedef struct {
    guint64 pc;
    guint64 end; /* it begins where the frame before it ends */
} LsStackFrame;

typedef struct {
    guint64 start;
    GArray *frames;    /* LsStackFrame, innermost first, as far as they could be followed */
    GHashTable *saved; /* the address of a saved register -> the index of the frame whose value it holds */
    GHashTable *slots; /* the set of the addresses of all saved registers */
} LsStackFrames;

LsStackFrames *ls_stack_frames_unwind(const LsStackCopy *copy, LsFindCfiFunc find_cfi, gpointer data);
void ls_stack_frames_free(LsStackFrames *frames);

/* The index of the frame that the word at `address` belongs to, or -1. */
int ls_stack_frames_find(const LsStackFrames *frames, guint64 address);
