/* Each Leakscope listens on an abstract socket named for its process id. Anybody can reach or take such a
 * name, so only the peer's credentials count. */
#include "record/control.h"

#include "analysis/subjects.h"
#include "base/error.h"
#include "explain/inquiry.h"
#include "process/live-image.h"
#include "process/proc-files.h"
#include "record/attach/owner.h"
#include "record/contents.h"
#include "snapshot/capture.h"
#include "snapshot/explanation.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

enum { PROTOCOL_VERSION = 2, STALL_SECONDS = 30, LONGEST_MESSAGE = 4096, RETRY_MICROSECONDS = 100000 };

/* The reply's first byte, and what follows it. REPLY_WAITING and REPLY_CONTENTS are followed by another
 * reply. */
enum {
    REPLY_WAITING = 'W',
    REPLY_CONTENTS = 'B',
    REPLY_CAPTURE = 'C',
    REPLY_MESSAGE = 'M',
    REPLY_NOT_MINE = 'N'
};

typedef struct {
    guint32 version;
    gint32 pid;
    guint32 kind; /* LsControlRequest */
} Request;

/* A client that waits for explanations, which may take hours. */
typedef struct {
    FILE *out;
    LsSession *session;
    guint32 process_id;
    GCancellable *cancellable;
    GThread *thread;
} Waiter;

struct LsControl {
    int listener;
    GThread *thread; /* started with the first session; until then, requests wait in the backlog */
    GMutex lock;
    GPtrArray *sessions; /* GWeakRef */
    GPtrArray *waiters;  /* Waiter; the thread's own */
};

/* Containers can share the names of sockets while their process ids overlap. */
static socklen_t make_address(int pid, struct sockaddr_un *address)
{
    struct stat pid_namespace = {0};
    stat("/proc/self/ns/pid", &pid_namespace);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = g_snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "leakscope-control-%lu-%d",
                            pid_namespace.st_ino, pid);
    return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

static struct ucred peer_of(int connection)
{
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

static gboolean find_process(LsSession *session, int pid, guint32 *process_id)
{
    g_autoptr(GArray) statuses = ls_session_get_statuses(session);
    for (guint i = 0; i < statuses->len; i++) {
        const LsProcessStatus *status = &g_array_index(statuses, LsProcessStatus, i);
        if (status->state == LS_PROCESS_RUNNING && (status->pid == pid || pid == getpid())) {
            *process_id = status->pid == pid ? status->id : LS_ALL_PROCESSES;
            return TRUE;
        }
    }
    return FALSE;
}

static LsSession *find_session(LsControl *control, int pid, guint32 *process_id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control->lock);
    for (guint i = control->sessions->len; i-- > 0;) {
        g_autoptr(LsSession) session = g_weak_ref_get(g_ptr_array_index(control->sessions, i));
        if (!session)
            g_ptr_array_remove_index(control->sessions, i);
        else if (find_process(session, pid, process_id))
            return g_steal_pointer(&session);
    }
    return NULL;
}

static LsSnapshot *take_snapshot(LsSession *session, guint32 process_id)
{
    g_autoptr(LsSnapshot) whole = ls_session_snapshot(session);
    const LsProcess *process = ls_snapshot_find_process(whole, process_id);
    if (!process)
        return g_steal_pointer(&whole);
    LsSnapshot *part = ls_snapshot_copy(whole);
    g_ptr_array_unref(part->processes);
    part->processes = g_ptr_array_new_with_free_func((GDestroyNotify)ls_process_unref);
    g_ptr_array_add(part->processes, ls_process_ref((LsProcess *)process));
    for (guint i = part->explanations->len; i-- > 0;) {
        if (((const LsExplanation *)part->explanations->pdata[i])->process_id != process_id)
            g_ptr_array_remove_index(part->explanations, i);
    }
    return part;
}

/* A capture has no place for contents, so they go before it: a line for each leak of each last check. Only an
 * ancestor is sure to be allowed to read them. */
