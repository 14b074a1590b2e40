#include "report/report.h"

#include "base/error.h"
#include "base/text-safe.h"
#include "report/sources.h"

#include <glib/gi18n.h>

static const struct {
    const char *key;
    const char *extension;
    const char *title;
    void (*write)(const LsReport *report);
    gboolean heap_only;
} formats[LS_N_FORMATS] = {
    {"text", ".txt", N_("Text report"), ls_write_text},
    {"json", ".json", N_("JSON report"), ls_write_json},
    {"html", ".html", N_("Web page"), ls_write_html},
    {"valgrind-xml", ".xml", N_("Valgrind XML"), ls_write_valgrind_xml, TRUE},
    {"massif", ".massif", N_("Massif profile"), ls_write_massif, TRUE},
    {"folded", ".folded", N_("Folded stacks"), ls_write_folded},
    {"sarif", ".sarif", N_("SARIF log"), ls_write_sarif, TRUE},
};

const char *ls_format_extension(LsFormat format)
{
    return formats[format].extension;
}

const char *ls_format_title(LsFormat format)
{
    return _(formats[format].title);
}

gboolean ls_format_from_key(const char *key, LsFormat *format, GError **error)
{
    for (LsFormat candidate = 0; candidate < LS_N_FORMATS; candidate++) {
        if (g_str_equal(key, formats[candidate].key)) {
            *format = candidate;
            return TRUE;
        }
    }
    g_autofree char *safe = ls_text_safe(key);
    g_set_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                _("“%s” is not a format. Choose text, json, html, sarif, valgrind-xml, massif or folded."),
                safe);
    return FALSE;
}

LsFormat ls_format_from_path(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (g_str_has_suffix(lower, ".sarif.json"))
        return LS_FORMAT_SARIF;
    for (LsFormat format = 0; format < LS_N_FORMATS; format++) {
        if (g_str_has_suffix(lower, formats[format].extension))
            return format;
    }
    if (g_str_has_suffix(lower, ".htm"))
        return LS_FORMAT_HTML;
    return g_str_has_prefix(lower, "massif.out") ? LS_FORMAT_MASSIF : LS_FORMAT_TEXT;
}

gboolean ls_format_check_profile(LsFormat format, LsProfile profile, GError **error)
{
    if (!formats[format].heap_only || !ls_profile_is_sampled(profile))
        return TRUE;
    g_set_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                _("The %s format cannot hold a profile of time. Choose text, json, html or folded."),
                formats[format].key);
    return FALSE;
}

gboolean ls_report_write(const LsSnapshot *snapshot, LsFormat format, FILE *stream, GError **error)
{
    if (!ls_format_check_profile(format, snapshot->profile, error))
        return FALSE;
    g_autoptr(LsFunctions) functions =
        ls_functions_new(snapshot->symbols, (const char *const *)snapshot->skip);
    g_autoptr(LsDiagnosis) diagnosis = ls_diagnose_snapshot(snapshot, functions->blame);
    g_autoptr(GHashTable) sources = ls_sources_new();
    formats[format].write(&(LsReport){snapshot, snapshot->symbols, diagnosis, functions, stream, sources});
    return ls_output_flush(stream, error);
}

typedef struct {
    const LsSnapshot *snapshot;
    LsFormat format;
} Request;

static gboolean write_request(FILE *stream, gconstpointer data, GError **error)
{
    const Request *request = data;
    return ls_report_write(request->snapshot, request->format, stream, error);
}

gboolean ls_report_save(const LsSnapshot *snapshot, LsFormat format, const char *path, GError **error)
{
    return ls_format_check_profile(format, snapshot->profile, error) &&
           ls_output_save(path, write_request, &(Request){snapshot, format}, error);
}
