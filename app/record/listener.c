#include "record/listener.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <gio/gunixfdmessage.h>
#include <gio/gunixsocketaddress.h>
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
    /* The source that is being dispatched may hold a reference. */
    if (listener->abstract)
        g_socket_close(listener->abstract, NULL);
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

static void watch(LsListener *listener, GSocket *socket, GSocketSourceFunc on_input)
{
    GSource *source = g_socket_create_source(socket, G_IO_IN, NULL);
    g_source_set_callback(source, G_SOURCE_FUNC(on_input), listener, NULL);
    g_source_attach(source, listener->context);
    g_hash_table_add(listener->sources, source);
}

static int peer_of(GSocket *socket)
{
    g_autoptr(GCredentials) peer = g_socket_get_credentials(socket, NULL);
    return peer ? g_credentials_get_unix_pid(peer, NULL) : -1;
}

static void answer(const LsListener *listener, GSocket *socket, const LsGreeting *greeting)
{
    int file = -1;
    char yes = (char)listener->greet(peer_of(socket), greeting, &file, listener->data);
    g_autoptr(GSocketControlMessage) enclosure = NULL;
    if (file >= 0) {
        g_autoptr(GUnixFDList) files = g_unix_fd_list_new_from_array(&file, 1);
        if (greeting->kind == LS_GREETING_STARTED)
            g_unix_fd_list_append(files, listener->missed_file, NULL);
        enclosure = g_unix_fd_message_new_with_fd_list(files);
    }
    g_socket_send_message(socket, NULL, &(GOutputVector){&yes, 1}, 1, &enclosure, enclosure ? 1 : 0, 0, NULL,
                          NULL);
}

static gboolean on_greeting(GSocket *socket, GIOCondition condition, gpointer data)
{
    LsListener *listener = data;
    LsGreeting greeting = {0};
    /* The text's last two bytes stay zero, so both of its strings end. */
    gssize size =
        g_socket_receive_with_blocking(socket, (char *)&greeting, sizeof greeting - 2, FALSE, NULL, NULL);
    if (size >= (gssize)offsetof(LsGreeting, text) && greeting.version == LS_PROTOCOL_VERSION)
        answer(listener, socket, &greeting);
    g_hash_table_remove(listener->sources, g_main_current_source());
    return G_SOURCE_REMOVE;
}

static gboolean on_connection(GSocket *socket, GIOCondition condition, gpointer data)
{
    LsListener *listener = data;
    g_autoptr(GSocket) connection = g_socket_accept(socket, NULL, NULL);
    if (connection && listener->admit(peer_of(connection), listener->data))
        watch(listener, connection, on_greeting);
    return G_SOURCE_CONTINUE;
}

void ls_listener_serve(LsListener *listener, GMainContext *context, LsAdmitFunc admit, LsGreetFunc greet,
                       gpointer data)
{
    listener->context = context;
    listener->admit = admit;
    listener->greet = greet;
    listener->data = data;
    watch(listener, listener->abstract, on_connection);
    if (listener->in_folder)
        watch(listener, listener->in_folder, on_connection);
}