static void send_contents(const LsSnapshot *snapshot, FILE *out)
{
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = snapshot->processes->pdata[i];
        const LsCheck *check = ls_process_last_check(process);
        g_autoptr(LsImage) image = process->status.state == LS_PROCESS_RUNNING
                                       ? ls_live_image_open(process->status.pid, NULL, NULL)
                                       : NULL;
        for (guint j = 0; check && j < check->leaks->len; j++) {
            g_autofree char *text =
                image ? ls_read_contents(image, &g_array_index(check->leaks, LsLeak, j)) : NULL;
            fprintf(out, "%c%s\n", REPLY_CONTENTS, text ?: "");
        }
    }
}

static void send_snapshot(LsSession *session, guint32 process_id, gboolean with_contents, FILE *out)
{
    g_autoptr(LsSnapshot) snapshot = take_snapshot(session, process_id);
    if (with_contents)
        send_contents(snapshot, out);
    fputc(REPLY_CAPTURE, out);
    ls_capture_write(snapshot, out, NULL); /* if the other side has gone, there is nobody to tell */
}

static void send_waiting(gpointer out)
{
    fputc(REPLY_WAITING, out);
    fflush(out);
}

static gpointer explain(gpointer data)
{
    Waiter *waiter = data;
    g_autoptr(LsSnapshot) snapshot = take_snapshot(waiter->session, waiter->process_id);
    g_autoptr(GArray) subjects = ls_choose_subjects(snapshot, TRUE);
    g_autoptr(LsInquiry) inquiry = ls_inquiry_new_about(snapshot, subjects);
    g_autoptr(GError) error = NULL;
    if (ls_session_explain(waiter->session, inquiry, waiter->cancellable, send_waiting, waiter->out, &error))
        send_snapshot(waiter->session, waiter->process_id, FALSE, waiter->out);
    else
        fprintf(waiter->out, "%c%s", REPLY_MESSAGE, error->message);
    fflush(waiter->out);
    shutdown(fileno(waiter->out), SHUT_RDWR); /* which has the waiter freed */
    return NULL;
}

static void add_waiter(LsControl *control, LsSession *session, guint32 process_id, FILE *out)
{
    Waiter *waiter = g_new(Waiter, 1);
    *waiter = (Waiter){out, g_object_ref(session), process_id, g_cancellable_new()};
    waiter->thread = g_thread_new("explain", explain, waiter);
    g_ptr_array_add(control->waiters, waiter);
}

/* If it is still waiting, it replies with what is known. */
static void free_waiter(gpointer data)
{
    Waiter *waiter = data;
    g_cancellable_cancel(waiter->cancellable);
    g_thread_join(waiter->thread);
    fclose(waiter->out);
    g_object_unref(waiter->session);
    g_object_unref(waiter->cancellable);
    g_free(waiter);
}

/* May take `*stream`, to answer later. */
static void answer(LsControl *control, const Request *request, FILE **stream)
{
    FILE *out = *stream;
    if (request->version != PROTOCOL_VERSION) {
        fprintf(out, "%c%s", REPLY_MESSAGE,
                _("Another version of Leakscope started it. Check it with that one."));
        return;
    }
    guint32 process_id = 0;
    g_autoptr(GError) error = NULL;
    g_autoptr(LsSession) session = find_session(control, request->pid, &process_id);
    if (!session)
        fputc(REPLY_NOT_MINE, out);
    else if (request->kind == LS_CONTROL_EXPLAIN)
        add_waiter(control, session, process_id, g_steal_pointer(stream));
    else if (request->kind == LS_CONTROL_MARK
                 ? ls_session_mark(session, process_id, &error)
                 : ls_session_check(session, process_id,
                                    (request->kind & ~LS_CONTROL_WITH_CONTENTS) == LS_CONTROL_FIND_HOLDERS,
                                    &error))
        send_snapshot(session, process_id, (request->kind & LS_CONTROL_WITH_CONTENTS) != 0, out);
    else
        fprintf(out, "%c%s", REPLY_MESSAGE, error->message);
}

