/* Starts the program, and tells the app what becomes of it. */
#pragma once

#include <signal.h>
#include <stdbool.h>

enum { LS_N_LAUNCH_ARGUMENTS = 6 };

/* What the supervisor has changed for itself, and the program is to start with. */
typedef struct {
    sigset_t mask;
    sighandler_t child_action;
} LsInherited;

/* `arguments` begin with NEWS_FD; see protocol.h. Returns that socket. */
int ls_launch(char **arguments, const LsInherited *inherited);

/* Takes what waitpid reports of any process, but for the stops of a check. */
void ls_launch_notice(pid_t pid, int status);

/* Whether the program's process group has been sent that signal since this was last asked. */
bool ls_launch_take_group_signal(int number);
