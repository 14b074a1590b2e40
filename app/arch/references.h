/* Finds the addresses that machine code names. All are link-time addresses. */
#pragma once

#include "preload/protocol.h"

#include <glib.h>

typedef struct {
    guint64 address;
    gboolean is_call; /* or a jump: to that address, or through the pointer that is stored there */
} LsReference;

typedef struct {
    const guint8 *bytes;
    LsRange range;
    gboolean is_fixed; /* the program is not position-independent, so a constant may be an address */
} LsCode;

/* An array of LsReference, in the order of the instructions. */
GArray *ls_code_list_references(LsCode code);

/* Much quicker than that, and FALSE only if it has no reference into any of the targets. Those are LsRange,
 * in order and apart. */
gboolean ls_code_may_refer(LsCode code, const GArray *targets);