/* Closes the connection. */
static void serve_one(LsControl *control, int connection)
{
    struct timeval patience = {.tv_sec = STALL_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    Request request = {0};
    gboolean asked = peer_of(connection).uid == geteuid() &&
                     recv(connection, &request, sizeof request, MSG_WAITALL) == sizeof request;
    FILE *out = asked ? fdopen(connection, "w") : NULL;
    if (!out) {
        close(connection);
        return;
    }
    answer(control, &request, &out);
    if (out)
        fclose(out);
}

/* Returns whether the listener is ready. A waiter is done once either side has shut its connection down. */
static gboolean poll_connections(LsControl *control)
{
    guint n_waiters = control->waiters->len;
    g_autofree GPollFD *fds = g_new(GPollFD, n_waiters + 1);
    for (guint i = 0; i < n_waiters; i++)
        fds[i] = (GPollFD){fileno(((Waiter *)control->waiters->pdata[i])->out), G_IO_IN};
    fds[n_waiters] = (GPollFD){control->listener, G_IO_IN};
    if (g_poll(fds, n_waiters + 1, -1) < 0)
        return TRUE;
    for (guint i = n_waiters; i-- > 0;) {
        if (fds[i].revents)
            g_ptr_array_remove_index(control->waiters, i);
    }
    return fds[n_waiters].revents != 0;
}

static gpointer serve(gpointer data)
{
    LsControl *control = data;
    /* Neither a peer that leaves (SIGPIPE) nor a signal meant for the program may disturb a reply. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (;;) {
        if (!poll_connections(control))
            continue;
        int connection = accept4(control->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection >= 0)
            serve_one(control, connection);
        else if (errno == EINVAL) /* it was shut down */
            return NULL;
        else
            g_usleep(RETRY_MICROSECONDS);
    }
}

static void free_weak_ref(gpointer ref)
{
    g_weak_ref_clear(ref);
    g_free(ref);
}

LsControl *ls_control_new(GError **error)
{
    struct sockaddr_un address;
    socklen_t length = make_address(getpid(), &address);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, length) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
        g_set_error(error, LS_ERROR, LS_ERROR_FAILED, _("“leakscope-cli check” will not reach this run: %s."),
                    g_strerror(errno));
        if (listener >= 0)
            close(listener);
        return NULL;
    }
    LsControl *control = g_new0(LsControl, 1);
    control->listener = listener;
    control->sessions = g_ptr_array_new_with_free_func(free_weak_ref);
    control->waiters = g_ptr_array_new_with_free_func(free_waiter);
    g_mutex_init(&control->lock);
    return control;
}

void ls_control_serve(LsControl *control)
{
    if (!control->thread)
        control->thread = g_thread_new("control", serve, control);
}

void ls_control_add_session(LsControl *control, LsSession *session)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control->lock);
    GWeakRef *ref = g_new0(GWeakRef, 1);
    g_weak_ref_init(ref, session);
    g_ptr_array_add(control->sessions, ref);
    ls_control_serve(control);
}

void ls_control_free(LsControl *control)
{
    shutdown(control->listener, SHUT_RDWR);
    if (control->thread)
        g_thread_join(control->thread);
    close(control->listener);
    g_ptr_array_unref(control->waiters);
    g_ptr_array_unref(control->sessions);
    g_mutex_clear(&control->lock);
    g_free(control);
}

/* The reply's stream; or NULL, with an error only if `server` is a Leakscope. */
static FILE *ask(int server, const Request *request, GError **error)
{
    struct sockaddr_un address;
    socklen_t length = make_address(server, &address);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return NULL;
    FILE *reply = NULL;
    if (connect(connection, (struct sockaddr *)&address, length) == 0 && peer_of(connection).pid == server) {
        if (peer_of(connection).uid != geteuid())
            g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED,
                                _("Another user started it. Check it as that user."));
        else if (send(connection, request, sizeof *request, MSG_NOSIGNAL) == sizeof *request)
            reply = fdopen(connection, "r");
    }
    if (!reply)
        close(connection);
    return reply;
}

