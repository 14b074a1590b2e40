/* Lets the process run up to the next event that matters. On the way it keeps the changes of the block's
 * count, and looks out for code that frees what the block holds, or its neighbours. */
#pragma once

#include "explain/pursuit-private.h"

typedef struct {
    LsMoveKind kind;
    int tid; /* or 0 */
    guint64 breakpoints[LS_MOST_BREAKPOINTS];
    guint64 guard;    /* a word whose change shows that a frame of the thread has ended, if a trap is left */
    int milliseconds; /* or 0 for as long as the pursuit's patience lasts */
} LsPlan;

typedef enum {
    LS_HALT_ARRIVED, /* the step is over or was put off, or a breakpoint or the guard has fired */
    LS_HALT_TIMEOUT, /* the plan's */
    LS_HALT_OVERDUE, /* the patience, which is now twice as long */
    LS_HALT_GAP,     /* a check has let the process run unseen for a moment */
    LS_HALT_THREAD_ENDED,
    LS_HALT_WORD_CHANGED,    /* `fired_word`; or a thread's argument was read */
    LS_HALT_HOLDER_RELEASED, /* `waiter` is about to free or resize the block of `fired_word` */
    LS_HALT_RELEASED,        /* or the block itself */
    LS_HALT_OVER,            /* or the block is reborn; or it has moved, as `waiter` shows */
} LsHalt;

/* Afterwards, the pursuit's `stop` describes the thread that the event is about. */
LsHalt ls_pursuit_move(LsPursuit *pursuit, const LsPlan *plan);

/* How many a plan can have. */
guint ls_pursuit_count_breakpoints(const LsPursuit *pursuit);

/* Makes `stop` describe the thread with that id, or else with that thread pointer. FALSE if there is none. */
gboolean ls_pursuit_select_thread(LsPursuit *pursuit, int tid, guint64 thread_pointer);

/* Lets the waiter go, and runs it back into the program. Returns FALSE if it does not get there. */
gboolean ls_pursuit_leave_hook(LsPursuit *pursuit, const LsWaiter *waiter);

/* From now on, the changes of that count are kept. `made` is where the references so far come from. */
void ls_pursuit_watch_count(LsPursuit *pursuit, guint offset, guint width, LsStackId made);
