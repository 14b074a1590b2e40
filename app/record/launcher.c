#include "record/launcher.h"

#include "base/error.h"
#include "base/paths.h"
#include "config.h"
#include "process/proc-files.h"
#include "process/process-memory.h"
#include "record/program-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SUPERVISOR_FILE "leakscope-supervisor"

struct LsLauncher {
    GPid supervisor, program;
    int news, orders;
    GMutex orders_lock;
};

/* GIO ignores SIGPIPE, for one. The program is to start as it would have without us. */
static sigset_t signals_at_default, mask_at_start;
static struct rlimit files_at_start;

__attribute__((constructor)) static void remember_start(void)
{
    getrlimit(RLIMIT_NOFILE, &files_at_start);
    sigprocmask(SIG_SETMASK, NULL, &mask_at_start);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals_at_default, number);
    }
}

static char *find_own_file(const char *in_build, const char *installed, GError **error)
{
    g_autofree char *path = ls_own_path(in_build, installed);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&path);
    g_autofree char *shown = g_filename_display_name(path);
    g_set_error(error, LS_ERROR, LS_ERROR_FAILED, _("%s is missing. Install Leakscope again."), shown);
    return NULL;
}

static char *find_helper(LsProfile profile, GError **error)
{
    const char *name = ls_profile_is_sampled(profile) ? "libleakscope-preload-time.so"
                       : profile == LS_PROFILE_ACCESS ? "libleakscope-preload-access.so"
                                                      : "libleakscope-preload.so";
    g_autofree char *in_build = g_build_filename("preload", name, NULL);
    g_autofree char *installed = g_build_filename(LS_PRIVATE_LIBDIR, name, NULL);
    return find_own_file(in_build, installed, error);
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

static char **add_helper(char **environment, const char *path, const char *socket_name)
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

    for (char **entry = environment; *entry; entry++) {
        g_autofree char *bare = *entry;
        *entry = g_strdup_printf("%c%s", LS_SHIELD, bare);
    }
    return environment;
}

static int spawn(GPid *pid, char **arguments, char **environment, const int *descriptors)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    for (; *descriptors >= 0; descriptors++)
        posix_spawn_file_actions_adddup2(&actions, *descriptors, *descriptors);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &signals_at_default);
    posix_spawnattr_setsigmask(&attributes, &mask_at_start);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawn(pid, arguments[0], &actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Returns an errno. */
static int spawn_supervisor(LsLauncher *launcher, const char *supervisor, const char *file,
                            const LsRunOptions *options, char **environment)
{
    int news[2] = {-1, -1}, orders[2] = {-1, -1};
    int error = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, news) == 0 &&
                        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, orders) == 0
                    ? 0
                    : errno;
    launcher->news = news[0];
    launcher->orders = orders[0];
    const int passed[] = {news[1], orders[1], options->terminal_fd, -1};

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, supervisor);
    for (int i = 0; i < 3; i++) {
        g_autofree char *number = g_strdup_printf("%d", passed[i]);
        g_strv_builder_add(builder, number);
    }
    g_autofree char *file_limit = g_strdup_printf("%lu", files_at_start.rlim_cur);
    g_strv_builder_add_many(builder, file_limit, options->directory ? options->directory : "", file, NULL);
    g_strv_builder_addv(builder, (const char **)options->command);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    if (!error)
        error = spawn(&launcher->supervisor, arguments, environment, passed);
    close(news[1]);
    close(orders[1]);
    return error;
}

static gboolean receive(int socket, gpointer message, gsize size)
{
    return TEMP_FAILURE_RETRY(recv(socket, message, size, 0)) == (gssize)size;
}

static gboolean await_start(LsLauncher *launcher, const char *file, const char *directory, GError **error)
{
    LsNews news = {LS_NEWS_NO_EXEC, EPIPE};
    receive(launcher->news, &news, sizeof news);
    launcher->program = news.value;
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

LsLauncher *ls_launcher_start(const LsRunOptions *options, const char *socket_name, GError **error)
{
    g_auto(GStrv) environment = users_environment(options);
    g_autofree char *file = ls_program_find(options->command[0], options->directory,
                                            g_environ_getenv(environment, "PATH"), error);
    if (!file || !ls_program_inspect(file, error))
        return NULL;
    g_autofree char *helper = find_helper(options->profile, error);
    g_autofree char *supervisor = !helper ? NULL
                                          : find_own_file("app/record/supervisor/" SUPERVISOR_FILE,
                                                          LS_PRIVATE_LIBDIR "/" SUPERVISOR_FILE, error);
    if (!supervisor)
        return NULL;
    g_autofree char *preloaded = path_for_loader(helper, options->profile);
    environment = add_helper(environment, preloaded, socket_name);

    /* Each recorded process takes two of our descriptors. */
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files_at_start.rlim_max, files_at_start.rlim_max});
    g_autoptr(LsLauncher) launcher = g_new0(LsLauncher, 1);
    g_mutex_init(&launcher->orders_lock);
    int failure = spawn_supervisor(launcher, supervisor, file, options, environment);
    if (failure) {
        g_set_error(error, LS_ERROR, LS_ERROR_FAILED, _("No process could be started (%s)."),
                    g_strerror(failure));
        return NULL;
    }
    return await_start(launcher, file, options->directory, error) ? g_steal_pointer(&launcher) : NULL;
}

