/* Starts the program under a supervisor. */
#pragma once

#include "process/supervisor.h"
#include "record/run-options.h"

typedef struct LsLauncher LsLauncher;

/* `socket_name` is where the helper is to connect. Returns once the program has been executed. */
LsLauncher *ls_launcher_start(const LsRunOptions *options, const char *socket_name, GError **error);

/* The supervisor stays for as long as the program has descendants. */
void ls_launcher_free(LsLauncher *launcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsLauncher, ls_launcher_free)

LsSupervisor *ls_launcher_get_supervisor(const LsLauncher *launcher);
int ls_launcher_get_program_pid(const LsLauncher *launcher);

gboolean ls_launcher_is_ancestor_of(const LsLauncher *launcher, int pid);

/* Readable when there is news. */
int ls_launcher_get_news_fd(const LsLauncher *launcher);

/* Returns the program's wait status when it ends, and FALSE once the supervisor has gone. */
gboolean ls_launcher_read_news(LsLauncher *launcher, int *wait_status);
