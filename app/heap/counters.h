/* The records that a recording writes and a snapshot holds. */
#pragma once

#include <glib.h>

/* A stack is the number of its innermost node in its process's stack tree. */
typedef guint32 LsStackId;

typedef struct {
    guint64 bytes;
    guint64 blocks;
} LsAmount;

static inline void ls_amount_add(LsAmount *sum, LsAmount part)
{
    sum->bytes += part.bytes;
    sum->blocks += part.blocks;
}

/* The function that the innermost frame of a stack called. Stacks do not include it. */
typedef enum {
    LS_CALL_MALLOC,
    LS_CALL_CALLOC,
    LS_CALL_REALLOC,
    LS_CALL_ALIGNED,
    LS_CALL_NEW,
    LS_CALL_NEW_ARRAY,
    LS_CALL_POOL,
    LS_CALL_MMAP,
    LS_N_CALLS,
} LsCall;

/* The tree's two roots, which have no location. Stacks under the second lack their outer frames. */
enum { LS_STACK_ROOT, LS_STACK_CUT_ROOT, LS_FIRST_STACK };

/* A parent's number is lower than its children's. */
typedef struct {
    LsStackId parent;
    guint32 location;
} LsStackNode;

typedef struct {
    LsStackId stack;
    guint16 thread; /* index into the process's threads */
    guint8 call;    /* LsCall */
    guint8 traits;  /* private to the recorder */
    union {
        guint64 allocations;
        guint64 samples; /* in a time or cycles profile, where the other counters are 0 */
    };
    guint64 bytes;       /* ever allocated */
    guint64 temporaries; /* allocations that their thread freed before it allocated again */
    guint64 live_bytes;
    guint64 peak_bytes; /* live when the whole heap was at its peak */
    guint32 live_blocks;
    guint32 peak_number; /* private to the recorder */
} LsBucket;

/* What became of one bucket's blocks, in an access profile. Live blocks count as they are when the run ends.
 */
typedef struct {
    guint64 accesses;
    guint64 blocks;
    guint64 bytes;
    guint64 untouched_blocks;
    double least_lifetime, total_lifetime, most_lifetime;
} LsAccess;

static inline void ls_access_add(LsAccess *sum, const LsAccess *part)
{
    if (!part->blocks)
        return;
    sum->least_lifetime = sum->blocks ? MIN(sum->least_lifetime, part->least_lifetime) : part->least_lifetime;
    sum->most_lifetime = MAX(sum->most_lifetime, part->most_lifetime);
    sum->total_lifetime += part->total_lifetime;
    sum->accesses += part->accesses;
    sum->blocks += part->blocks;
    sum->bytes += part->bytes;
    sum->untouched_blocks += part->untouched_blocks;
}

enum { LS_MAX_THREAD_LABELS = 256 };

/* The last of LS_MAX_THREAD_LABELS stands for all later threads, and has tid 0. */
typedef struct {
    gint32 tid;
    char name[16];
} LsThread;

typedef struct {
    guint64 allocations;
    guint64 frees;
    guint64 unknown_frees; /* of blocks that were never seen being allocated */
    guint64 bytes;         /* ever allocated */
    guint64 live_blocks;
    guint64 live_bytes;
    guint64 peak_bytes;
    double peak_time;
} LsHeapTotals;

/* Parts that add up to the resident set. */
typedef enum {
    LS_RESIDENT_LIVE_HEAP,
    LS_RESIDENT_ALLOCATOR, /* free memory that the allocator keeps, and its overhead */
    LS_RESIDENT_MAPPINGS,  /* the program's own anonymous memory */
    LS_RESIDENT_FILES,
    LS_RESIDENT_STACKS,
    LS_RESIDENT_HELPER,
    LS_N_RESIDENT_PARTS,
} LsResidentPart;

typedef struct {
    guint64 rss_bytes; /* 0 if it was never measured */
    guint64 parts[LS_N_RESIDENT_PARTS];
} LsResident;

/* Class 0 counts empty blocks, and class n the sizes from 2^(n-1) up to 2^n - 1. */
enum { LS_N_SIZE_CLASSES = 48 };
