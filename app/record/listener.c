#include "record/listener.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <gio/gunixsocketaddress.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

struct LsListener {
    GSocket *abstract;  /* can still be reached after chroot */
    GSocket *in_folder; /* can still be reached from another network namespace; or NULL */
    int missed_file;
    LsMissedList *missed;
    int offered[LS_MOST_MISSED]; /* for each entry, the descriptor that its sender is yet to open; or -1 */
    char *name;
    GMainContext *context;
    GHashTable *sources; /* a set: its own, and one for each connection */
    LsAdmitFunc admit;
    LsGreetFunc greet;
    gpointer data;
};

static void drop_source(gpointer source)
{
    g_source_destroy(source);
    g_source_unref(source);
}

static GSocket *listen_at(const char *name, GUnixSocketAddressType type, GError **error)
{
    g_autoptr(GSocket) socket =
        g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_SEQPACKET, G_SOCKET_PROTOCOL_DEFAULT, error);
    if (!socket)
        return NULL;
    g_autoptr(GSocketAddress) address = g_unix_socket_address_new_with_type(name, -1, type);
    g_socket_set_blocking(socket, FALSE);
    g_socket_set_listen_backlog(socket, SOMAXCONN);
    return g_socket_bind(socket, address, FALSE, error) && g_socket_listen(socket, error)
               ? g_steal_pointer(&socket)
               : NULL;
}

