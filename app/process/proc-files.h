/* What /proc says of a process and its threads. Any of them may end at any moment. */
#pragma once

#include <glib.h>

/* A file in the thread's folder, and its text or NULL. */
char *ls_proc_path(int pid, int tid, const char *name);
char *ls_read_proc_file(int pid, int tid, const char *name);

/* These give 0 if the process is gone. */
int ls_parent_pid(int pid);
guint ls_count_threads(int pid);

/* The first number of a line of a thread's status, such as "Tgid"; or 0. */
guint64 ls_read_status_number(int tid, const char *name);

gboolean ls_is_descendant(int pid, int ancestor);

/* A main thread that has ended is still listed while the others run, but is not live. */
gboolean ls_thread_is_live(int pid, int tid);

/* 0 if there is none. */
int ls_find_live_thread(int pid);

/* Never empty: `executable` stands in for arguments that cannot be read. */
char **ls_read_command(int pid, const char *executable);

/* The kernel puts " (deleted)" after the path of a file that is gone or was replaced. */
char *ls_path_before_deletion(const char *path);

/* NULL if the process is gone. */
char *ls_read_executable(int pid);
