#include "command-line.h"

#include "record/option-group.h"
#include "symbols/debuginfod.h"

#include <glib/gi18n.h>

/* Removes the options from `words`. */
static LsRunOptions *parse(char ***words, LsCommandLine *flags, GError **error)
{
    const GOptionEntry entries[] = {
        {"version", 0, 0, G_OPTION_ARG_NONE, &flags->show_version, _("Print the version and exit"), NULL},
        {"debuginfod", 0, 0, G_OPTION_ARG_NONE, &flags->downloads_symbols,
         _("Download missing symbols and sources from the servers in DEBUGINFOD_URLS"), NULL},
        {NULL},
    };
    g_autoptr(LsRunOptions) options = ls_run_options_new();
    g_autoptr(GOptionContext) context = g_option_context_new(_("[PROGRAM [ARG…] | CAPTURE]"));
    g_option_context_set_summary(context, _("Run a program, and see which memory it has lost and where."));
    g_option_context_set_strict_posix(context, TRUE);
    g_option_context_set_main_group(context, ls_run_option_group_new(options));
    g_option_context_add_main_entries(context, entries, NULL);
    return g_option_context_parse_strv(context, words, error) ? g_steal_pointer(&options) : NULL;
}

LsCommandLine *ls_command_line_parse(char **argv, GError **error)
{
    g_auto(GStrv) rest = g_strdupv(argv);
    LsCommandLine flags = {0};
    g_autoptr(LsRunOptions) options = parse(&rest, &flags, error);
    if (!options || (flags.downloads_symbols && !ls_debuginfod_check(error)))
        return NULL;

    char **operands = g_strcmp0(rest[1], "--") == 0 ? rest + 2 : rest + 1;
    g_autoptr(GStrvBuilder) before = g_strv_builder_new();
    for (guint i = 0, count = g_strv_length(argv) - g_strv_length(operands); i < count; i++)
        g_strv_builder_add(before, argv[i]);
    LsCommandLine *command_line = g_new(LsCommandLine, 1);
    *command_line = (LsCommandLine){g_strv_builder_end(before), g_strdupv(operands), flags.show_version,
                                    flags.downloads_symbols};
    return command_line;
}

void ls_command_line_free(LsCommandLine *command_line)
{
    g_strfreev(command_line->options);
    g_strfreev(command_line->operands);
    g_free(command_line);
}

LsRunOptions *ls_command_line_run_options(const LsCommandLine *command_line, GError **error)
{
    g_auto(GStrv) words = g_strdupv(command_line->options);
    return parse(&words, &(LsCommandLine){0}, error);
}
