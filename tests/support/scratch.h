/* Tests that run in an empty folder of their own, with files and outside tools. */
#pragma once

#include "support/cli-run.h"

void scratch_add_test(const char *path, GTestFunc test);
/* `data` is passed to `test`, and stays the caller's. */
void scratch_add_data_test(const char *path, GTestDataFunc test, gconstpointer data);

char *scratch_read(const char *name);
void scratch_write(const char *name, const char *text);
guint scratch_count_files(void);

/* Returns the command's stdout, and asserts its exit status. */
char *scratch_spawn(int status, const char *const *command);

/* Likewise for a shell script, in which $CLI is leakscope-cli. */
char *scratch_shell(int status, const char *script);