static void forget_supervisor(GPid pid, int status, gpointer unused)
{
}

void ls_launcher_free(LsLauncher *launcher)
{
    close(launcher->news);
    close(launcher->orders);
    if (launcher->supervisor && waitpid(launcher->supervisor, NULL, WNOHANG) == 0)
        g_child_watch_add(launcher->supervisor, forget_supervisor, NULL);
    g_mutex_clear(&launcher->orders_lock);
    g_free(launcher);
}

int ls_launcher_get_program_pid(const LsLauncher *launcher)
{
    return launcher->program;
}

gboolean ls_launcher_is_ancestor_of(const LsLauncher *launcher, int pid)
{
    /* An ancestor that ends as we pass it breaks the chain, which is whole again by the next try. */
    for (int tries = 0; tries < 10; tries++) {
        int ancestor = pid;
        while (ancestor > 1 && ancestor != launcher->supervisor)
            ancestor = ls_parent_pid(ancestor);
        if (ancestor)
            return ancestor == launcher->supervisor && pid != ancestor;
    }
    return FALSE;
}

int ls_launcher_get_news_fd(const LsLauncher *launcher)
{
    return launcher->news;
}

gboolean ls_launcher_read_news(LsLauncher *launcher, int *wait_status)
{
    LsNews news;
    if (!receive(launcher->news, &news, sizeof news))
        return FALSE;
    *wait_status = news.value;
    return TRUE;
}

static LsReceipt give_order(const LsLauncher *launcher, const LsOrder *order)
{
    LsReceipt receipt = {EPIPE};
    if (TEMP_FAILURE_RETRY(send(launcher->orders, order, sizeof *order, MSG_NOSIGNAL)) > 0)
        receive(launcher->orders, &receipt, sizeof receipt);
    return receipt;
}

static const char *explain_refusal(int error)
{
    switch (error) {
    case EBUSY:
        return _("A debugger or another tracer is attached to the program, so it could not be stopped. "
                 "Detach that, "
                 "and check again.");
    case ESRCH:
        return _("The program ended before it could be checked.");
    case ETIMEDOUT:
        return _(
            "A thread would not stop, as it is waiting for a device or for a child of vfork. Check again "
            "later.");
    case EPIPE:
        return _(
            "Leakscope’s supervisor process was killed, so the program could not be stopped. Run it again.");
    default:
        return _(
            "The system refused to let Leakscope stop the program with ptrace. That happens if the program "
            "changes its user or makes itself undumpable, or if a container or kernel.yama.ptrace_scope "
            "forbids it. Allow ptrace, or run Leakscope with the CAP_SYS_PTRACE capability.");
    }
}

GArray *ls_launcher_stop(LsLauncher *launcher, int pid, const LsLayout *layout, GError **error)
{
    g_mutex_lock(&launcher->orders_lock);
    LsReceipt receipt =
        give_order(launcher, &(LsOrder){LS_ORDER_STOP, pid, layout->libc, layout->transfer_finisher});
    g_autoptr(GArray) threads =
        g_array_set_size(g_array_new(FALSE, FALSE, sizeof(LsStoppedThread)), receipt.n_threads);
    for (guint i = 0; i < threads->len && !receipt.error; i++) {
        if (!receive(launcher->orders, &g_array_index(threads, LsStoppedThread, i), sizeof(LsStoppedThread)))
            receipt.error = EPIPE;
    }
    if (!receipt.error)
        return g_steal_pointer(&threads);
    g_mutex_unlock(&launcher->orders_lock);
    /* The supervisor ends with its last descendant. */
    int cause = ls_find_live_thread(pid) ? receipt.error : ESRCH;
    g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED, explain_refusal(cause));
    return NULL;
}

LsHold ls_launcher_resume(LsLauncher *launcher)
{
    LsReceipt receipt = give_order(launcher, &(LsOrder){LS_ORDER_RESUME});
    g_mutex_unlock(&launcher->orders_lock);
    return receipt.error == 0 ? LS_HOLD_KEPT : receipt.error == ESRCH ? LS_HOLD_KILLED : LS_HOLD_LET_GO;
}

gboolean ls_launcher_confirm_signal(LsLauncher *launcher, int signal_number)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launcher->orders_lock);
    return give_order(launcher, &(LsOrder){LS_ORDER_CONFIRM_SIGNAL, signal_number}).error == 0;
}
