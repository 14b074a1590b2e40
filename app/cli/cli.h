/* The commands of leakscope-cli, and what they share. A command gets the arguments from its own name on, and
 * returns the exit status. */
#pragma once

#include "analysis/outcome.h"
#include "report/report.h"

int ls_command_run(int argc, char **argv);
int ls_command_attach(int argc, char **argv);
int ls_command_check(int argc, char **argv);
int ls_command_mark(int argc, char **argv);
int ls_command_explain(int argc, char **argv);
int ls_command_explain_process(int argc, char **argv);
int ls_command_report(int argc, char **argv);
int ls_command_diff(int argc, char **argv);

/* A line of our own on stderr, which the program may be writing to as well. */
void ls_cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Says what went wrong, and returns the exit status for it. */
int ls_cli_fail(const GError *error);

/* The same for a command that was used wrongly. */
int ls_cli_refuse(const char *message);

/* `entries` may be NULL. */
GOptionContext *ls_cli_context_new(const char *operands, const char *summary, const GOptionEntry *entries);

/* Leaves the operands in `argv`, from its start, and returns how many there are; or says what is wrong, and
 * returns -1. */
int ls_cli_parse(GOptionContext *context, int argc, char ***argv);

/* The same for a command whose one operand is a process id. Returns that, or 0. */
int ls_cli_parse_pid(GOptionContext *context, int argc, char **argv);

/* The entry for --fail-on, which collects `lists`. */
GOptionEntry ls_cli_fail_on_entry(char ***lists);

GOptionEntry ls_cli_show_contents_entry(gboolean *value);

/* `lists` may be NULL. Says what is wrong if it returns FALSE. */
gboolean ls_cli_parse_fail_on(char **lists, LsFailOn *fail_on);

/* The options of `report` and `diff` that change how a capture is read. */
typedef struct {
    char **skip;
    char **suppression_files;
} LsCaptureOptions;

void ls_capture_options_clear(LsCaptureOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LsCaptureOptions, ls_capture_options_clear)

void ls_cli_add_capture_options(GOptionContext *context, LsCaptureOptions *options);

/* Replaces each of the snapshots. The rules are read once, since they may come from a pipe. */
gboolean ls_cli_apply_capture_options(const LsCaptureOptions *options, LsSnapshot **const *snapshots,
                                      guint count, GError **error);

/* The format that `key` names, or else that of `path`, or else text. Both may be NULL. */
gboolean ls_cli_choose_format(const char *key, const char *path, LsFormat *format, GError **error);

/* To stdout if `path` is NULL. */
gboolean ls_cli_write_report(const LsSnapshot *snapshot, LsFormat format, const char *path, GError **error);

/* The exit status for the snapshot that a running Leakscope sent. */
int ls_cli_judge_reply(const LsSnapshot *snapshot, LsFailOn fail_on);

/* Whether both name one regular file, which need not exist yet. */
gboolean ls_cli_same_file(const char *one, const char *other);
