/* Starts the program under a supervisor. */
#pragma once

#include "process/supervisor.h"
#include "record/linked/linked-allocator.h"
#include "record/run-options.h"

typedef struct {
    LsSupervisor *supervisor;
    int pid;  /* the program's */
    int news; /* a socket */
} LsLauncher;

/* `socket_name` is where the helper is to connect. Returns once the program has been executed. */
LsLauncher *ls_launcher_start(const LsRunOptions *options, LsLinkedAllocators *allocators,
                              const char *socket_name, GError **error);

/* The supervisor stays for as long as the program has descendants. */
void ls_launcher_free(LsLauncher *launcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsLauncher, ls_launcher_free)

/* Returns FALSE once the supervisor has gone. */
gboolean ls_launcher_read_news(LsLauncher *launcher, LsNews *news);
