/* Takes one thread at full speed past a call or a loop of one of its frames. */
#pragma once

#include "explain/moves.h"
#include "explain/search.h"

/* One call of a function. */
typedef struct {
    int tid;
    guint64 end, return_address;
    guint64 return_slot; /* which nothing writes while the call lasts; or 0 */
    LsStep thrown;       /* where the last exception came from; its stack is 0 if there was none */
    gboolean has_landed; /* that exception has come to this frame, and was not caught yet */
} LsActivation;

typedef enum {
    LS_STRIDE_THERE,    /* the frame is the innermost again */
    LS_STRIDE_RETURNED, /* the thread is at its return address */
    LS_STRIDE_LEFT,     /* the frame has ended in some other way */
    LS_STRIDE_FOUND,    /* the finding has a lasting holder */
    LS_STRIDE_HALTED,
} LsStride;

/* How many targets a stride can have. */
guint ls_stride_count_targets(const LsPursuit *pursuit);

/* `targets` ends with a 0. If the code on the way `shares` the pointer, it might hand it to another thread,
 * so the others wait for a while. Sets `halt` for LS_STRIDE_HALTED. */
LsStride ls_stride(LsPursuit *pursuit, LsActivation *activation, const guint64 *targets, gboolean shares,
                   LsFinding *finding, LsHalt *halt);
