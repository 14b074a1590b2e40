/* What the Run dialog asks for, and the list of recent ones. Immutable once it is shared. */
#pragma once

#include "record/run-options.h"

typedef struct {
    char **command;
    char *directory; /* absolute */
    char **environment;
    LsProfile profile;
    guint rate;
    double check_every;
    gboolean leak_check;
    int pid; /* of the process to attach to, which `command` only names; or 0 */
} LsLaunch;

/* In our own folder, and otherwise as in `defaults`, which may be NULL. */
LsLaunch *ls_launch_new(char *const *command, const LsRunOptions *defaults);
LsLaunch *ls_launch_ref(LsLaunch *launch);
void ls_launch_unref(LsLaunch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsLaunch, ls_launch_unref)

/* For attaching to a process. */
LsLaunch *ls_launch_new_for_process(int pid, const LsRunOptions *defaults);

/* A command without its program's folder, for lists. */
char *ls_command_title(char *const *command);

/* Puts it and the preferences into `options`. Fails if a suppression file does. */
gboolean ls_launch_apply(const LsLaunch *launch, LsRunOptions *options, GError **error);

/* An array of LsLaunch, the latest first. */
GPtrArray *ls_launch_list_recent(void);
void ls_launch_remember(const LsLaunch *launch);
void ls_launch_forget(const LsLaunch *launch);
