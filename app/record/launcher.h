/* Starts the program under a supervisor, and has the supervisor stop processes for checks. */
#pragma once

#include "record/run-options.h"
#include "record/supervisor/protocol.h"

typedef struct LsLauncher LsLauncher;

/* `socket_name` is where the helper is to connect. Returns once the program has been executed. */
LsLauncher *ls_launcher_start(const LsRunOptions *options, const char *socket_name, GError **error);

/* The supervisor stays for as long as the program has descendants. */
void ls_launcher_free(LsLauncher *launcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsLauncher, ls_launcher_free)

int ls_launcher_get_program_pid(const LsLauncher *launcher);

gboolean ls_launcher_is_ancestor_of(const LsLauncher *launcher, int pid);

/* Readable when there is news. */
int ls_launcher_get_news_fd(const LsLauncher *launcher);

/* Returns the program's wait status when it ends, and FALSE once the supervisor has gone. */
gboolean ls_launcher_read_news(LsLauncher *launcher, int *wait_status);

/* Returns an array of LsStoppedThread, never empty. One process is stopped at a time: other callers wait
 * until this thread has called ls_launcher_resume(). */
GArray *ls_launcher_stop(LsLauncher *launcher, int pid, const LsLayout *layout, GError **error);

typedef enum { LS_HOLD_KEPT, LS_HOLD_LET_GO, LS_HOLD_KILLED } LsHold;

/* Returns whether the process stayed stopped all the while. */
LsHold ls_launcher_resume(LsLauncher *launcher);

/* Whether the program's process group has been sent that signal since this was last asked. */
gboolean ls_launcher_confirm_signal(LsLauncher *launcher, int signal_number);
