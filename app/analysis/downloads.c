#include "analysis/downloads.h"

#include "analysis/functions.h"
#include "base/text-safe.h"
#include "snapshot/explained.h"
#include "symbols/debuginfod.h"

#include <glib/gi18n.h>

enum { MOST_SOURCES = 50, MOST_NAMES = 4 };

typedef struct {
    const LsModule *module;
    const char *file; /* NULL for the debug file */
} Wanted;

typedef struct {
    LsDownload *download;
    LsDownloadProgress progress;
} Transfer;

void ls_download_clear(LsDownload *download)
{
    g_clear_pointer(&download->not_found, g_ptr_array_unref);
    g_clear_error(&download->error);
}

static gboolean report_transfer(guint64 bytes, guint64 total, gpointer data)
{
    Transfer *transfer = data;
    transfer->progress.bytes = bytes;
    transfer->progress.total = total;
    return transfer->download->report(&transfer->progress, transfer->download->data);
}

static gboolean ends_download(const GError *error)
{
    return g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED) ||
           g_error_matches(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT);
}

static void fetch_all(LsDownload *download, const GArray *list)
{
    Transfer transfer = {download};
    g_autoptr(LsDebuginfod) client = list->len && !download->error
                                         ? ls_debuginfod_new(report_transfer, &transfer, &download->error)
                                         : NULL;
    for (guint i = 0; client && i < list->len && !ends_download(download->error); i++) {
        const Wanted *wanted = &g_array_index(list, Wanted, i);
        const char *build_id = wanted->module->build_id;
        g_autofree char *name = g_path_get_basename(wanted->file ?: wanted->module->path);
        transfer.progress = (LsDownloadProgress){name, wanted->file != NULL, i + 1, list->len};
        g_autoptr(GError) error = NULL;
        if (wanted->file ? ls_debuginfod_fetch_source(client, build_id, wanted->file, &error)
                         : ls_debuginfod_fetch_debug_file(client, build_id, &error)) {
            download->n_fetched++;
        } else if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND)) {
            if (!download->error || ends_download(error)) {
                g_clear_error(&download->error);
                download->error = g_steal_pointer(&error);
            }
        } else if (!wanted->file) {
            download->not_found = download->not_found ?: g_ptr_array_new_with_free_func(g_free);
            g_ptr_array_add(download->not_found, g_steal_pointer(&name));
        }
    }
}

static void want(GArray *list, const LsModule *module, const char *file)
{
    for (guint i = 0; i < list->len; i++) {
        const Wanted *known = &g_array_index(list, Wanted, i);
        if (g_str_equal(known->module->build_id, module->build_id) && g_strcmp0(known->file, file) == 0)
            return;
    }
    g_array_append_vals(list, &(Wanted){module, file}, 1);
}

static void mark_modules(const LsSymbols *symbols, const GArray *stacks, guint8 *is_used)
{
    for (LsStackId id = LS_FIRST_STACK; id < stacks->len; id++) {
        guint32 module =
            ls_symbols_location(symbols, g_array_index(stacks, LsStackNode, id).location)->module;
        if (module != LS_NO_MODULE)
            is_used[module] = TRUE;
    }
}

void ls_download_symbols(LsDownload *download, const LsSnapshot *snapshot, const LsProcess *process)
{
    const LsSymbols *symbols = snapshot->symbols;
    g_autofree guint8 *is_used = g_new0(guint8, symbols->modules->len + 1);
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *other = g_ptr_array_index(snapshot->processes, i);
        if (process ? other == process : i == 0 || !other->status.bystander)
            mark_modules(symbols, other->stacks, is_used);
    }
    for (guint i = 0; i < snapshot->explanations->len; i++)
        mark_modules(symbols, ((const LsExplanation *)snapshot->explanations->pdata[i])->stacks, is_used);
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Wanted));
    for (guint i = 0; i < symbols->modules->len; i++) {
        const LsModule *module = &g_array_index(symbols->modules, LsModule, i);
        if (is_used[i] && module->names != LS_NAMES_LINES && module->build_id &&
            !(download->skips_tried && ls_debuginfod_has_tried(module->build_id)))
            want(list, module, NULL);
    }
    fetch_all(download, list);
}

static void want_source(GArray *list, const LsSymbols *symbols, const LsFrame *frame)
{
    const LsModule *module = frame ? ls_frame_module(symbols, frame) : NULL;
    if (module && list->len < MOST_SOURCES && ls_debuginfod_can_name_source(module->build_id, frame->file) &&
        !g_file_test(frame->file, G_FILE_TEST_EXISTS))
        want(list, module, frame->file);
}

static void want_explained_sources(GArray *list, const LsSymbols *symbols, const LsExplanation *explanation)
{
    const LsStep *drop = ls_explanation_drop(explanation);
    if (drop)
        want_source(list, symbols, ls_explanation_frame(symbols, explanation, drop->stack, drop->site));
    for (guint i = 0; i < explanation->references->len; i++) {
        const LsReference *reference = &g_array_index(explanation->references, LsReference, i);
        want_source(list, symbols,
                    ls_explanation_frame(symbols, explanation, reference->stack, reference->site));
    }
}

static void want_sites(GArray *list, const LsFunctions *functions, const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    for (guint i = 0; check && i < check->leaks->len; i++) {
        const LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        if (leak->verdict <= LS_VERDICT_POSSIBLE)
            want_source(list, functions->symbols, ls_functions_site(functions, process->stacks, leak->stack));
    }
    for (guint i = 0; i < process->growth->len; i++) {
        LsStackId stack = g_array_index(process->growth, LsGrowth, i).stack;
        want_source(list, functions->symbols, ls_functions_site(functions, process->stacks, stack));
    }
}

void ls_download_sources(LsDownload *download, const LsSnapshot *snapshot)
{
    g_autoptr(LsFunctions) functions =
        ls_functions_new(snapshot->symbols, (const char *const *)snapshot->skip);
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Wanted));
    for (guint i = 0; i < snapshot->explanations->len; i++)
        want_explained_sources(list, snapshot->symbols, snapshot->explanations->pdata[i]);
    for (guint i = 0; i < snapshot->processes->len; i++)
        want_sites(list, functions, snapshot->processes->pdata[i]);
    fetch_all(download, list);
}

char *ls_download_describe_progress(const LsDownloadProgress *progress)
{
    g_autofree char *name = ls_text_safe(progress->name);
    g_autofree char *what =
        g_strdup_printf(progress->is_source ? _("Downloading the source file %s (%u of %u).")
                                            : _("Downloading the symbols of %s (%u of %u)."),
                        name, progress->number, progress->count);
    g_autofree char *bytes = ls_format_size(progress->bytes), *total = ls_format_size(progress->total);
    g_autofree char *share = progress->total ? g_strdup_printf(_("%s of %s so far."), bytes, total)
                                             : g_strdup(_("Waiting for the server."));
    return g_strjoin(" ", what, share, NULL);
}

char *ls_download_describe_not_found(const LsDownload *download)
{
    const GPtrArray *names = download->not_found;
    if (!names)
        return NULL;
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, MOST_NAMES); i++)
        g_string_append_printf(list, i ? ", %s" : "%s", (const char *)names->pdata[i]);
    g_autofree char *safe = ls_text_safe(list->str);
    guint rest = names->len - MIN(names->len, MOST_NAMES);
    return rest ? g_strdup_printf(ngettext("No server has the symbols of %s and %u more module.",
                                           "No server has the symbols of %s and %u more modules.", rest),
                                  safe, rest)
                : g_strdup_printf(_("No server has the symbols of %s."), safe);
}
