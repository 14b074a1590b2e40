/* What the tests of this folder share. */
#pragma once

#include "unrecorded/subject.h"

/* As in the programs. */
enum { LOST_BYTES = 77, OLDER_BYTES = 1000 };

#define PROGRAM(name) (PROGRAMS_DIR "/" name)

/* Sends a word to the service, and returns its answer. */
char *ask(const Subject *subject, const char *word);
void order(const Subject *subject, const char *word);

/* Returns once it is attached. `options` may be NULL. */
CliRun *attach(int pid, const char *const *options);

/* As with Ctrl-C. */
void detach(CliRun *run);

/* The blocks of the last check that were lost from that function. */
gint64 count_lost(const CliRun *run, const char *function);
