/* What the tests of this folder share. */
#pragma once

#include "support/scratch.h"

/* As in programs/common.h. */
enum { LOST_BYTES = 77 };

#define PROGRAM(name) (PROGRAMS_DIR "/" name)

/* Waits for a condition, for long enough that only a hang can fail. */
#define AWAIT(condition)                                                                                     \
    for (gint64 deadline = g_get_monotonic_time() + 100 * G_TIME_SPAN_SECOND; !(condition); g_usleep(1000))  \
    g_assert_cmpint(g_get_monotonic_time(), <, deadline)

/* The process was checked to its end, and lost one block of that size in lose(), and nothing else. */
void assert_lost_only(JsonObject *process, int bytes);

/* The program succeeds and prints the same with and without Leakscope, and its one leak is found. */
CliRun *run_unnoticed(const char *const *options, const char *const *command);

/* Waits for the program's say(word), and returns the process id that came with it. */
int await_word(CliRun *run, const char *word);

/* The letter from /proc, or 'X' if the process is gone. */
char state_of(int pid);
gboolean has_ended(int pid);

/* Those of the report's processes whose executable has that name. */
GPtrArray *processes_named(const CliRun *run, const char *name);
JsonObject *only_process_named(const CliRun *run, const char *name);

/* Adds up a counter of the sites in one function. */
gint64 sum_sites(JsonObject *process, const char *function, const char *counter);

/* Adds a test for each name, which is also its data and the end of its path. */
void add_each(const char *group, const char *const *names, GTestDataFunc test);
