#include "explain/loops.h"

static void add_exit(GArray *exits, guint64 address)
{
    for (guint i = 0; i < exits->len; i++) {
        if (g_array_index(exits, guint64, i) == address)
            return;
    }
    g_array_append_val(exits, address);
}

GArray *ls_list_loop_exits(const LsProbe *probe, LsRange code, LsRegisterSet watched, gboolean *is_complete)
{
    GArray *exits = g_array_new(TRUE, FALSE, sizeof(guint64));
    LsEffect effect = {.next = code.start};
    *is_complete = TRUE;
    while (effect.next < code.end) {
        *is_complete &= ls_probe_decode(probe, effect.next, &effect);
        gboolean leaves = effect.target && !ls_range_contains(code, effect.target);
        *is_complete &= effect.flow != LS_FLOW_JUMP || effect.target;
        /* A jump has the line of its `return` or `break`, so it is to be stepped. */
        if (effect.flow == LS_FLOW_RETURN || (effect.flow == LS_FLOW_JUMP && leaves) ||
            effect.written & watched)
            add_exit(exits, effect.address);
        else if (effect.flow == LS_FLOW_BRANCH && leaves)
            add_exit(exits, effect.target);
    }
    if (effect.flow != LS_FLOW_JUMP && effect.flow != LS_FLOW_RETURN)
        add_exit(exits, effect.next);
    return exits;
}
