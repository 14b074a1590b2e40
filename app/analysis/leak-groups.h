/* Merges the leaks of a run that have one site, whatever their outer callers and their processes. */
#pragma once

#include "snapshot/snapshot.h"
#include "symbols/blame.h"

typedef struct {
    const LsProcess *process;
    const LsLeak *leak;
} LsLeakMember;

typedef struct {
    LsLeak sum;               /* the first member's leak with the amounts of all; it owns nothing */
    const LsProcess *process; /* the first member's */
    const LsFrame *site;      /* NULL if their allocation was not recorded */
    GArray *members;          /* LsLeakMember: those that are explained, and then the largest first */
    GPtrArray *processes;     /* const LsProcess, in the order of the members */
    guint n_stacks;           /* that differ */
} LsLeakGroup;

/* LsLeakGroup, from the last checks of all processes but system tools: the lost and then the possibly lost,
 * each largest first. Leaks of different types, and those that were dropped at different lines, stay apart.
 * The groups point into the snapshot. */
GArray *ls_group_leaks(const LsSnapshot *snapshot, const LsBlame *blame);

/* The const LsFrame pointers at which other members' stacks part from the first one's. */
GPtrArray *ls_leak_group_list_other_callers(const LsLeakGroup *group, const LsSymbols *symbols,
                                            const LsBlame *blame, guint most);
