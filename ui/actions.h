#pragma once

#include <gio/gio.h>

static inline void ls_action_enable(GActionMap *actions, const char *name, gboolean enabled)
{
    g_simple_action_set_enabled(G_SIMPLE_ACTION(g_action_map_lookup_action(actions, name)), enabled);
}
