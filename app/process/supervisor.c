#include "process/supervisor.h"

#include "base/error.h"
#include "base/paths.h"
#include "config.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SUPERVISOR_FILE "leakscope-supervisor"

enum { NUDGE_MS = 100, PATIENCE_MS = 30000 };

struct LsSupervisor {
    GPid pid;
    int orders;
    GMutex lock;
};

/* GIO ignores SIGPIPE, for one. The program is to start as it would have without us. */
static sigset_t signals_at_default, mask_at_start;

/* libc's functions refuse its own two signals, which posix_spawn leaves ignored unless they are in the set.
 */
__attribute__((constructor)) static void remember_start(void)
{
    sigprocmask(SIG_SETMASK, NULL, &mask_at_start);
    for (int number = 1; number < NSIG; number++) {
        struct {
            sighandler_t handler;
            guint64 rest[3];
        } action;
        if (syscall(SYS_rt_sigaction, number, NULL, &action, sizeof(guint64)) == 0 &&
            action.handler != SIG_IGN)
            signals_at_default.__val[0] |= 1UL << (number - 1);
    }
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

static gboolean succeeded(int failure, GError **error)
{
    if (failure)
        g_set_error(error, LS_ERROR, LS_ERROR_FAILED, _("No process could be started (%s)."),
                    g_strerror(failure));
    return !failure;
}

gboolean ls_supervisor_open_channel(int ends[2], GError **error)
{
    return succeeded(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : errno, error);
}

LsSupervisor *ls_supervisor_start(const LsSupervisedLaunch *launch, GError **error)
{
    const LsSupervisedLaunch nothing = {(char *[]){NULL}, (char *[]){NULL}, {-1, -1}};
    launch = launch ?: &nothing;
    g_autofree char *file = ls_find_own_file("app/process/supervisor/" SUPERVISOR_FILE,
                                             LS_PRIVATE_LIBDIR "/" SUPERVISOR_FILE, error);
    int orders[2];
    if (!file || !ls_supervisor_open_channel(orders, error))
        return NULL;
    g_autoptr(LsSupervisor) supervisor = g_new0(LsSupervisor, 1);
    g_mutex_init(&supervisor->lock);
    supervisor->orders = orders[0];

    g_autofree char *number = g_strdup_printf("%d", orders[1]);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, file, number, NULL);
    g_strv_builder_addv(builder, (const char **)launch->arguments);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    const int passed[] = {orders[1], launch->descriptors[0], launch->descriptors[1], -1};
    int failure = spawn(&supervisor->pid, arguments, launch->environment, passed);
    close(orders[1]);
    return succeeded(failure, error) ? g_steal_pointer(&supervisor) : NULL;
}

static void forget_supervisor(GPid pid, int status, gpointer unused)
{
}

void ls_supervisor_free(LsSupervisor *supervisor)
{
    close(supervisor->orders);
    if (supervisor->pid && waitpid(supervisor->pid, NULL, WNOHANG) == 0)
        g_child_watch_add(supervisor->pid, forget_supervisor, NULL);
    g_mutex_clear(&supervisor->lock);
    g_free(supervisor);
}

int ls_supervisor_get_pid(const LsSupervisor *supervisor)
{
    return supervisor->pid;
}

void ls_supervisor_lock(LsSupervisor *supervisor)
{
    g_mutex_lock(&supervisor->lock);
}

void ls_supervisor_unlock(LsSupervisor *supervisor)
{
    g_mutex_unlock(&supervisor->lock);
}

void ls_supervisor_keep_running(const LsSupervisor *supervisor)
{
    siginfo_t stop = {0};
    if (waitid(P_PID, supervisor->pid, &stop, WSTOPPED | WNOHANG) == 0 && stop.si_pid)
        kill(supervisor->pid, SIGCONT);
}

/* The program waits for this answer, so a supervisor that somebody has stopped is continued. If that does not
 * help, as under a debugger, it counts as gone from then on. */
static void await_message(LsSupervisor *supervisor)
{
    struct pollfd orders = {supervisor->orders, POLLIN};
    for (int waited_ms = 0; TEMP_FAILURE_RETRY(poll(&orders, 1, NUDGE_MS)) == 0; waited_ms += NUDGE_MS) {
        kill(supervisor->pid, SIGCONT);
        if (waited_ms >= PATIENCE_MS)
            shutdown(supervisor->orders, SHUT_RDWR);
    }
}

gboolean ls_supervisor_receive(LsSupervisor *supervisor, gpointer message, gsize size)
{
    await_message(supervisor);
    return recv(supervisor->orders, message, size, MSG_DONTWAIT) == (gssize)size;
}

LsReceipt ls_supervisor_order(LsSupervisor *supervisor, const LsOrder *order)
{
    LsReceipt receipt = {EPIPE};
    if (TEMP_FAILURE_RETRY(send(supervisor->orders, order, sizeof *order, MSG_NOSIGNAL)) > 0)
        ls_supervisor_receive(supervisor, &receipt, sizeof receipt);
    return receipt;
}

gboolean ls_supervisor_order_with(LsSupervisor *supervisor, const LsOrder *order, int descriptor)
{
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
    struct msghdr message = {
        .msg_iov = &(struct iovec){(void *)order, sizeof *order}, 1, control, sizeof control};
    *CMSG_FIRSTHDR(&message) = (struct cmsghdr){CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &descriptor, sizeof descriptor);
    return TEMP_FAILURE_RETRY(sendmsg(supervisor->orders, &message, MSG_NOSIGNAL)) > 0;
}

gboolean ls_supervisor_confirm_signal(LsSupervisor *supervisor, int signal_number)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&supervisor->lock);
    return ls_supervisor_order(supervisor, &(LsOrder){LS_ORDER_CONFIRM_SIGNAL, signal_number}).error == 0;
}
