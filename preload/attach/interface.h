/* What the app calls, reads and writes in a helper that it has loaded into a running process.
 *
 * References to malloc are bound by then, and may have been copied anywhere. So the functions themselves are
 * given a detour:
 *
 *   function   its first instructions become a jump to its gate
 *   gate       jumps to the detour's `target`: the hook during a recording, and else `resume`
 *   resume     the instructions that were displaced, and a jump to the rest of the function
 *
 * Gates and displaced instructions lie on an island, a mapping within a jump's reach of the functions. The
 * helper and the island are never unmapped, as a thread may be in either. */
#pragma once

#include "../protocol.h"

#define LS_ATTACHED_HELPER "libleakscope-attach.so"

#define LS_ATTACH_TABLE "leakscope_detours"
#define LS_ATTACH_PREPARE "leakscope_prepare" /* (the first thread's pointer, whether it has a filter) */
#define LS_ATTACH_START "leakscope_start"     /* (memory file, the calling thread's own stack pointer) */
#define LS_ATTACH_STOP "leakscope_stop"       /* () */

typedef enum {
    LS_ATTACH_DONE,
    LS_ATTACH_BUSY, /* a thread has yet to leave the last recording */
    LS_ATTACH_NO_LIBUNWIND,
    LS_ATTACH_NO_MEMORY,
} LsAttachResult;

enum { LS_MOST_DETOURS = 96 };

typedef struct {
    LsRange function;
    uint64_t hook;
    uint64_t is_optional;

    /* The app writes these, once. */
    uint64_t resume;            /* 0 if the function is left alone */
    uint64_t original, jumping; /* the function's first word, without and with the detour */
    _Atomic uint64_t target;
} LsDetour;

typedef struct {
    uint64_t transfer_finisher;
    uint64_t n_detours;
    uint64_t island; /* the app writes it after all else */
    LsDetour detours[LS_MOST_DETOURS];
} LsDetourTable;
