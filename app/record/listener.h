/* The socket at which helpers greet us. */
#pragma once

#include "preload/protocol.h"

#include <glib.h>

typedef struct LsListener LsListener;

/* Returns whether the process may speak. */
typedef gboolean (*LsAdmitFunc)(int pid, gpointer data);

/* Returns the answer. `file` may be set to a descriptor to send with it, which is then closed. */
typedef gboolean (*LsGreetFunc)(int pid, const LsGreeting *greeting, int *file, gpointer data);

/* Helpers can connect from now on, and wait. */
LsListener *ls_listener_new(GError **error);
void ls_listener_free(LsListener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsListener, ls_listener_free)

const char *ls_listener_get_name(const LsListener *listener);

/* The functions run in `context`, on whose thread the listener must then be freed. */
void ls_listener_serve(LsListener *listener, GMainContext *context, LsAdmitFunc admit, LsGreetFunc greet,
                       gpointer data);

/* An array of the LsMissedGreeting that processes have noted since the last call. Those whose senders wait
 * are answered instead. */
GArray *ls_listener_take_missed(LsListener *listener);
