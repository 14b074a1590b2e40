/* A program that the test starts by itself, with no Leakscope, and that waits for it to look. */
#pragma once

#include "support/scratch.h"

typedef struct {
    GSubprocess *process;
    int pid;
    char *out; /* up to its line "ready" */
} Subject;

/* The path of one of this folder's programs, or else of one of tests/verdicts. It is never freed. */
const char *subject_path(const char *name);

Subject *subject_start(const char *const *command);

/* Closes its stdin, and asserts that it then ends well, unless it has been dumped. */
void subject_free(Subject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_free)

/* These give JSON. */
CliRun *check_pid(int pid);
CliRun *check_core(const char *path);

/* Has the kernel dump it into the working folder, as "core". Returns FALSE, and skips the test, on a system
 * that puts cores elsewhere. */
gboolean subject_dump(Subject *subject);

/* Likewise by gcore, after which it runs on. */
gboolean subject_gcore(const Subject *subject);

/* Of a run's last check. `kind` is "lost", "possible" and so on. */
gint64 count_blocks(const CliRun *run, const char *kind);

/* A check of the program "guests" has all its leaks, types and holders, and nothing else. */
void assert_guests(const CliRun *run);

void assert_refusal(CliRun *run, const char *words); /* and frees the run */
