/* Makes the code of a detour; see preload/attach/interface.h. */
#pragma once

#include "arch/abi.h"

#include <glib.h>

enum { LS_DETOUR_CODE_SIZE = 64 };

typedef struct {
    guint64 words[LS_DETOUR_CODE_SIZE / sizeof(guint64)]; /* the gate, and the displaced instructions */
    guint64 resume;
    guint64 original, jumping; /* the function's first word */
} LsDetourCode;

/* `code` is all of the function's, and at least a word. The result is to lie at `place`, and its gate jumps
 * to the address that is stored at `target`. Returns FALSE if the function is out of reach, or its start
 * cannot be moved. A query neither allocates nor throws, so no stack need be unwound from its callees. */
gboolean ls_detour_make(const guint8 *code, LsRange function, guint64 place, guint64 target,
                        gboolean is_query, LsDetourCode *detour);
