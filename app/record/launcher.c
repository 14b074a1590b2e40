#include "record/launcher.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/paths.h"
#include "config.h"
#include "record/program-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/socket.h>
#include <unistd.h>

static char *find_helper(LsProfile profile, GError **error)
{
    const char *name = ls_profile_is_sampled(profile) ? "libleakscope-preload-time.so"
                       : profile == LS_PROFILE_ACCESS ? "libleakscope-preload-access.so"
                                                      : "libleakscope-preload.so";
    g_autofree char *in_build = g_build_filename("preload", name, NULL);
    g_autofree char *installed = g_build_filename(LS_PRIVATE_LIBDIR, name, NULL);
    return ls_find_own_file(in_build, installed, error);
}

static char **users_environment(const LsRunOptions *options)
{
    char **environment = g_get_environ();
    for (char **entry = options->environment; entry && *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        if (parts[0] && parts[0][0] && parts[1])
            environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    if (options->directory) {
        g_autofree char *folder = g_canonicalize_filename(options->directory, NULL);
        environment = g_environ_setenv(environment, "PWD", folder, TRUE);
    }
    return environment;
}

/* LD_PRELOAD cannot quote its separators, so such a path is reached through a descriptor that stays open. */
static char *path_for_loader(const char *helper, LsProfile profile)
{
    static char *through_descriptor[LS_N_PROFILES];
    if (!strpbrk(helper, " :$"))
        return g_strdup(helper);
    if (g_once_init_enter(&through_descriptor[profile]))
        g_once_init_leave(&through_descriptor[profile],
                          g_strdup_printf("/proc/%d/fd/%d", getpid(), open(helper, O_RDONLY | O_CLOEXEC)));
    return g_strdup(through_descriptor[profile]);
}

static char **add_helper(char **environment, const char *path, const char *socket_name, LsProfile profile)
{
    const char *before = g_environ_getenv(environment, "LD_PRELOAD");
    g_autofree char *preload = g_strjoin(":", path, before && *before ? before : NULL, NULL);
    environment = g_environ_setenv(environment, "LD_PRELOAD", preload, TRUE);
    environment = g_environ_setenv(environment, LS_SOCKET_VARIABLE, socket_name, TRUE);

    /* Before 2.76, GLib hides small blocks in pages of its own. */
    const char *slice = g_environ_getenv(environment, "G_SLICE");
    g_autofree char *visible = slice && strstr(slice, "always-malloc")
                                   ? g_strdup(slice)
                                   : g_strjoin(",", "always-malloc", slice, NULL);
    environment = g_environ_setenv(environment, "G_SLICE", visible, TRUE);
    /* So does CPython. A profile of time must show the program as it really runs. */
    if (profile == LS_PROFILE_MEMORY || profile == LS_PROFILE_ACCESS)
        environment = g_environ_setenv(environment, LS_PYTHON_VARIABLE, LS_PYTHON_ALLOCATOR, FALSE);

    for (char **entry = environment; *entry; entry++) {
        g_autofree char *bare = *entry;
        *entry = g_strdup_printf("%c%s", LS_SHIELD, bare);
    }
    return environment;
}

static gboolean start_supervisor(LsLauncher *launcher, const char *file, const LsRunOptions *options,
                                 char **environment, GError **error)
{
    int news[2];
    if (!ls_supervisor_open_channel(news, error))
        return FALSE;
    launcher->news = news[0];
    g_autofree char *news_number = g_strdup_printf("%d", news[1]);
    g_autofree char *terminal = g_strdup_printf("%d", options->terminal_fd);
    g_autofree char *file_limit = g_strdup_printf("%lu", ls_limits_descriptors_at_start());
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, news_number, terminal, file_limit, options->directory ?: "", file, NULL);
    g_strv_builder_addv(builder, (const char **)options->command);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    launcher->supervisor = ls_supervisor_start(
        &(LsSupervisedLaunch){arguments, environment, {news[1], options->terminal_fd}}, error);
    close(news[1]);
    return launcher->supervisor != NULL;
}

gboolean ls_launcher_read_news(LsLauncher *launcher, LsNews *news)
{
    return TEMP_FAILURE_RETRY(recv(launcher->news, news, sizeof *news, 0)) == sizeof *news;
}

static gboolean await_start(LsLauncher *launcher, const char *file, const char *directory, GError **error)
{
    LsNews news = {LS_NEWS_NO_EXEC, EPIPE};
    ls_launcher_read_news(launcher, &news);
    launcher->pid = news.value;
    if (news.kind == LS_NEWS_STARTED)
        return TRUE;
    g_autofree char *shown = g_filename_display_name(news.kind == LS_NEWS_NO_FOLDER ? directory : file);
    if (news.kind == LS_NEWS_NO_FOLDER)
        g_set_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                    _("The folder %s could not be entered (%s). Choose another folder."), shown,
                    g_strerror(news.value));
    else
        g_set_error(error, LS_ERROR, LS_ERROR_PROGRAM_NOT_RUNNABLE,
                    _("%s could not be run (%s). See whether it starts without Leakscope."), shown,
                    g_strerror(news.value));
    return FALSE;
}

LsLauncher *ls_launcher_start(const LsRunOptions *options, LsLinkedAllocators *allocators,
                              const char *socket_name, GError **error)
{
    g_auto(GStrv) environment = users_environment(options);
    g_autofree char *file = ls_program_find(options->command[0], options->directory,
                                            g_environ_getenv(environment, "PATH"), error);
    if (!file || !ls_program_inspect(file, allocators, error))
        return NULL;
    g_autofree char *helper = find_helper(options->profile, error);
    if (!helper)
        return NULL;
    g_autofree char *preloaded = path_for_loader(helper, options->profile);
    environment = add_helper(environment, preloaded, socket_name, options->profile);

    g_autoptr(LsLauncher) launcher = g_new0(LsLauncher, 1);
    launcher->news = -1;
    if (!start_supervisor(launcher, file, options, environment, error))
        return NULL;
    return await_start(launcher, file, options->directory, error) ? g_steal_pointer(&launcher) : NULL;
}

void ls_launcher_free(LsLauncher *launcher)
{
    close(launcher->news);
    g_clear_pointer(&launcher->supervisor, ls_supervisor_free);
    g_free(launcher);
}
