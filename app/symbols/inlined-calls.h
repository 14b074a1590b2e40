/* Finds where the compiler has put copies of certain functions. */
#pragma once

#include "symbols/debug-info.h"

typedef struct {
    guint64 start, end; /* link-time addresses */
    const char *symbol; /* it lives as long as the LsDebugInfo */
} LsInlinedCode;

/* An array of LsInlinedCode, with up to about `most` pieces of the copies of those external functions whose
 * symbols `is_wanted` accepts. A function whose parameters the compiler has changed counts as a copy. It
 * reads all units.
 */
GArray *ls_debug_info_find_inlined(LsDebugInfo *info,
                                   gboolean (*is_wanted)(const char *symbol, gpointer data), gpointer data,
                                   guint most);

/* Whether it describes the function at a link-time address, and so the calls that are inlined there. */
gboolean ls_debug_info_covers(LsDebugInfo *info, guint64 address);

/* Adds the symbols of all that is inlined in that function to a set. */
void ls_debug_info_list_inlined(LsDebugInfo *info, guint64 address, GHashTable *symbols);
