#include "record/run-options.h"

#include "explain/inquiry.h"
#include "preload/protocol.h"

G_STATIC_ASSERT((int)LS_LARGEST_MAX_DEPTH == (int)LS_DEEPEST_STACK);

LsRunOptions *ls_run_options_new(void)
{
    LsRunOptions *options = g_new(LsRunOptions, 1);
    *options = (LsRunOptions){
        .terminal_fd = -1,
        .profile = LS_PROFILE_MEMORY,
        .rate = LS_DEFAULT_RATE,
        .max_depth = LS_DEFAULT_MAX_DEPTH,
        .follow_fork = TRUE,
        .follow_exec = TRUE,
        .leak_check = TRUE,
    };
    return options;
}

LsRunOptions *ls_run_options_copy(const LsRunOptions *options)
{
    LsRunOptions *copy = g_memdup2(options, sizeof *options);
    copy->command = g_strdupv(options->command);
    copy->directory = g_strdup(options->directory);
    copy->environment = g_strdupv(options->environment);
    copy->skip = g_strdupv(options->skip);
    if (copy->suppressions)
        ls_suppressions_ref(copy->suppressions);
    if (copy->inquiry)
        ls_inquiry_ref(copy->inquiry);
    return copy;
}

void ls_run_options_free(LsRunOptions *options)
{
    g_strfreev(options->command);
    g_free(options->directory);
    g_strfreev(options->environment);
    g_strfreev(options->skip);
    g_clear_pointer(&options->suppressions, ls_suppressions_unref);
    g_clear_pointer(&options->inquiry, ls_inquiry_unref);
    g_free(options);
}
