/* All that is known about a run at one moment. The window, the reports and the capture show this and nothing
 * else. It is immutable once published, so threads may share it.
 *
 *   stack    a path in a process's prefix tree of locations
 *   bucket   a stack and a thread, with the counters of what was allocated there
 *   process  one program image: after exec, the same pid is a new process
 *
 * Times are seconds since the run began. Text from the program is raw bytes. */
#pragma once

#include "heap/timeline.h"
#include "snapshot/check.h"
#include "symbols/symbols.h"

typedef enum {
    LS_PROFILE_MEMORY,
    LS_PROFILE_TIME,
    LS_PROFILE_CYCLES,
    LS_PROFILE_ACCESS,
    LS_N_PROFILES,
} LsProfile;

/* Live blocks from one stack that were allocated after timeline point `point - 1` and up to `point`. */
typedef struct {
    LsStackId stack;
    guint32 point;
    LsAmount amount;
} LsCohort;

/* A stretch of the heap's address space: one block, or in a large heap several neighbours. */
typedef struct {
    guint64 address;
    guint64 length;
    guint64 used_bytes;
    guint64 lost_bytes; /* of used_bytes, by the last check */
    guint32 blocks;
    LsStackId stack; /* of its largest lost block, or else of its largest block */
} LsMapRun;

typedef struct {
    LsAmount allocated;
    LsAmount live;
} LsSizeClass;

typedef struct {
    double time;
    guint64 bytes;
} LsGrowthPoint;

typedef enum {
    LS_PACE_UNKNOWN,
    LS_PACE_STEADY,
    LS_PACE_ONCE, /* the program has gone on without adding to it */
    LS_N_PACES,
} LsPace;

/* What the blocks of one type, or else from one site, add to a finding of growth. */
typedef struct {
    LsStackId stack; /* the largest of theirs */
    char *type;      /* or NULL */
    LsAmount gain;
} LsGrowthPart;

/* A finding of growth: owners from one stack that stay behind, and the blocks that stay with them. */
typedef struct {
    LsStackId stack; /* of the owners */
    LsAmount gain;   /* the parts' included */
    double bytes_per_second;
    GArray *history;   /* LsGrowthPoint */
    GArray *held_by;   /* LsHolder, the root first and an owner last; empty if unknown */
    LsObjectType type; /* of the owners */
    guint64 owners;    /* how many were gained; 0 if they only became larger, or if that is unknown */
    LsPace pace;
    double last_gain; /* when its newest block was allocated, or 0 */
    GArray *parts;    /* LsGrowthPart: the largest, the owners among them. Empty if there is only one. */
    gboolean is_hidden_window; /* the owners are toplevels of GTK's that were hidden, and not destroyed */
} LsGrowth;

enum { LS_LARGE_GAIN = 16 * 1000 };

static inline gboolean ls_growth_repeats(const LsGrowth *growth)
{
    return growth->pace == LS_PACE_STEADY ||
           (growth->pace == LS_PACE_UNKNOWN && growth->owners >= LS_FEWEST_REPEATS);
}

typedef enum {
    LS_PROCESS_RUNNING,
    LS_PROCESS_EXITED,   /* `status` is its exit status, or -1 if only its parent learned it */
    LS_PROCESS_KILLED,   /* `status` is the signal */
    LS_PROCESS_REPLACED, /* by exec */
    LS_PROCESS_DETACHED, /* it runs on, unrecorded */
    LS_PROCESS_DUMPED,   /* it is known from a core file */
    LS_N_PROCESS_STATES,
} LsProcessState;

/* The blocks that a process had before it was attached to. */
typedef enum { LS_OLDER_NONE, LS_OLDER_WALKED, LS_OLDER_UNKNOWN, LS_N_OLDER } LsOlderBlocks;

/* The part of a process that is cheap to learn at any moment. */
typedef struct {
    guint32 id; /* unique in the run; the launched program is 1 */
    gint32 pid;
    gint32 parent_pid;
    LsProcessState state;
    gint32 status;
    gboolean forked;    /* it began as a copy of its parent, whose blocks count only as live */
    gboolean bystander; /* a system tool that the program merely started: it does not set the exit status */
    gboolean paused;
    double start_time;
    double end_time; /* the present, while it runs */
    LsHeapTotals heap;
    guint64 samples;
    guint32 n_checks;   /* ever made */
    guint32 mark;       /* the number of the check that growth counts from, or 0 */
    guint64 lost_bytes; /* by the last check, indirect ones included */
    guint32 threads_live;
    guint32 threads_total;
    LsResident resident;
} LsProcessStatus;

