#include "launch.h"

#include "base/shared.h"
#include "base/text-safe.h"
#include "process/proc-files.h"
#include "settings.h"

enum { MOST_RECENT = 6 };

#define RECENT_KEY "recent-programs"
#define LAUNCH_FORMAT "(^aay^ay^aayuudb)"

LsLaunch *ls_launch_new(char *const *command, const LsRunOptions *defaults)
{
    LsLaunch *launch = g_atomic_rc_box_new0(LsLaunch);
    launch->command = g_strdupv((char **)command);
    launch->directory = g_get_current_dir();
    launch->environment = g_new0(char *, 1);
    launch->profile = defaults ? defaults->profile : LS_PROFILE_MEMORY;
    launch->rate = defaults ? defaults->rate : LS_DEFAULT_RATE;
    launch->check_every = defaults ? defaults->check_every : 0;
    launch->leak_check = !defaults || defaults->leak_check;
    return launch;
}

LsLaunch *ls_launch_new_for_process(int pid, const LsRunOptions *defaults)
{
    g_autofree char *executable = ls_read_executable(pid);
    LsLaunch *launch = ls_launch_new((char *[]){executable ?: (char *)"?", NULL}, defaults);
    launch->profile = LS_PROFILE_MEMORY;
    launch->pid = pid;
    return launch;
}

static void clear_launch(gpointer data)
{
    LsLaunch *launch = data;
    g_strfreev(launch->command);
    g_free(launch->directory);
    g_strfreev(launch->environment);
}

LS_DEFINE_REF_AND_UNREF(LsLaunch, ls_launch, clear_launch)

char *ls_command_title(char *const *command)
{
    g_auto(GStrv) words = g_strdupv((char **)command);
    if (command && command[0]) {
        g_free(words[0]);
        words[0] = g_path_get_basename(command[0]);
    }
    return ls_format_command(words);
}

gboolean ls_launch_apply(const LsLaunch *launch, LsRunOptions *options, GError **error)
{
    /* The program runs in our own terminal pane, whatever terminal started us. */
    g_autoptr(GStrvBuilder) environment = g_strv_builder_new();
    if (!g_environ_getenv(launch->environment, "TERM"))
        g_strv_builder_add(environment, "TERM=xterm-256color");
    g_strv_builder_addv(environment, (const char **)launch->environment);

    options->command = g_strdupv(launch->command);
    options->directory = g_strdup(launch->directory);
    options->environment = g_strv_builder_end(environment);
    options->profile = launch->profile;
    options->rate = launch->rate;
    options->leak_check = launch->leak_check;
    options->check_every = launch->leak_check ? launch->check_every : 0;
    options->find_holders = TRUE;
    options->keep_graph = TRUE;

    g_auto(GStrv) files = g_settings_get_strv(ls_settings(), "suppression-files");
    for (char **file = files; *file; file++) {
        if (!ls_suppressions_add_file(options->suppressions, *file, error))
            return FALSE;
    }
    return TRUE;
}

GPtrArray *ls_launch_list_recent(void)
{
    GPtrArray *list = g_ptr_array_new_with_free_func((GDestroyNotify)ls_launch_unref);
    g_autoptr(GVariant) stored = g_settings_get_value(ls_settings(), RECENT_KEY);
    for (gsize i = 0; i < g_variant_n_children(stored); i++) {
        g_autoptr(LsLaunch) launch = g_atomic_rc_box_new0(LsLaunch);
        guint32 profile = 0;
        g_variant_get_child(stored, i, LAUNCH_FORMAT, &launch->command, &launch->directory,
                            &launch->environment, &profile, &launch->rate, &launch->check_every,
                            &launch->leak_check);
        launch->profile = profile;
        if (launch->command[0] && profile < LS_N_PROFILES)
            g_ptr_array_add(list, g_steal_pointer(&launch));
    }
    return list;
}

static void store(GVariantBuilder *list, const LsLaunch *launch)
{
    g_variant_builder_add(list, LAUNCH_FORMAT, launch->command, launch->directory, launch->environment,
                          launch->profile, launch->rate, launch->check_every, launch->leak_check);
}

static void rewrite_recent(const LsLaunch *launch, gboolean keep)
{
    g_autoptr(GPtrArray) recent = ls_launch_list_recent();
    GVariantBuilder list;
    g_variant_builder_init(&list, G_VARIANT_TYPE("a(aayayaayuudb)"));
    if (keep)
        store(&list, launch);
    for (guint i = 0, stored = keep; i < recent->len && stored < MOST_RECENT; i++) {
        const LsLaunch *other = g_ptr_array_index(recent, i);
        if (g_strv_equal((const char *const *)other->command, (const char *const *)launch->command) &&
            g_str_equal(other->directory, launch->directory))
            continue;
        store(&list, other);
        stored++;
    }
    g_settings_set_value(ls_settings(), RECENT_KEY, g_variant_builder_end(&list));
}

void ls_launch_remember(const LsLaunch *launch)
{
    rewrite_recent(launch, TRUE);
}

void ls_launch_forget(const LsLaunch *launch)
{
    rewrite_recent(launch, FALSE);
}
