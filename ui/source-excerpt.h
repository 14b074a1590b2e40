/* The part of a source file around one line. GTK takes too long over the whole of a generated file. */
#pragma once

#include <glib.h>

enum { LS_EXCERPT_REACH = 1500 /* lines on each side */ };

typedef struct {
    char *path; /* absolute */
    char *text; /* valid UTF-8, with overlong lines cut */
    guint first_line;
    guint last_line;
    gint64 modified; /* seconds since the epoch */
} LsExcerpt;

/* Blocks. Looks for `file` from `directory` (NULL for ours), and then for ever shorter tails of its path in
 * each of `folders`. NULL if it is nowhere. */
LsExcerpt *ls_excerpt_read(const char *file, guint line, const char *directory, const char *const *folders);

void ls_excerpt_free(LsExcerpt *excerpt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsExcerpt, ls_excerpt_free)
