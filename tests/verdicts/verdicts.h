/* What the tests of verdicts share. */
#pragma once

#include "support/cli-run.h"

/* Of the block that make_block() allocates in the programs. */
enum { BLOCK_SIZE = 77 };

/* The path of a program or library that was built from programs/. Not to be freed. */
const char *program(const char *name);

/* Runs a command with NAME=value in its environment. `process` of the result is the command's. */
CliRun *run_with(const char *setting, const char *const *command);

/* Just that much is lost, all of it from `function`, and nothing is indirectly or possibly lost. */
void assert_only_leak(const CliRun *run, gint64 bytes, gint64 blocks, const char *function);

void assert_no_leak(const CliRun *run);

/* No leak if `held`, and else just the block from make_block(). */
void assert_verdict(const CliRun *run, gboolean held);

static inline const char *held_or_dropped(gboolean held)
{
    return held ? "held" : "dropped";
}

void add_case(const char *group, const char *name, gconstpointer data, GTestDataFunc test);

/* Each name is also its test's data. */
void add_cases(const char *group, const char *const *names, GTestDataFunc test);
