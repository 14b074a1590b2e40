#include "report/sources.h"

#include "base/text-safe.h"
#include "symbols/debuginfod.h"

#include <glib/gstdio.h>

enum { LARGEST_SOURCE = 16 * 1024 * 1024, LONGEST_LINE = 200 };

/* A capture from elsewhere can name any file, and a report is made to be passed on: so only source code is
 * read. */
static gboolean is_source_name(const char *path)
{
    return g_regex_match_simple(
        "\\.([chdlmsy]|cc|hh|[ch](pp|xx|\\+\\+)|[it](pp|cc)|in[cl]|mm|rs|zig|vala|cu|f(90)?)$", path,
        G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

/* One that cannot be shown has no lines. */
static LsSource *read_source(const char *name, const char *path)
{
    LsSource *source = g_new0(LsSource, 1);
    GStatBuf status;
    g_autofree char *contents = NULL;
    if (is_source_name(name) && g_stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size <= LARGEST_SOURCE && g_file_get_contents(path, &contents, NULL, NULL)) {
        char **lines = g_strsplit(contents, "\n", -1);
        *source = (LsSource){lines, g_strv_length(lines), status.st_mtime};
    }
    return source;
}

static void free_source(gpointer source)
{
    g_strfreev(((LsSource *)source)->lines);
    g_free(source);
}

GHashTable *ls_sources_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_source);
}

const LsSource *ls_report_find_source(const LsReport *report, const LsFrame *frame)
{
    if (!frame->file || !frame->line)
        return NULL;
    const char *directory = report->snapshot->directory;
    g_autofree char *path =
        g_canonicalize_filename(frame->file, directory && *directory == '/' ? directory : NULL);
    const LsModule *module = ls_frame_module(report->snapshot->symbols, frame);
    const char *downloaded = module ? ls_downloaded_source(module->build_id, frame->file) : NULL;
    LsSource *source = g_hash_table_lookup(report->sources, downloaded ?: path);
    if (!source) {
        source = read_source(path, downloaded ?: path);
        /* A server has the very file that the module was built from. */
        source->modified = downloaded ? 0 : source->modified;
        g_hash_table_insert(report->sources, g_strdup(downloaded ?: path), source);
    }
    return frame->line <= source->n_lines ? source : NULL;
}

gboolean ls_source_is_newer(const LsSource *source, const LsModule *module)
{
    return module && module->modified && source->modified > module->modified;
}

char *ls_source_format_line(const LsSource *source, guint number)
{
    g_autoptr(GString) spaced = g_string_new(source->lines[number - 1]);
    g_string_replace(spaced, "\t", "    ", 0);
    g_autofree char *safe = ls_text_safe(g_strchomp(spaced->str));
    return ls_text_shorten(safe, LONGEST_LINE);
}
