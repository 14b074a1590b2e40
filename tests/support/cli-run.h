/* Runs the real leakscope-cli, and asserts on its JSON report.
 *
 *   g_autoptr(CliRun) run = cli_run(ARGS("--max-depth", "8"), ARGS(program, "argument"));
 *   cli_assert_status(run, 23);
 *   cli_assert_total(run->process, "lost", 48, 2);
 *   cli_assert_leak(run->process, "lost", 48, 2, "make_node", "list.c", 12);
 *
 * A failed assertion first prints what the last run wrote to stderr, which has the text report. */
#pragma once

#include <gio/gio.h>
#include <json-glib/json-glib.h>

#define ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    int status; /* 128+N if signal N ended the CLI itself */
    char *out;
    char *err;
    JsonObject *json;    /* the whole report, or NULL if none was written */
    JsonObject *process; /* the first of its processes, or NULL */

    /* From cli_start() until cli_finish(): */
    GSubprocess *cli;
    char *folder;
} CliRun;

const char *cli_path(void);

/* `leakscope-cli run` with a JSON report. `options` may be NULL. */
CliRun *cli_run(const char *const *options, const char *const *command);

/* Any command. If it prints JSON, that is parsed. */
CliRun *cli_call(const char *const *arguments);

/* cli_run() in steps, for a test that talks to the program. Its stdin is a pipe, which cli_finish() closes.
 */
CliRun *cli_start(const char *const *options, const char *const *command);
/* Likewise for `leakscope-cli attach`, and for any command without a report. */
CliRun *cli_attach(const char *const *options, int pid);
CliRun *cli_begin(const char *const *arguments);
void cli_send(CliRun *run, const char *text);
/* Until stdout or stderr contains the text. Updates `out` and `err`. */
void cli_wait_for(CliRun *run, const char *text);
void cli_finish(CliRun *run);

void cli_run_free(CliRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CliRun, cli_run_free)

/* A path is keys and indices between dots, such as "checks.-1.totals.lost.bytes"; -1 is the last. Only
 * cli_find() accepts one that leads nowhere, and gives NULL. */
JsonNode *cli_find(JsonObject *from, const char *path);
JsonObject *cli_object(JsonObject *from, const char *path);
gint64 cli_int(JsonObject *from, const char *path);
double cli_double(JsonObject *from, const char *path);
gboolean cli_boolean(JsonObject *from, const char *path);
const char *cli_string(JsonObject *from, const char *path); /* NULL for null */
guint cli_length(JsonObject *from, const char *path);

/* The first object in the array at `path` that has the string `value` at `key`, itself a path; or NULL. */
JsonObject *cli_search(JsonObject *from, const char *path, const char *key, const char *value);

void cli_assert_status(const CliRun *run, int status);
void cli_assert_contains(const char *text, const char *part);

/* These look at the last check of a process, which must be complete. `kind` is "lost", "indirect" and so on.
 */
void cli_assert_total(JsonObject *process, const char *kind, gint64 bytes, gint64 blocks);
/* Nothing is lost, directly, indirectly or possibly. */
void cli_assert_clean(JsonObject *process);
/* Returns that leak. `file` is the end of a path, or NULL for any; `line` may be 0 for any. */
JsonObject *cli_assert_leak(JsonObject *process, const char *kind, gint64 bytes, gint64 blocks,
                            const char *function, const char *file, int line);
