/* Which Leakscope is attached to a process. The name of the memory file that both map says so. */
#pragma once

#include <glib.h>

/* For the file of a recording that we are about to begin. */
char *ls_name_memory_file(void);

/* The process id of that Leakscope, or 0 if there is none or it has ended. */
int ls_find_attached_app(int pid);
