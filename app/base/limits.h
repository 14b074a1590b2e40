/* Leakscope runs under the same resource limits as the program, and must not crash of them. */
#pragma once

#include <glib.h>

/* Comes first in main. Makes do with less memory if that is limited. From then on, running out of memory,
 * threads or descriptors where GLib allows no recovery ends Leakscope with the cause and `exit_status`. */
void ls_limits_prepare(int exit_status);

/* Calls the function on a stack of the usual size, whatever `ulimit -s` says. */
gpointer ls_call_with_full_stack(GThreadFunc function, gpointer data);

/* The soft limit that Leakscope was started with, which is the program's too. */
gulong ls_limits_descriptors_at_start(void);

/* Raises our own limit, and fails with the remedy unless that many more descriptors can be opened. */
gboolean ls_limits_check_descriptors(guint count, GError **error);

/* The largest size that a file may be given. */
guint64 ls_limits_file_size(void);
