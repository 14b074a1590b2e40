/* Chooses the frame that an allocation is named for. Immutable once made, so threads may share it. */
#pragma once

#include "symbols/symbols.h"

typedef enum {
    LS_FRAME_WRAPPER, /* only passes an allocation on, or the user asked to skip it */
    LS_FRAME_LIBRARY, /* in a system library, or inlined from a system header */
    LS_FRAME_OWN,
} LsFrameRole;

typedef struct LsBlame LsBlame;

/* Each of `skip` (which may be NULL) is a function's name, or a regular expression between slashes. */
gboolean ls_blame_validate_skip(const char *const *skip, GError **error);

/* Entries of `skip` that do not validate match nothing. */
LsBlame *ls_blame_new(LsSymbols *symbols, const char *const *skip);
void ls_blame_free(LsBlame *blame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsBlame, ls_blame_free)

LsFrameRole ls_blame_role(const LsBlame *blame, const LsFrame *frame);

/* `frames` holds const LsFrame pointers, innermost first, and is not empty. Returns the index of the site:
 * the first frame of the user's own code, or, if there is none, the first that is no wrapper, nor a helper
 * that a well-known wrapper called. */
guint ls_blame_find_site(const LsBlame *blame, const GPtrArray *frames);
