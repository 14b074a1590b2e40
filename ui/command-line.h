/* leakscope [OPTION…] [PROGRAM [ARG…] | CAPTURE] */
#pragma once

#include "record/run-options.h"

typedef struct {
    char **options; /* the words before the operands, the first being our own name */
    char **operands;
    gboolean show_version;
    gboolean downloads_symbols;
} LsCommandLine;

/* Prints the help and exits, if asked to. */
LsCommandLine *ls_command_line_parse(char **argv, GError **error);
void ls_command_line_free(LsCommandLine *command_line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsCommandLine, ls_command_line_free)

/* The options for a run, without a command. Each call reads the suppression files again, so that a run heeds
 * rules that were added since the one before. */
LsRunOptions *ls_command_line_run_options(const LsCommandLine *command_line, GError **error);
