/* One start of Leakscope. It is never handed over to an earlier one, so that a program gets the folder and
 * the environment that the user started from. */
#pragma once

#include "command-line.h"
#include "launch.h"
#include "record/session.h"

#include <gtk/gtk.h>

#define LS_TYPE_APPLICATION (ls_application_get_type())
G_DECLARE_FINAL_TYPE(LsApplication, ls_application, LS, APPLICATION, GtkApplication)

/* `command_line` must outlive it. */
LsApplication *ls_application_new(const LsCommandLine *command_line);

/* A launch with the profile that the command line chose. */
LsLaunch *ls_application_new_launch(LsApplication *self, char *const *command);

LsLaunch *ls_application_new_attaching(LsApplication *self, int pid);

/* Whether it was started with --debuginfod. */
gboolean ls_application_downloads_symbols(LsApplication *self);

/* Starts a session that `leakscope-cli check` can reach. `inquiry` may be NULL. Attaching blocks, and any
 * thread may do it. */
LsSession *ls_application_start(LsApplication *self, const LsLaunch *launch, LsInquiry *inquiry,
                                int terminal_fd, GError **error);
