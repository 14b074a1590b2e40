/* A process that is being recorded, as following a block needs it. */
#pragma once

#include "explain/probe.h"
#include "heap/heap.h"
#include "process/stepper.h"
#include "scan/hints.h"

/* A thread that waits in the helper, at an offer or a tripwire. */
typedef struct {
    LsRequestEvent state; /* `stack_pointer` and `pc` are those of the hook's caller */
    guint64 thread_pointer;
    LsSlot *slot;
} LsWaiter;

typedef struct LsTraced LsTraced;

typedef void (*LsVisitHeap)(const LsHeap *heap, gpointer data);

typedef struct {
    /* Runs `visit` on the heap as all events so far have left it. */
    void (*visit_heap)(LsTraced *traced, LsVisitHeap visit, gpointer data);
    /* Tells whether a thread is in realloc, whose block is then in no table. */
    LsHints *(*make_hints)(LsTraced *traced, gboolean *is_resizing);
    guint64 (*find_last_allocation)(LsTraced *traced, const LsWaiter *waiter);
    /* Returns FALSE if no thread waits at a tripwire. */
    gboolean (*take_waiter)(LsTraced *traced, LsWaiter *waiter);
    void (*let_go)(LsTraced *traced, const LsWaiter *waiter);
    /* Whether the process is ending, or the user has lost interest. */
    gboolean (*is_over)(LsTraced *traced);
} LsTracedClass;

struct LsTraced {
    const LsTracedClass *class;
    int pid;
    LsLayout layout;
    LsFollowing *shared;
    int wakeup; /* a descriptor that can be read when there is a waiter to take, or it is over */
    LsSupervisor *supervisor;
    LsStepper *stepper; /* NULL while the process is not traced */
    LsProbe *probe;
    gboolean has_seen_trap;
};
