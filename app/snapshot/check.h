/* The result of one leak check. Immutable once published. */
#pragma once

#include "heap/counters.h"

typedef enum {
    LS_VERDICT_LOST,
    LS_VERDICT_INDIRECT,
    LS_VERDICT_POSSIBLE,
    LS_VERDICT_REACHABLE,
    LS_VERDICT_SUPPRESSED,
    LS_N_VERDICTS,
} LsVerdict;

enum { LS_LISTED_BLOCKS = 100 };

/* So many of a kind are no accident. */
enum { LS_FEWEST_REPEATS = 3 };

typedef struct {
    guint64 address;
    guint64 size;
} LsListedBlock;

/* The type of some blocks. */
typedef struct {
    char *name;           /* NULL if it is unknown, or not the same for all; the rest is then 0 */
    guint32 count_offset; /* in the block, of an object's count of references */
    guint32 count_width;  /* bytes; 0 if it has no count */
    guint32 references;   /* of each; 0 if unknown, or not the same for all */
} LsObjectType;

/* The blocks from one stack that got one verdict. Reachable blocks are never listed. */
typedef struct {
    LsVerdict verdict;
    LsStackId stack;
    LsCall call;
    LsAmount amount;
    LsAmount indirect;     /* what these blocks hold; only lost and weakly held ones have any */
    LsAmount fresh;        /* how far those two rose since the check before; zero in the first check */
    char *suppression;     /* the name of the rule that hid them, or NULL */
    char *unloaded_holder; /* the path of a module that held such blocks until it was unloaded, or NULL */
    GArray *blocks;        /* LsListedBlock: the first LS_LISTED_BLOCKS */
    char *contents;        /* the start of the first block, as safe text; or NULL. Never in a capture. */
    LsObjectType type;
    GArray
        *cycle; /* LsHolder, of which the last points back at the first; NULL or empty if they lie on none */
    gboolean is_weakly_held; /* possible, because GLib's bookkeeping points at them */
} LsLeak;

/* With what its blocks hold. */
static inline LsAmount ls_leak_total(const LsLeak *leak)
{
    return (LsAmount){leak->amount.bytes + leak->indirect.bytes, leak->amount.blocks + leak->indirect.blocks};
}

typedef enum {
    LS_HOLDER_GLOBAL,
    LS_HOLDER_STACK,
    LS_HOLDER_REGISTER,
    LS_HOLDER_THREAD_LOCAL,
    LS_HOLDER_MAPPING, /* the program's own memory outside the heap, or a region that it declared */
    LS_HOLDER_SEVERAL, /* in the retained tree: no single root holds what is below */
    LS_HOLDER_BLOCK,
    LS_N_HOLDER_KINDS,
} LsHolderKind;

/* A root, or blocks from one stack. */
typedef struct {
    LsHolderKind kind;
    char *name;      /* of a root. Of a block, what it is to GLib, such as a timeout; or NULL. */
    LsStackId stack; /* of blocks */
    guint64 count;   /* blocks in a row that this step stands for */
    char *type;      /* of the variable or the blocks; or NULL */
    char *field; /* the member that holds the next step, such as "items[3].next"; or NULL. A local's has the
                    local's name. */
} LsHolder;

/* The shortest path of pointers from a root to a block from `stack`. */
typedef struct {
    LsStackId stack;
    gboolean cycle; /* no root: the steps are a lost cycle, and the last points back at the first */
    GArray *steps;  /* LsHolder: the root first, the block itself last */
} LsChain;

#define LS_NO_PARENT G_MAXUINT32

/* A node of the dominator tree, in which siblings from one stack are merged. Parents come before children. */
typedef struct {
    guint32 parent;
    LsHolder holder;
    LsAmount own;
    LsAmount retained; /* what would be freed with it, `own` included */
} LsRetained;

/* All live blocks of one type, whatever their verdict. */
typedef struct {
    LsStackId stack; /* of some of them, and as a rule of most. LS_STACK_ROOT if none is left. */
    char *name;      /* NULL for those of unknown type */
    LsAmount amount;
    LsAmount before; /* in the check that is the `types_base` */
} LsTypeTotal;

typedef enum {
    LS_TRIGGER_USER,
    LS_TRIGGER_SCHEDULE,
    LS_TRIGGER_PROGRAM, /* it asked through leakscope.h */
    LS_TRIGGER_EXIT,
    LS_TRIGGER_EXEC,
    LS_TRIGGER_SIGNAL,
    LS_TRIGGER_PROGRAM_LAST, /* it called __lsan_do_leak_check, after which no check is made */
    LS_TRIGGER_CORE,
    LS_TRIGGER_DETACH,
    LS_N_TRIGGERS,
} LsTrigger;

typedef struct {
    guint32 number; /* from 1 */
    LsTrigger trigger;
    double time; /* seconds since the run began, as are all times */
    double pause_seconds;
    double seconds; /* the whole check, without the search for holders */
    double holders_seconds;

    gboolean complete;
    GPtrArray *blind_spots; /* sentences: what it could not see, why, and the remedy */
    guint32 threads_stopped;
    gboolean from_copy; /* the program ran on while a frozen copy of it was read */
    guint64 bytes_scanned;
    guint64 bytes_unreadable;

    LsAmount totals[LS_N_VERDICTS];
    GArray *leaks; /* LsLeak, by verdict and then largest first, counting indirect bytes */

    GArray *types; /* LsTypeTotal, largest first */
    guint32
        types_base; /* the number of the check that was the mark before this one, or else the first; or 0 */

    GArray *chains;           /* LsChain; empty unless the check looked for holders */
    GArray *retained;         /* LsRetained; likewise */
    gboolean holders_unasked; /* it looked for them only because something seemed to grow */
} LsCheck;

/* The arrays exist from the start, and free their elements' contents. */
LsCheck *ls_check_new(void);
LsCheck *ls_check_ref(LsCheck *check);
void ls_check_unref(LsCheck *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsCheck, ls_check_unref)

/* A copy whose totals and leaks may be changed until it is published. */
LsCheck *ls_check_copy(const LsCheck *check);

/* Indirectly lost blocks included. */
LsAmount ls_check_lost(const LsCheck *check);

/* An empty array of LsHolder that frees its names. */
GArray *ls_holder_array_new(void);
LsHolder ls_holder_copy(const LsHolder *holder);
void ls_holder_clear(LsHolder *holder);

/* NULL if the check has no chain for that stack. */
const LsChain *ls_check_find_chain(const LsCheck *check, LsStackId stack);

/* The LsHolder of the cycle that a leak's blocks lie on, or NULL. `check` may be NULL. */
const GArray *ls_check_find_cycle(const LsCheck *check, const LsLeak *leak);

/* The untranslated word that files use: "lost", "indirect" and so on. */
const char *ls_verdict_key(LsVerdict verdict);

/* The linker's name for the usual function of that kind, such as "calloc" or "_Znwm". */
const char *ls_call_symbol(LsCall call);

/* Whether the process was ending when it was checked, or said that it was. */
static inline gboolean ls_trigger_is_final(LsTrigger trigger)
{
    return trigger == LS_TRIGGER_EXIT || trigger == LS_TRIGGER_EXEC || trigger == LS_TRIGGER_SIGNAL ||
           trigger == LS_TRIGGER_PROGRAM_LAST || trigger == LS_TRIGGER_CORE || trigger == LS_TRIGGER_DETACH;
}