static void stop_waiting(GCancellable *cancellable, gpointer connection)
{
    shutdown(GPOINTER_TO_INT(connection), SHUT_WR);
}

static int await_reply(FILE *reply, const LsControlWait *wait)
{
    wait->began(wait->data);
    gulong handler = g_cancellable_connect(wait->cancellable, G_CALLBACK(stop_waiting),
                                           GINT_TO_POINTER(fileno(reply)), NULL);
    int kind = fgetc(reply);
    g_cancellable_disconnect(wait->cancellable, handler);
    return kind;
}

/* `snapshot` may be NULL. */
static LsSnapshot *add_contents(LsSnapshot *snapshot, const GPtrArray *lines)
{
    for (guint i = 0, next = 0; snapshot && i < snapshot->processes->len; i++) {
        const LsCheck *check = ls_process_last_check(snapshot->processes->pdata[i]);
        for (guint j = 0; check && j < check->leaks->len && next < lines->len; j++) {
            const char *line = lines->pdata[next++];
            g_array_index(check->leaks, LsLeak, j).contents = *line ? g_strdup(line) : NULL;
        }
    }
    return snapshot;
}

/* NULL without an error if that Leakscope does not record the process. */
static LsSnapshot *read_reply(FILE *reply, const LsControlWait *wait, GError **error)
{
    int kind = fgetc(reply);
    if (kind == REPLY_WAITING && wait)
        kind = await_reply(reply, wait);
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func(g_free);
    for (char line[LONGEST_MESSAGE]; kind == REPLY_CONTENTS && fgets(line, sizeof line, reply);
         kind = fgetc(reply))
        g_ptr_array_add(contents, g_strdup(g_strchomp(line)));
    if (kind == REPLY_CAPTURE)
        return add_contents(ls_capture_read(reply, error), contents);
    char message[LONGEST_MESSAGE] = "";
    if (kind == REPLY_MESSAGE && fread(message, 1, sizeof message - 1, reply))
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED, message);
    else if (kind != REPLY_NOT_MINE)
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED,
                            _("The Leakscope that started it ended before it answered."));
    return NULL;
}

/* Leakscope adopts orphans, so it is an ancestor of all that it has started. */
static LsSnapshot *ask_ancestors(const Request *request, const LsControlWait *wait, GError **error)
{
    for (int server = ls_find_attached_app(request->pid) ?: request->pid; server > 0 && !*error;
         server = ls_parent_pid(server)) {
        FILE *reply = ask(server, request, error);
        if (!reply)
            continue;
        LsSnapshot *snapshot = read_reply(reply, wait, error);
        fclose(reply);
        if (snapshot)
            return snapshot;
    }
    return NULL;
}

static LsSnapshot *make_request(int pid, LsControlRequest kind, const LsControlWait *wait, GError **error)
{
    Request request = {PROTOCOL_VERSION, (int)ls_read_status_number(pid, "Tgid"), kind};
    g_autoptr(GError) cause = NULL;
    LsSnapshot *snapshot = ask_ancestors(&request, wait, &cause);
    if (snapshot)
        return snapshot;
    const char *reason =
        request.pid
            ? _("Leakscope is not recording it. Start it with “leakscope-cli run” or from the window.")
            : _("There is no such process.");
    g_set_error(error, LS_ERROR, request.pid && !cause ? LS_ERROR_NOT_RECORDED : LS_ERROR_FAILED,
                kind == LS_CONTROL_EXPLAIN ? _("Cannot follow the leaks of process %d: %s")
                : kind == LS_CONTROL_MARK  ? _("Cannot mark process %d: %s")
                                           : _("Cannot check process %d: %s"),
                pid, cause ? cause->message : reason);
    return NULL;
}

LsSnapshot *ls_control_request(int pid, LsControlRequest kind, GError **error)
{
    return make_request(pid, kind, NULL, error);
}

LsSnapshot *ls_control_explain(int pid, const LsControlWait *wait, GError **error)
{
    return make_request(pid, LS_CONTROL_EXPLAIN, wait, error);
}
