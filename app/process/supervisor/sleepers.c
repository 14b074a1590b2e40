#include "process/supervisor/sleepers.h"

#include <errno.h>
#include <search.h>
#include <signal.h>
#include <stdlib.h>

static void *tree;

static int compare(const void *first, const void *second)
{
    return ((const LsSleeper *)first)->tid - ((const LsSleeper *)second)->tid;
}

/* Takes the record, and returns the one that the tree has for its thread. */
static LsSleeper *insert(LsSleeper *sleeper)
{
    LsSleeper **found = tsearch(sleeper, &tree, compare);
    if (!found || *found != sleeper)
        free(sleeper);
    return found ? *found : NULL;
}

LsSleeper *ls_sleepers_get(pid_t pid, pid_t tid)
{
    LsSleeper *sleeper = malloc(sizeof *sleeper);
    if (!sleeper)
        return NULL;
    *sleeper = (LsSleeper){pid, tid};
    return insert(sleeper);
}

static void keep_if_live(void *data)
{
    LsSleeper *sleeper = data;
    if (tgkill(sleeper->pid, sleeper->tid, 0) != 0 && errno == ESRCH)
        free(sleeper);
    else
        insert(sleeper);
}

void ls_sleepers_prune(void)
{
    void *old = tree;
    tree = NULL;
    tdestroy(old, keep_if_live);
}
