/* The main window: one run or one capture. */
#pragma once

#include "application.h"

#define LS_TYPE_WINDOW (ls_window_get_type())
G_DECLARE_FINAL_TYPE(LsWindow, ls_window, LS, WINDOW, GtkApplicationWindow)

LsWindow *ls_window_new(LsApplication *application);

/* These use a new window if this one holds anything that would be lost. They show their own errors. */
void ls_window_run(LsWindow *self, LsLaunch *launch);
void ls_window_open_capture(LsWindow *self, const char *path);

/* By its contents, or by its name, so that a damaged capture is not taken for a program. A core file opens as
 * a capture does, and counts as one. */
gboolean ls_path_is_capture(const char *path);
