/* One check under way. check-job.c reads the process, and checker.c works out the rest. */
#pragma once

#include "record/attach/older-blocks.h"
#include "record/reader.h"
#include "scan/scan.h"
#include "snapshot/check.h"
#include "types/classes.h"

typedef struct {
    struct LsChecker *checker;
    LsRun *run;
    int pid;
    LsReader *reader;
    const LsRequest *request; /* or NULL */
    LsCheck *check;
    gboolean is_ending;    /* the process has announced its end, or has been killed or detached */
    gboolean is_for_child; /* and will not be published */
    gboolean is_attached;
    gboolean is_alone; /* the thread that asks is known to be the only one */
    LsLayout layout;
    const LsFork *origin; /* or NULL */
    LsWaking waking;
    guint n_spoiled;        /* tries, by a thread that was left asleep and woke up */
    gboolean has_lost_copy; /* so it is read in place */

    /* Of one try at reading. */
    GArray *threads;
    LsOlderWalk older; /* of a process that was attached to */
    LsBlockListing *listing;
    gboolean is_listed;
    guint64 n_blocks;
    LsHints *hints;
    LsImage *image, *copy; /* until the classes are read; `copy` may be NULL */
    float heap_time;
    guint64 allocations;
    GError *error;
    gboolean may_retry;
    gboolean lacks_registers; /* of a thread that was left asleep */

    LsScan *scan;
    LsClasses *classes; /* or NULL */
    guint8 *verdicts;
    GArray *stacks; /* a copy, as the reader goes on adding to the tree */
    gboolean has_own_code;
} LsCheckJob;

static inline gboolean ls_trigger_ends_process(LsTrigger trigger)
{
    return ls_trigger_is_final(trigger) && trigger != LS_TRIGGER_PROGRAM_LAST && trigger != LS_TRIGGER_DETACH;
}

/* What a child drops on its way to exec is of no consequence. */
static inline gboolean ls_job_may_ask_parent(const LsCheckJob *job)
{
    return job->origin && job->has_own_code && job->check->trigger != LS_TRIGGER_EXEC;
}

/* Whether an ending process has to wait for more than the scan. A parent that waits for this child is still
 * there to be asked only until the child has ended. */
static inline gboolean ls_job_answers_late(const LsCheckJob *job)
{
    return ls_job_may_ask_parent(job) || job->run->options->show_contents;
}

/* Stops, reads and resumes the process, which leaves the job a scan or an error. Returns FALSE if the check
 * is not wanted after all. */
gboolean ls_job_read_process(LsCheckJob *job);
