/* Finds the best holder of the block in the whole process, which is stopped. */
#pragma once

#include "explain/pursuit-private.h"

/* From the worst to the best. */
typedef enum {
    LS_FOUND_NOTHING,
    LS_FOUND_UNSURE,       /* something holds it, or may, that cannot be watched */
    LS_FOUND_CURSOR,       /* a word that points into the middle, or is stale */
    LS_FOUND_TEMPORARY,    /* a frame has a copy, which may be stale */
    LS_FOUND_BACK_POINTER, /* a word in a block that may be lost together with it */
    LS_FOUND_VARIABLE,
    LS_FOUND_LASTING, /* a global, or a word in a block that does not depend on it */
} LsFoundKind;

typedef struct {
    LsFoundKind kind;
    LsWord words[2]; /* as in the pursuit */
    int tid;         /* these two name a frame */
    guint64 frame_end;
    gboolean is_new; /* the thread that stopped last has just put it there */
    guint64 carrier; /* a block that leads to this one, and that only a thread holds; or 0 */
    gboolean owns_origin;
    gboolean has_later_loss; /* a younger block from the same stack has been lost meanwhile */
} LsFinding;

static inline gboolean ls_finding_is_frame(const LsFinding *finding)
{
    return finding->kind == LS_FOUND_TEMPORARY || finding->kind == LS_FOUND_VARIABLE;
}

/* Replaces what `finding` had. */
void ls_search(LsPursuit *pursuit, LsFinding *finding);
void ls_finding_clear(LsFinding *finding);

/* Whether a search that is only useful, and not needed, can be afforded. */
gboolean ls_search_is_affordable(const LsPursuit *pursuit);