static gboolean create_missed_list(LsListener *listener, GError **error)
{
    int file = listener->missed_file = memfd_create(LS_MEMORY_FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    /* Sealed, or the program could cut it and make our reads fault. */
    gboolean is_sealed = file >= 0 && ftruncate(file, sizeof(LsRunFile)) == 0 &&
                         fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) == 0;
    void *list = is_sealed ? mmap(NULL, sizeof(LsMissedList), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                           : MAP_FAILED;
    if (list == MAP_FAILED)
        g_set_error(error, LS_ERROR, LS_ERROR_FAILED,
                    _("No memory could be shared with the program (%s). Raise the limits on open files and "
                      "on file size."),
                    g_strerror(errno));
    else
        listener->missed = list;
    return list != MAP_FAILED;
}

LsListener *ls_listener_new(GError **error)
{
    g_autoptr(LsListener) listener = g_new0(LsListener, 1);
    listener->sources = g_hash_table_new_full(NULL, NULL, drop_source, NULL);
    memset(listener->offered, -1, sizeof listener->offered);
    listener->name = g_strdup_printf("/tmp/leakscope-%08x%08x", g_random_int(), g_random_int());
    if (!create_missed_list(listener, error) ||
        !(listener->abstract = listen_at(listener->name, G_UNIX_SOCKET_ADDRESS_ABSTRACT, error)))
        return NULL;
    listener->missed->app_pid = getpid();
    listener->missed->app_file = listener->missed_file;
    listener->in_folder = listen_at(listener->name, G_UNIX_SOCKET_ADDRESS_PATH, NULL);
    return g_steal_pointer(&listener);
}

static void withdraw_offer(int *file)
{
    if (*file >= 0)
        close(*file);
    *file = -1;
}

void ls_listener_free(LsListener *listener)
{
    for (guint i = 0; i < LS_MOST_MISSED; i++)
        withdraw_offer(&listener->offered[i]);
    g_hash_table_unref(listener->sources);
    if (listener->in_folder)
        unlink(listener->name);
    g_clear_object(&listener->abstract);
    g_clear_object(&listener->in_folder);
    if (listener->missed) {
        listener->missed->app_pid = 0;
        munmap(listener->missed, sizeof *listener->missed);
    }
    close(listener->missed_file);
    g_free(listener->name);
    g_free(listener);
}

static void answer_in_list(const LsListener *listener, LsMissedGreeting *entry, int pid, int *file)
{
    if (listener->admit(pid, listener->data))
        listener->greet(pid, &(LsGreeting){LS_PROTOCOL_VERSION, LS_GREETING_FORKED, pid, entry->sender}, file,
                        listener->data);
    entry->file = *file;
    entry->state = LS_MISSED_ANSWERED;
    syscall(SYS_futex, &entry->state, FUTEX_WAKE, 1, NULL, NULL, 0);
}

GArray *ls_listener_take_missed(LsListener *listener)
{
    GArray *greetings = g_array_new(FALSE, FALSE, sizeof(LsMissedGreeting));
    LsMissedList *list = listener->missed;
    if (!atomic_exchange(&list->has_news, FALSE))
        return greetings;
    for (LsMissedGreeting *entry = list->entries; entry < list->entries + LS_MOST_MISSED; entry++) {
        int *offered = &listener->offered[entry - list->entries];
        guint32 state = entry->state;
        if (state != LS_MISSED_ANSWERED)
            withdraw_offer(offered);
        if (state != LS_MISSED_READY)
            continue;
        LsMissedGreeting copy = *entry;
        if (copy.pid) {
            answer_in_list(listener, entry, copy.pid, offered);
            continue;
        }
        copy.path[sizeof copy.path - 1] = '\0';
        g_array_append_val(greetings, copy);
        entry->state = LS_MISSED_FREE;
    }
    if (atomic_exchange(&list->has_overflowed, FALSE))
        g_array_append_vals(greetings, &(LsMissedGreeting){.kind = LS_GREETING_WILL_SPAWN, .path = "?"}, 1);
    return greetings;
}

const char *ls_listener_get_name(const LsListener *listener)
{
    return listener->name;
}

static void watch(LsListener *listener, int socket, GUnixFDSourceFunc on_input, gpointer data,
                  GDestroyNotify free_data)
{
    GSource *source = g_unix_fd_source_new(socket, G_IO_IN);
    g_source_set_callback(source, G_SOURCE_FUNC(on_input), data, free_data);
    g_source_attach(source, listener->context);
    g_hash_table_add(listener->sources, source);
}

/* Not a GSocket, which takes a dozen more system calls while the program waits. */
typedef struct {
    LsListener *listener;
    int socket, pid;
} Connection;

static void answer(const Connection *connection, const LsGreeting *greeting)
{
    const LsListener *listener = connection->listener;
    int files[LS_ANSWER_FILES] = {-1, listener->missed_file};
    char yes = (char)listener->greet(connection->pid, greeting, &files[0], listener->data);
    gsize size = greeting->kind == LS_GREETING_STARTED ? sizeof files : sizeof *files;
    union {
        struct cmsghdr heading;
        char bytes[CMSG_SPACE(sizeof files)];
    } enclosure = {.bytes = {0}};
    enclosure.heading = (struct cmsghdr){CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS};
    memcpy(enclosure.bytes + CMSG_LEN(0), files, size);
    struct msghdr message = {.msg_iov = &(struct iovec){&yes, 1},
                             .msg_iovlen = 1,
                             .msg_control = &enclosure,
                             .msg_controllen = files[0] < 0 ? 0 : CMSG_SPACE(size)};
    sendmsg(connection->socket, &message, MSG_NOSIGNAL);
    withdraw_offer(&files[0]);
}

/* Returns FALSE if the greeting is yet to come. */
static gboolean take_greeting(const Connection *connection)
{
    LsGreeting greeting = {0};
    /* The text's last two bytes stay zero, so both of its strings end. */
    gssize size = recv(connection->socket, &greeting, sizeof greeting - 2, 0);
    if (size < 0)
        return errno != EAGAIN;
    if (size >= (gssize)offsetof(LsGreeting, text) && greeting.version == LS_PROTOCOL_VERSION)
        answer(connection, &greeting);
    return TRUE;
}

static gboolean on_greeting(int socket, GIOCondition condition, gpointer data)
{
    const Connection *connection = data;
    if (!take_greeting(connection))
        return G_SOURCE_CONTINUE;
    g_hash_table_remove(connection->listener->sources, g_main_current_source());
    return G_SOURCE_REMOVE;
}

static void free_connection(gpointer connection)
{
    close(((Connection *)connection)->socket);
    g_free(connection);
}

static gboolean on_connection(int socket, GIOCondition condition, gpointer data)
{
    LsListener *listener = data;
    Connection connection = {listener, accept4(socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)};
    if (connection.socket < 0)
        return G_SOURCE_CONTINUE;
    struct ucred peer = {.pid = -1};
    getsockopt(connection.socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    connection.pid = peer.pid;
    if (listener->admit(peer.pid, listener->data) && !take_greeting(&connection))
        watch(listener, connection.socket, on_greeting, g_memdup2(&connection, sizeof connection),
              free_connection);
    else
        close(connection.socket);
    return G_SOURCE_CONTINUE;
}

void ls_listener_serve(LsListener *listener, GMainContext *context, LsAdmitFunc admit, LsGreetFunc greet,
                       gpointer data)
{
    listener->context = context;
    listener->admit = admit;
    listener->greet = greet;
    listener->data = data;
    watch(listener, g_socket_get_fd(listener->abstract), on_connection, listener, NULL);
    if (listener->in_folder)
        watch(listener, g_socket_get_fd(listener->in_folder), on_connection, listener, NULL);
}
