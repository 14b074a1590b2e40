/* Walks the stack of a blocked thread from outside, without stopping or waking it. */
#pragma once

#include "record/waits/remote-modules.h"

enum { LS_REMOTE_REGISTERS = 17 };

/* In DWARF's order. The kernel shows only a few. */
typedef struct {
    guint64 values[LS_REMOTE_REGISTERS];
    guint32 known; /* a bit for each */
} LsRemoteRegisters;

typedef struct {
    const LsImage *memory;
    LsRemoteRegisters registers;
    guint64 copy_start;
    guint64 copy[1024]; /* the innermost frames, which change as soon as the thread wakes */
} LsRemoteStack;

/* `where` is the text of the thread's "syscall" file in /proc. Returns FALSE unless that shows it blocked. */
gboolean ls_remote_stack_copy(LsRemoteStack *stack, const LsImage *memory, const char *where);

/* Appends return addresses, innermost first. Returns FALSE if it did not reach the outermost frame. */
gboolean ls_remote_stack_walk(const LsRemoteStack *stack, LsRemoteModules *modules, guint max_depth,
                              GArray *return_addresses);
