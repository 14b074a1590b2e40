#include "cli/download.h"

#include "analysis/downloads.h"
#include "cli/cli.h"
#include "snapshot/explained.h"
#include "symbols/debuginfod.h"

#include <glib/gi18n.h>
#include <signal.h>

#define REPORT_INTERVAL (5L * G_USEC_PER_SEC)

typedef struct {
    guint number;
    gboolean is_source;
    gint64 time; /* 0 before the first line */
} LastLine;

static gboolean is_wanted, has_given_up;
static volatile sig_atomic_t is_interrupted;

static gboolean parse_option(const char *option, const char *value, gpointer data, GError **error)
{
    return is_wanted = ls_debuginfod_check(error);
}

GOptionEntry ls_cli_debuginfod_entry(void)
{
    return (GOptionEntry){
        .long_name = "debuginfod",
        .flags = G_OPTION_FLAG_NO_ARG,
        .arg = G_OPTION_ARG_CALLBACK,
        .arg_data = parse_option,
        .description = N_("Download missing symbols and sources from the servers in DEBUGINFOD_URLS"),
    };
}

static gboolean report_progress(const LsDownloadProgress *progress, gpointer data)
{
    LastLine *last = data;
    gint64 now = g_get_monotonic_time();
    if (!last->time)
        ls_cli_say(_("Ctrl-C skips the downloads, and reports without them."));
    if (progress->number != last->number || progress->is_source != last->is_source ||
        now > last->time + REPORT_INTERVAL) {
        g_autofree char *line = ls_download_describe_progress(progress);
        ls_cli_say("%s", line);
        *last = (LastLine){progress->number, progress->is_source, now};
    }
    return !is_interrupted;
}

static void interrupt(int number)
{
    is_interrupted = TRUE;
}

void ls_cli_download(LsSnapshot **snapshot)
{
    if (!is_wanted || !*snapshot)
        return;
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART}, on_interrupt, on_terminate;
    sigaction(SIGINT, &action, &on_interrupt);
    sigaction(SIGTERM, &action, &on_terminate);
    g_auto(LsDownload) download = {report_progress, &(LastLine){0}, .skips_tried = TRUE};
    if (!has_given_up)
        ls_download_symbols(&download, *snapshot, NULL);

    g_autoptr(LsRenamer) renamer = ls_renamer_new(NULL);
    *snapshot = ls_snapshot_rename(*snapshot, renamer);
    if (!has_given_up)
        ls_download_sources(&download, *snapshot);
    sigaction(SIGINT, &on_interrupt, NULL);
    sigaction(SIGTERM, &on_terminate, NULL);

    g_autofree char *not_found = ls_download_describe_not_found(&download);
    if (not_found)
        ls_cli_say("%s", not_found);
    if (download.error)
        ls_cli_say("%s", download.error->message);
    has_given_up |= download.error != NULL;
}
