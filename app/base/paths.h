/* Where Leakscope's own files are: in the build folder when it runs from there, else in its prefix. */
#pragma once

#include <glib.h>

/* `in_build` is relative to the top of the build folder. `installed` is the configured absolute path; it is
 * followed relative to the executable, so an installed tree can be moved. */
char *ls_own_path(const char *in_build, const char *installed);

/* The same, for a file that must be there. */
char *ls_find_own_file(const char *in_build, const char *installed, GError **error);

/* Sets the locale and binds the translations. Every main() calls this first. */
void ls_init_locale(void);
