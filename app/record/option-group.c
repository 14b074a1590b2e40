#include "config.h"

#include "record/option-group.h"

#include "base/text-safe.h"

#include <glib/gi18n.h>

/* Longer than any run, and short enough to count in microseconds. */
#define LONGEST_INTERVAL 1e9

typedef struct {
    LsRunOptions *options;
    gboolean no_default_suppressions;
    char **suppression_files;
} Parse;

static gboolean refuse(GError **error, const char *option, const char *value, const char *choices)
{
    g_autofree char *safe = ls_text_safe(value);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, _("“%s” is not valid for %s. %s"), safe,
                option, choices);
    return FALSE;
}

static gboolean parse_rate(const char *option, const char *text, Parse *parse, GError **error)
{
    char *end = NULL;
    double value = g_ascii_strtod(text, &end);
    if (g_ascii_tolower(*end) == 'k') {
        value *= 1000;
        end++;
    }
    if (!*end && value >= 1 && value <= LS_LARGEST_RATE) {
        parse->options->rate = (guint)(value + 0.5);
        return TRUE;
    }
    g_autofree char *choices =
        g_strdup_printf(_("Give samples per second from 1 to %d, such as 250 or 1k."), LS_LARGEST_RATE);
    return refuse(error, option, text, choices);
}

static gboolean parse_profile(const char *option, const char *value, Parse *parse, GError **error)
{
    for (LsProfile profile = 0; profile < LS_N_PROFILES; profile++) {
        if (g_str_equal(value, ls_profile_key(profile))) {
            parse->options->profile = profile;
            return TRUE;
        }
    }
    return refuse(error, option, value, _("Choose memory, time, cycles or access."));
}

static gboolean parse_unwind(const char *option, const char *value, Parse *parse, GError **error)
{
    parse->options->frame_pointers = g_str_equal(value, "frame-pointer");
    return parse->options->frame_pointers || g_str_equal(value, "tables") ||
           refuse(error, option, value, _("Choose tables or frame-pointer."));
}

static gboolean parse_max_depth(const char *option, const char *value, Parse *parse, GError **error)
{
    guint64 depth = 0;
    if (g_ascii_string_to_unsigned(value, 10, 1, LS_LARGEST_MAX_DEPTH, &depth, NULL)) {
        parse->options->max_depth = (guint)depth;
        return TRUE;
    }
    g_autofree char *choices =
        g_strdup_printf(_("Give a number of frames from 1 to %d."), LS_LARGEST_MAX_DEPTH);
    return refuse(error, option, value, choices);
}

gboolean ls_parse_seconds(const char *option, const char *value, double *seconds, GError **error)
{
    char *end = NULL;
    *seconds = g_ascii_strtod(value, &end);
    return (!*end && *seconds > 0 && *seconds <= LONGEST_INTERVAL) ||
           refuse(error, option, value, _("Give a number of seconds above 0, such as 60 or 0.5."));
}

static gboolean parse_check_every(const char *option, const char *value, Parse *parse, GError **error)
{
    return ls_parse_seconds(option, value, &parse->options->check_every, error);
}

static gboolean load_suppressions(Parse *parse, GError **error)
{
    g_autoptr(LsSuppressions) suppressions = ls_suppressions_new();
    for (char **file = parse->suppression_files; file && *file; file++) {
        if (!ls_suppressions_add_file(suppressions, *file, error))
            return FALSE;
    }
    if (!parse->no_default_suppressions)
        ls_suppressions_add_defaults(suppressions);
    g_clear_pointer(&parse->options->suppressions, ls_suppressions_unref);
    parse->options->suppressions = g_steal_pointer(&suppressions);
    return TRUE;
}

static gboolean finish_parse(GOptionContext *context, GOptionGroup *group, gpointer data, GError **error)
{
    Parse *parse = data;
    const LsRunOptions *options = parse->options;
    if (options->check_every > 0 && (!options->leak_check || ls_profile_is_sampled(options->profile))) {
        g_set_error_literal(
            error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
            _("--check-every needs leak checks, so it cannot go with --no-leak-check or with a "
              "time or cycles profile."));
        return FALSE;
    }
    return ls_blame_validate_skip((const char *const *)options->skip, error) &&
           load_suppressions(parse, error);
}

static void free_parse(gpointer data)
{
    Parse *parse = data;
    g_strfreev(parse->suppression_files);
    g_free(parse);
}

GOptionGroup *ls_run_option_group_new(LsRunOptions *options)
{
    Parse *parse = g_new0(Parse, 1);
    parse->options = options;
    const int negated = G_OPTION_FLAG_REVERSE;
    const GOptionArg call = G_OPTION_ARG_CALLBACK, flag = G_OPTION_ARG_NONE,
                     list = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        {"no-leak-check", 0, negated, flag, &options->leak_check,
         N_("Record the heap, and never check for leaks")},
        {"check-every", 0, 0, call, parse_check_every, N_("Check for leaks on a schedule"), N_("SECONDS")},
        {"suppressions", 0, 0, list, &parse->suppression_files, N_("Hide the leaks that this file lists"),
         N_("FILE")},
        {"no-default-suppressions", 0, 0, flag, &parse->no_default_suppressions,
         N_("Show what system libraries lose or keep by themselves")},
        {"skip-funcs", 0, 0, list, &options->skip, N_("Blame the caller of this function or /expression/"),
         N_("NAME")},
        {"max-depth", 0, 0, call, parse_max_depth, N_("Keep at most this many frames of a stack"), "N"},
        {"unwind", 0, 0, call, parse_unwind, N_("Walk stacks by tables (the default) or frame-pointer"),
         N_("METHOD")},
        {"follow-fork", 0, 0, flag, &options->follow_fork, N_("Record forked children (the default)")},
        {"no-follow-fork", 0, negated, flag, &options->follow_fork, N_("Do not record forked children")},
        {"follow-exec", 0, 0, flag, &options->follow_exec,
         N_("Record programs that it executes (the default)")},
        {"no-follow-exec", 0, negated, flag, &options->follow_exec,
         N_("Do not record programs that it executes")},
        {"profile", 0, 0, call, parse_profile, N_("Profile memory (the default), time, cycles or access"),
         N_("KIND")},
        {"rate", 0, 0, call, parse_rate, N_("Take this many samples a second (1k by default)"), "N"},
        {NULL},
    };
    GOptionGroup *group = g_option_group_new("recording", N_("Recording options:"),
                                             N_("Show the recording options"), parse, free_parse);
    g_option_group_set_translation_domain(group, GETTEXT_PACKAGE);
    g_option_group_add_entries(group, entries);
    g_option_group_set_parse_hooks(group, NULL, finish_parse);
    return group;
}
