/* What to run, and how to record it. */
#pragma once

#include "snapshot/snapshot.h"
#include "suppress/suppressions.h"

enum {
    LS_DEFAULT_MAX_DEPTH = 1024,
    LS_LARGEST_MAX_DEPTH = 4096,
    LS_DEFAULT_RATE = 1000,
    LS_LARGEST_RATE = 20000,
};

typedef struct LsInquiry LsInquiry;

typedef struct {
    char **command;
    char *directory;    /* or NULL for ours */
    char **environment; /* NAME=value, added to ours; or NULL */
    int terminal_fd; /* the slave side of a terminal to run it in, which stays the caller's; -1 for our stdio
                      */

    LsProfile profile;
    guint rate;
    guint max_depth;
    gboolean frame_pointers; /* unwind by them, and not by the tables */
    gboolean follow_fork;
    gboolean follow_exec;

    gboolean leak_check;          /* FALSE refuses every check; sampled profiles have none either */
    double check_every;           /* seconds, or 0 */
    gboolean find_holders;        /* in every check, and not only in those that find growth */
    gboolean show_contents;       /* every check reads the start of a block of each leak */
    gboolean keep_graph;          /* of each process's last check, for ls_session_find_holders() */
    LsSuppressions *suppressions; /* or NULL */
    char **skip;                  /* as for ls_blame_new(); or NULL */
    LsInquiry *inquiry;           /* that the run is made for, or NULL */
} LsRunOptions;

/* With the defaults, and no command. */
LsRunOptions *ls_run_options_new(void);
LsRunOptions *ls_run_options_copy(const LsRunOptions *options);
void ls_run_options_free(LsRunOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsRunOptions, ls_run_options_free)
