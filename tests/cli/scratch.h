/* Files and outside tools for the CLI's tests. Each test runs in an empty folder of its own. */
#pragma once

#include "support/cli-run.h"

void scratch_init(int *argc, char ***argv);
void scratch_add_test(const char *path, GTestFunc test);

char *scratch_read(const char *name);
void scratch_write(const char *name, const char *text);
guint scratch_count_files(void);

/* Runs a shell script, in which $CLI is leakscope-cli. Returns its stdout, and asserts its exit status. */
char *scratch_shell(int status, const char *script);

/* Runs the CLI, which must refuse with status 125 and those words. */
void assert_refused(const char *const *arguments, const char *words);

/* Compiles programs/orders.c, as ./orders. */
void scratch_build_orders(void);

/* Asserts that a script succeeds, and prints exactly that. */
void assert_prints(const char *script, const char *expected);
