#include "process/stepper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum { NUDGE_MS = 500 };

struct LsStepper {
    int channel;
    int supervisor_pid;
    int error; /* with which it has let the process go */
};

static void send_move(const LsStepper *stepper, const LsMove *move)
{
    TEMP_FAILURE_RETRY(send(stepper->channel, move, sizeof *move, MSG_NOSIGNAL));
}

/* Returns the size of the message. A supervisor that somebody has stopped is continued. */
static gssize receive(const LsStepper *stepper, gpointer message, gsize size)
{
    while (TEMP_FAILURE_RETRY(poll(&(struct pollfd){stepper->channel, POLLIN}, 1, NUDGE_MS)) == 0)
        kill(stepper->supervisor_pid, SIGCONT);
    gssize received = recv(stepper->channel, message, size, 0);
    /* The other end was closed with a move unread. Its last message is still there. */
    return received < 0 && errno == ECONNRESET ? recv(stepper->channel, message, size, 0) : received;
}

static LsStop receive_stop(LsStepper *stepper)
{
    LsStop stop = {stepper->error};
    if (!stop.error && receive(stepper, &stop, sizeof stop) != sizeof stop)
        stop.error = EPIPE;
    stepper->error = stop.error;
    return stop;
}

LsStepper *ls_stepper_new(LsSupervisor *supervisor, int pid, const LsLayout *layout, int *error)
{
    int ends[2];
    *error = ENOMEM;
    if (!ls_supervisor_open_channel(ends, NULL))
        return NULL;
    LsOrder order = {LS_ORDER_FOLLOW, pid, 0, layout->libc, layout->transfer_finisher, layout->trap_restorer};
    ls_supervisor_lock(supervisor);
    ls_supervisor_order_with(supervisor, &order, ends[1]);
    ls_supervisor_unlock(supervisor);
    close(ends[1]);
    LsStepper stepper = {ends[0], ls_supervisor_get_pid(supervisor)};
    *error = receive_stop(&stepper).error;
    if (*error)
        close(ends[0]);
    return *error ? NULL : g_memdup2(&stepper, sizeof stepper);
}

void ls_stepper_free(LsStepper *stepper)
{
    /* The traps are gone by the time that it says so. */
    shutdown(stepper->channel, SHUT_WR);
    while (!receive_stop(stepper).error)
        continue;
    close(stepper->channel);
    g_free(stepper);
}

LsStop ls_stepper_move(LsStepper *stepper, const LsMove *move, int milliseconds, int wakeup)
{
    send_move(stepper, move);
    struct pollfd sources[] = {{stepper->channel, POLLIN}, {wakeup, POLLIN}};
    TEMP_FAILURE_RETRY(poll(sources, G_N_ELEMENTS(sources), milliseconds));
    if (!sources[0].revents)
        send_move(stepper, &(LsMove){LS_MOVE_INTERRUPT});
    return receive_stop(stepper);
}

GArray *ls_stepper_list_threads(LsStepper *stepper)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(LsFollowedThread));
    send_move(stepper, &(LsMove){LS_MOVE_DESCRIBE});
    g_array_set_size(threads, receive_stop(stepper).n_threads);
    for (guint i = 0; i < threads->len && !stepper->error; i++) {
        if (receive(stepper, &g_array_index(threads, LsFollowedThread, i), sizeof(LsFollowedThread)) !=
            sizeof(LsFollowedThread))
            stepper->error = EAGAIN;
    }
    return stepper->error ? g_array_set_size(threads, 0) : threads;
}
