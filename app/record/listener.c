#include "record/listener.h"

#include <gio/gio.h>
#include <gio/gunixfdmessage.h>
#include <gio/gunixsocketaddress.h>
#include <sys/socket.h>

struct LsListener {
    GSocket *socket;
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

LsListener *ls_listener_new(GError **error)
{
    g_autoptr(LsListener) listener = g_new0(LsListener, 1);
    listener->sources = g_hash_table_new_full(NULL, NULL, drop_source, NULL);
    listener->name = g_strdup_printf("leakscope-%08x%08x", g_random_int(), g_random_int());
    listener->socket =
        g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_SEQPACKET, G_SOCKET_PROTOCOL_DEFAULT, error);
    if (!listener->socket)
        return NULL;
    /* An abstract name leaves no file behind, and can still be reached after chroot. */
    g_autoptr(GSocketAddress) address =
        g_unix_socket_address_new_with_type(listener->name, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT);
    g_socket_set_blocking(listener->socket, FALSE);
    g_socket_set_listen_backlog(listener->socket, SOMAXCONN);
    if (!g_socket_bind(listener->socket, address, FALSE, error) || !g_socket_listen(listener->socket, error))
        return NULL;
    return g_steal_pointer(&listener);
}

void ls_listener_free(LsListener *listener)
{
    g_hash_table_unref(listener->sources);
    if (listener->socket)
        g_socket_close(listener->socket, NULL);
    g_clear_object(&listener->socket);
    g_free(listener->name);
    g_free(listener);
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

static void answer(GSocket *socket, char yes, int file)
{
    g_autoptr(GSocketControlMessage) enclosure = NULL;
    if (file >= 0) {
        g_autoptr(GUnixFDList) files = g_unix_fd_list_new_from_array(&file, 1);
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
    if (size >= (gssize)offsetof(LsGreeting, text) && greeting.version == LS_PROTOCOL_VERSION) {
        int file = -1;
        gboolean yes = listener->greet(peer_of(socket), &greeting, &file, listener->data);
        answer(socket, (char)yes, file);
    }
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
    watch(listener, listener->socket, on_connection);
}
