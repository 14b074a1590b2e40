/* Whether a run passes, for the exit status and for reports. */
#pragma once

#include "snapshot/snapshot.h"

enum {
    LS_EXIT_LOST = 23,
    LS_EXIT_FAILED = 125,
    LS_EXIT_NOT_RUNNABLE = 126,
    LS_EXIT_NOT_FOUND = 127,
};

/* What gives LS_EXIT_LOST, besides lost memory. */
typedef enum {
    LS_FAIL_ON_GROWTH = 1 << 0,
    LS_FAIL_ON_POSSIBLE = 1 << 1,
} LsFailOn;

/* By the last check, indirectly lost blocks included. */
LsAmount ls_process_lost(const LsProcess *process);

/* A bystander, unless the user asked about nothing else: the run has only its process id. */
gboolean ls_process_is_system_tool(const LsSnapshot *snapshot, const LsProcess *process);

/* Whether its growth repeats, or is large and may go on. */
gboolean ls_process_is_growing(const LsProcess *process);

gboolean ls_process_fails(const LsProcess *process, LsFailOn fail_on);

/* Whether "no leaks" can be trusted: the process was recorded, and its last check was complete. If the
 * process has ended, that check was made as it ended. */
gboolean ls_process_is_fully_checked(const LsProcess *process);

/* Whether it was not recorded in full, or, if checks are on, not fully checked. */
gboolean ls_process_is_in_doubt(const LsSnapshot *snapshot, const LsProcess *process);

/* Translated sentences that say why it is not fully checked; NULL if it is. Raw bytes. */
char *ls_process_explain_doubt(const LsSnapshot *snapshot, const LsProcess *process);

typedef struct {
    const char *name; /* of the rule; the check's own string */
    LsAmount amount;
} LsSuppressed;

/* LsSuppressed: how much each rule hid in these checks, largest first. */
GArray *ls_checks_list_suppressed(const LsCheck *const *checks, guint n_checks);

gboolean ls_snapshot_has_checks(const LsSnapshot *snapshot);

/* Whether any process but a bystander is. */
gboolean ls_snapshot_is_in_doubt(const LsSnapshot *snapshot);

/* LS_EXIT_LOST, LS_EXIT_FAILED or 0, whatever the program's own status. Bystanders do not count. */
int ls_snapshot_judge(const LsSnapshot *snapshot, LsFailOn fail_on);
