/* The steps of `run`, which `attach` and `explain` take too. */
#pragma once

#include "analysis/outcome.h"
#include "record/control.h"

typedef struct {
    LsRunOptions *options;
    char *capture; /* the files to write, whose names may hold %p */
    char **reports;
    char *format_key;
    char **fail_on_lists;
    LsFailOn fail_on;
    int pid;        /* to attach to, or 0 */
    double seconds; /* to stay attached for, or 0 */
    char *error_exitcode_text;
    int error_exitcode; /* or -1 */
    LsControl *control;
} LsRun;

LsRun *ls_run_new(void);
void ls_run_free(LsRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsRun, ls_run_free)

/* Parsing fills `run`. */
GOptionContext *ls_run_context_new(LsRun *run, const char *operands, const char *summary);

/* Takes in the command, and tests the options and the outputs. Returns 0, or the exit status once it has said
 * what is wrong. */
int ls_run_prepare(LsRun *run, int n_words, char **command);

/* Starts a session that `leakscope-cli check` can reach. ls_cli_watch() must follow. */
LsSession *ls_run_start(LsRun *run, const LsRunOptions *options, GError **error);

/* Runs the program to its end, or attaches until it is time to detach. */
LsSnapshot *ls_run_record(LsRun *run, GError **error);

/* Writes the report and the outputs, and returns the exit status. */
int ls_run_report(const LsRun *run, const LsSnapshot *snapshot);
