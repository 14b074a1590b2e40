/* The app's end of a supervisor process; see supervisor/protocol.h. Threads may share one. */
#pragma once

#include "process/supervisor/protocol.h"

#include <glib.h>

typedef struct LsSupervisor LsSupervisor;

/* A program for the supervisor to start. */
typedef struct {
    char **arguments; /* from NEWS_FD on */
    char **environment;
    int descriptors[2]; /* that the arguments name, or -1 */
} LsSupervisedLaunch;

/* With a NULL `launch`, it serves only to stop processes that were started elsewhere. */
LsSupervisor *ls_supervisor_start(const LsSupervisedLaunch *launch, GError **error);

/* The process stays for as long as its program has descendants. */
void ls_supervisor_free(LsSupervisor *supervisor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsSupervisor, ls_supervisor_free)

int ls_supervisor_get_pid(const LsSupervisor *supervisor);

/* Continues it if somebody has stopped it, as it could not tell of the program's end. */
void ls_supervisor_keep_running(const LsSupervisor *supervisor);

/* A pair of sockets of the kind that the supervisor speaks over. */
gboolean ls_supervisor_open_channel(int ends[2], GError **error);

/* Whether the program's process group has been sent that signal since this was last asked. */
gboolean ls_supervisor_confirm_signal(LsSupervisor *supervisor, int signal_number);

/* Orders are given, and what follows their receipts is received, between these two. */
void ls_supervisor_lock(LsSupervisor *supervisor);
void ls_supervisor_unlock(LsSupervisor *supervisor);

/* The receipt's error is EPIPE if the supervisor is gone. */
LsReceipt ls_supervisor_order(LsSupervisor *supervisor, const LsOrder *order);
gboolean ls_supervisor_order_with(LsSupervisor *supervisor, const LsOrder *order, int descriptor);
gboolean ls_supervisor_receive(LsSupervisor *supervisor, gpointer message, gsize size);
