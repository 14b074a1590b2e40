#include "config.h"

#include "cli/cli.h"

#include "base/error.h"
#include "base/text-safe.h"
#include "suppress/snapshot-filter.h"

#include <glib/gi18n.h>
#include <sys/stat.h>

void ls_cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = ls_text_safe(message);
    fprintf(stderr, "leakscope-cli: %s\n", safe);
    fflush(stderr);
}

int ls_cli_fail(const GError *error)
{
    ls_cli_say("%s", error->message);
    if (g_error_matches(error, LS_ERROR, LS_ERROR_PROGRAM_NOT_FOUND))
        return LS_EXIT_NOT_FOUND;
    return g_error_matches(error, LS_ERROR, LS_ERROR_PROGRAM_NOT_RUNNABLE) ? LS_EXIT_NOT_RUNNABLE
                                                                           : LS_EXIT_FAILED;
}

int ls_cli_refuse(const char *message)
{
    ls_cli_say("%s", message);
    fprintf(stderr, _("See “%s --help”.\n"), g_get_prgname());
    return LS_EXIT_FAILED;
}

GOptionContext *ls_cli_context_new(const char *operands, const char *summary, const GOptionEntry *entries)
{
    GOptionContext *context = g_option_context_new(operands);
    g_option_context_set_summary(context, summary);
    if (entries)
        g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
    return context;
}

int ls_cli_parse(GOptionContext *context, int argc, char ***argv)
{
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, argv, &error)) {
        ls_cli_refuse(error->message);
        return -1;
    }
    /* GLib leaves the separator in place if anything after it looks like an option. */
    int skipped = argc > 1 && g_str_equal((*argv)[1], "--") ? 2 : 1;
    *argv += skipped;
    return argc - skipped;
}

int ls_cli_parse_pid(GOptionContext *context, int argc, char **argv)
{
    int n_operands = ls_cli_parse(context, argc, &argv);
    guint64 pid = 0;
    if (n_operands >= 0 &&
        (n_operands != 1 || !g_ascii_string_to_unsigned(argv[0], 10, 1, G_MAXINT, &pid, NULL)))
        ls_cli_refuse(_("Give one process id."));
    return (int)pid;
}

GOptionEntry ls_cli_fail_on_entry(char ***lists)
{
    return (GOptionEntry){
        "fail-on",  0,
        0,          G_OPTION_ARG_STRING_ARRAY,
        lists,      N_("Exit with 23 for these too: growth, possible, or both with a comma"),
        N_("KINDS")};
}

GOptionEntry ls_cli_show_contents_entry(gboolean *value)
{
    return (GOptionEntry){
        "show-contents",   0,     0,
        G_OPTION_ARG_NONE, value, N_("Show the first bytes of a leaked block in the text report")};
}

gboolean ls_cli_parse_fail_on(char **lists, LsFailOn *fail_on)
{
    *fail_on = 0;
    for (; lists && *lists; lists++) {
        g_auto(GStrv) words = g_strsplit(**lists ? *lists : " ", ",", -1);
        for (char **word = words; *word; word++) {
            if (g_str_equal(g_strstrip(*word), "growth")) {
                *fail_on |= LS_FAIL_ON_GROWTH;
            } else if (g_str_equal(*word, "possible")) {
                *fail_on |= LS_FAIL_ON_POSSIBLE;
            } else {
                g_autofree char *message = g_strdup_printf(
                    _("Cannot fail on “%s”. Choose growth, possible, or both with a comma."), *word);
                ls_cli_refuse(message);
                return FALSE;
            }
        }
    }
    return TRUE;
}

void ls_capture_options_clear(LsCaptureOptions *options)
{
    g_strfreev(options->skip);
    g_strfreev(options->suppression_files);
}

void ls_cli_add_capture_options(GOptionContext *context, LsCaptureOptions *options)
{
    const GOptionEntry entries[] = {
        {"suppressions", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->suppression_files,
         N_("Hide the leaks that this file lists"), N_("FILE")},
        {"skip-funcs", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->skip,
         N_("Blame the caller of this function or /expression/"), N_("NAME")},
        {NULL},
    };
    g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
}

static void replace(LsSnapshot **snapshot, LsSnapshot *other)
{
    ls_snapshot_unref(*snapshot);
    *snapshot = other;
}

gboolean ls_cli_apply_capture_options(const LsCaptureOptions *options, LsSnapshot **const *snapshots,
                                      guint count, GError **error)
{
    const char *const *skip = (const char *const *)options->skip;
    if (!ls_blame_validate_skip(skip, error))
        return FALSE;
    g_autoptr(LsSuppressions) suppressions = ls_suppressions_new();
    for (char **file = options->suppression_files; file && *file; file++) {
        if (!ls_suppressions_add_file(suppressions, *file, error))
            return FALSE;
    }
    for (guint i = 0; i < count; i++) {
        if (skip)
            replace(snapshots[i], ls_snapshot_with_skip(*snapshots[i], skip));
        if (options->suppression_files)
            replace(snapshots[i], ls_snapshot_with_suppressions(*snapshots[i], suppressions));
    }
    return TRUE;
}

gboolean ls_cli_choose_format(const char *key, const char *path, LsFormat *format, GError **error)
{
    *format = path ? ls_format_from_path(path) : LS_FORMAT_TEXT;
    return !key || ls_format_from_key(key, format, error);
}

gboolean ls_cli_write_report(const LsSnapshot *snapshot, LsFormat format, const char *path, GError **error)
{
    if (path)
        return ls_report_save(snapshot, format, path, error);
    if (!ls_format_check_profile(format, snapshot->profile, error))
        return FALSE;
    if (ls_report_write(snapshot, format, stdout, error))
        return TRUE;
    g_prefix_error(error, "%s", _("Cannot write the report: "));
    return FALSE;
}

/* A process that was asked for by its id counts, even if it is a bystander. */
int ls_cli_judge_reply(const LsSnapshot *snapshot, LsFailOn fail_on)
{
    if (snapshot->processes->len > 1)
        return ls_snapshot_judge(snapshot, fail_on);
    const LsProcess *process = g_ptr_array_index(snapshot->processes, 0);
    if (ls_process_fails(process, fail_on))
        return LS_EXIT_LOST;
    return ls_process_is_fully_checked(process) ? 0 : LS_EXIT_FAILED;
}

gboolean ls_cli_same_file(const char *one, const char *other)
{
    struct stat a, b;
    if (stat(one, &a) == 0 && stat(other, &b) == 0)
        return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    g_autofree char *first = g_canonicalize_filename(one, NULL);
    g_autofree char *second = g_canonicalize_filename(other, NULL);
    return g_str_equal(first, second);
}
