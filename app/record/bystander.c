#include "record/bystander.h"

#include "symbols/symbolizer.h"

#include <string.h>

/* As in "timeout 10 perl script.pl", but not "make CC=/usr/bin/gcc". */
static gboolean is_named_by_user(const char *name, const LsLineage *lineage)
{
    for (const char *const *argument = lineage->command; *argument; argument++) {
        if (!strchr(*argument, '=') && g_str_equal(basename(*argument), basename(name)))
            return ls_path_is_system(lineage->launched);
    }
    return FALSE;
}

gboolean ls_is_bystander(const char *executable, const char *name, const LsLineage *lineage)
{
    static const char *const shells[] = {"sh",   "dash", "bash", "zsh",     "ksh", "ksh93",
                                         "mksh", "fish", "tcsh", "busybox", NULL};
    static const char *const test_runners[] = {"ctest", "gmake", "make", "ninja", NULL};
    if (!ls_path_is_system(executable))
        return FALSE;
    if (g_strv_contains(shells, basename(executable)) || g_strv_contains(test_runners, basename(executable)))
        return TRUE;
    /* For a script that begins with "#!/usr/bin/env python3", the interpreter is the user's program. */
    gboolean is_interpreter = g_strcmp0(lineage->replaced, lineage->launched) == 0 &&
                              g_str_equal(basename(lineage->launched), "env");
    return !g_str_equal(executable, lineage->launched) && !is_interpreter && !is_named_by_user(name, lineage);
}
