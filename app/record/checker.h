/* One process's leak checks, and their results. A check runs on the thread that asks for it, on copies that
 * the reader makes. Any thread may call any function. */
#pragma once

#include "record/reader.h"
#include "snapshot/heap-export.h"
#include "suppress/process-rules.h"

typedef enum {
    LS_CHECK_FIND_HOLDERS = 1 << 0,
    LS_CHECK_MARK = 1 << 1,
    LS_CHECK_KEEP_GRAPH = 1 << 2, /* for ls_checker_find_holders() */
    LS_CHECK_HAS_LOCK = 1 << 3,   /* from ls_checker_try_lock() */
    LS_CHECK_IS_ALONE = 1 << 4,   /* the thread that asks is known to be the only one */
} LsCheckFlags;

typedef struct LsChecker LsChecker;

/* `rules` must outlive it. */
LsChecker *ls_checker_new(LsRun *run, int pid, LsProcessRules *rules);
void ls_checker_free(LsChecker *checker);

/* Blocks. `request` may be NULL; one that announces the process's end is answered as soon as the process has
 * been read. Returns NULL if no check was made, because the process's last one is at hand. */
LsCheck *ls_checker_check(LsChecker *checker, LsReader *reader, LsTrigger trigger, LsCheckFlags flags,
                          const LsRequest *request);

/* Keeps other threads' checks waiting. The reader's own thread may check only with this lock, since those
 * call it. */
gboolean ls_checker_try_lock(LsChecker *checker);
void ls_checker_unlock(LsChecker *checker);

/* For a forked child, before any check. `ask` blocks, and does what ls_checker_confirm_dropped() does.
 * */
typedef void (*LsAskParent)(gpointer parent, const LsFork *fork, GArray *dropped);
void ls_checker_set_parent(LsChecker *checker, LsAskParent ask, gpointer parent);

/* Blocks. Of the inherited blocks that a child no longer reaches, keeps those that it surely reached at the
 * fork. `reader` is NULL if the process has ended. Returns FALSE if it cannot tell, as the process is ending
 * or has ended. */
gboolean ls_checker_confirm_dropped(LsChecker *checker, LsReader *reader, const LsFork *fork,
                                    GArray *dropped);

/* Frees what only further checks would need, and what only a child would ask for unless it `has_forked`. */
void ls_checker_close(LsChecker *checker, gboolean has_forked);

/* Fills in the status's counters of checks and lost bytes. */
void ls_checker_count(LsChecker *checker, LsProcessStatus *status);

/* The blocks that the last check did not reach, as from ls_list_unreached(); or NULL. The caller unrefs it.
 */
GArray *ls_checker_list_lost(LsChecker *checker);

/* Does that for the process, and adds its checks and growth. The caller unrefs the array in the result. */
LsLostBlocks ls_checker_export(LsChecker *checker, LsProcess *process);

/* Blocks while a check runs. */
gboolean ls_checker_find_holders(LsChecker *checker, guint64 address, LsChain *chain, GError **error);