typedef struct {
    LsProcessStatus status;
    char **command;
    char *executable;
    char *problem; /* why it was not recorded, or not to its end, with the remedy; or NULL */

    gboolean is_walked; /* it was not recorded: all is from one walk of its heap, and there is no history */
    LsOlderBlocks older_blocks;

    GArray *stacks;          /* LsStackNode */
    GArray *threads;         /* LsThread */
    GArray *buckets;         /* LsBucket; several share a stack when several threads used it */
    GArray *mapping_buckets; /* LsBucket, for the program's own anonymous mmap calls */
    GArray *accesses;        /* LsAccess, one for each of `buckets`; empty outside an access profile */
    gboolean instrumented;   /* accesses count every load and store, and not only libc's memory functions */
    guint64 stack_table_bytes;

    LsSizeClass size_classes[LS_N_SIZE_CLASSES];
    GArray *timeline;    /* LsTimelinePoint, oldest first */
    GArray *check_marks; /* LsCheckMark, oldest first */
    GArray *cohorts;     /* LsCohort */
    GArray *map;         /* LsMapRun, by address */

    GPtrArray *checks; /* LsCheck, oldest first: the last LS_KEPT_CHECKS */
    GArray *growth;    /* LsGrowth, what repeats first, and then by gain */
} LsProcess;

typedef struct {
    LsProfile profile;
    guint32 rate; /* samples per second */
    gboolean leak_check;
    gint64 started; /* seconds since the epoch */
    char *directory;
    char **skip; /* functions that the user asked not to blame; never NULL */

    gboolean finished;
    gint32 exit_status; /* of the launched program once it has ended, 128+N for signal N; else 0 */

    LsSymbols *symbols;
    GPtrArray *processes;    /* LsProcess, in the order of their ids; never empty once published */
    GPtrArray *explanations; /* LsExplanation: see explained.h */
} LsSnapshot;

/* The arrays exist from the start, and `stacks` holds the two roots. */
LsProcess *ls_process_new(void);
LsProcess *ls_process_ref(LsProcess *process);
void ls_process_unref(LsProcess *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsProcess, ls_process_unref)

/* It shares the other arrays. */
LsProcess *ls_process_copy_without_checks(const LsProcess *process);

/* Empty arrays of LsGrowth and of LsGrowthPart, which free their elements' contents. */
GArray *ls_growth_array_new(void);
GArray *ls_growth_part_array_new(void);

/* NULL if it was never checked. */
const LsCheck *ls_process_last_check(const LsProcess *process);

/* The bytes that all its findings of growth have gained. */
guint64 ls_process_gain(const LsProcess *process);

/* Takes the reference to `symbols`. */
LsSnapshot *ls_snapshot_new(LsSymbols *symbols);
LsSnapshot *ls_snapshot_ref(LsSnapshot *snapshot);
void ls_snapshot_unref(LsSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsSnapshot, ls_snapshot_unref)

/* A copy that shares the processes, and may be changed until it is published. */
LsSnapshot *ls_snapshot_copy(const LsSnapshot *snapshot);

/* A copy with more functions not to blame. */
LsSnapshot *ls_snapshot_with_skip(const LsSnapshot *snapshot, const char *const *skip);

/* NULL if there is none with that id. */
const LsProcess *ls_snapshot_find_process(const LsSnapshot *snapshot, guint32 id);

/* The const LsFrame pointers of a stack in `stacks`, innermost first, inlined calls included. A bucket's
 * stack always has at least one. */
GPtrArray *ls_stack_frames(const LsSymbols *symbols, const GArray *stacks, LsStackId stack);

gboolean ls_stack_is_cut(const GArray *stacks, LsStackId stack);

/* An operator new that the helper does not hook calls malloc, whereas other tools replace it. Returns how
 * many of the innermost frames are that operator's, and if there are any, sets `call` to its kind. */
guint ls_count_operator_new_frames(const LsSymbols *symbols, const GPtrArray *frames, LsCall *call);

/* The untranslated word that options and files use: "memory", "time" and so on. */
const char *ls_profile_key(LsProfile profile);

static inline gboolean ls_profile_is_sampled(LsProfile profile)
{
    return profile == LS_PROFILE_TIME || profile == LS_PROFILE_CYCLES;
}
