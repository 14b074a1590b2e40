#include "symbols/debuginfod.h"

#include "base/error.h"
#include "base/text-safe.h"
#include "symbols/elf-file.h"

#include <dlfcn.h>
#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

/* The library brings curl and some thirty others, so it is opened only when it is needed. */
#define LIBRARY "libdebuginfod.so.1"

enum { LONGEST_BUILD_ID = 128, PROGRESS_MS = 200, CANCEL_MS = 1500 };

struct LsDebuginfod {
    void *library;
    LsTransferFunc progress;
    gpointer data;
    gboolean is_cancelled;
};

/* One download, on a thread of its own: version 0.192 cannot be cancelled until a server has answered. */
typedef struct {
    void *library;
    char *build_id, *file;
    _Atomic long bytes, total;
    gint is_cancelled;
    GAsyncQueue *done; /* gets the transfer itself */
    int result;        /* a descriptor that has been closed, or minus an errno */
    char *path;
} Transfer;

static _Thread_local Transfer *own_transfer;

/* A build id, with a source's path after it -> the path in the cache, or NULL. Entries are never freed. */
static GHashTable *downloads;
G_LOCK_DEFINE_STATIC(downloads);

static void remember(const char *build_id, const char *file, const char *path)
{
    g_autofree char *key = g_strconcat(build_id, file, NULL);
    G_LOCK(downloads);
    downloads = downloads ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (path || !g_hash_table_contains(downloads, key))
        g_hash_table_insert(downloads, g_steal_pointer(&key), (gpointer)g_intern_string(path));
    G_UNLOCK(downloads);
}

static gboolean recall(const char *build_id, const char *file, gpointer *path)
{
    G_LOCK(downloads);
    g_autofree char *key = downloads && build_id ? g_strconcat(build_id, file, NULL) : NULL;
    gboolean is_known = key && g_hash_table_lookup_extended(downloads, key, NULL, path);
    G_UNLOCK(downloads);
    return is_known;
}

const char *ls_downloaded_debug_file(const char *build_id)
{
    gpointer path;
    return recall(build_id, NULL, &path) ? path : NULL;
}

const char *ls_downloaded_source(const char *build_id, const char *file)
{
    gpointer path;
    return file && *file == '/' && recall(build_id, file, &path) ? path : NULL;
}

gboolean ls_debuginfod_has_tried(const char *build_id)
{
    return recall(build_id, NULL, NULL);
}

const char *ls_debuginfod_get_servers(void)
{
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    return servers && servers[strspn(servers, " ")] ? servers : NULL;
}

LsDebuginfod *ls_debuginfod_new(LsTransferFunc progress, gpointer data, GError **error)
{
    if (!ls_debuginfod_get_servers()) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                            _("No server for symbols is set. Name your distribution’s in the environment "
                              "variable DEBUGINFOD_URLS, such as https://debuginfod.debian.net."));
        return NULL;
    }
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library) {
        g_set_error(error, LS_ERROR, LS_ERROR_FAILED,
                    _("Downloads need %s, which could not be loaded. Install the package libdebuginfod1."),
                    LIBRARY);
        return NULL;
    }
    LsDebuginfod client = {library, progress, data};
    return g_memdup2(&client, sizeof client);
}

void ls_debuginfod_free(LsDebuginfod *client)
{
    g_free(client);
}

gboolean ls_debuginfod_check(GError **error)
{
    g_autoptr(LsDebuginfod) client = ls_debuginfod_new(NULL, NULL, error);
    return client != NULL;
}

/* It may come from anyone's capture, and becomes part of a path and of an address. */
static gboolean is_build_id(const char *text)
{
    gsize length = text ? strlen(text) : 0;
    return length && length <= LONGEST_BUILD_ID && strspn(text, "0123456789abcdef") == length;
}

gboolean ls_debuginfod_can_name_source(const char *build_id, const char *file)
{
    return is_build_id(build_id) && file && *file == '/';
}

static void set_error(const LsDebuginfod *client, int number, GError **error)
{
    g_autofree char *servers = ls_text_safe(ls_debuginfod_get_servers());
    g_strstrip(servers);
    if (client->is_cancelled)
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_CANCELLED, _("The download was cancelled."));
    else if (number == ENOENT)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _("It is not available from %s."), servers);
    else if (number == ETIME)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT, _("No answer came in time from %s."), servers);
    else
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, _("The download from %s failed: %s."), servers,
                    g_strerror(number));
}

static char *find_cache(void)
{
    g_autofree char *old = g_build_filename(g_get_home_dir(), ".debuginfod_client_cache", NULL);
    const char *chosen = g_getenv("DEBUGINFOD_CACHE_PATH");
    return chosen ? g_strdup(chosen)
           : g_file_test(old, G_FILE_TEST_IS_DIR)
               ? g_steal_pointer(&old)
               : g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);
}

/* Version 0.188 takes a cancel for "not found", and would not ask again for ten minutes. It notes that as an
 * empty file. */
static void forget_misses(const char *build_id)
{
    g_autofree char *cache = find_cache(), *path = g_build_filename(cache, build_id, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        struct stat status;
        if ((g_str_equal(name, "debuginfo") || g_str_has_prefix(name, "source")) &&
            lstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
            unlink(file);
    }
}

static int note_progress(void *handle, long bytes, long total)
{
    /* Before a server has answered, the library counts something else. */
    own_transfer->bytes = total > 0 ? bytes : 0;
    own_transfer->total = MAX(total, 0);
    return g_atomic_int_get(&own_transfer->is_cancelled);
}

static void clear_transfer(gpointer data)
{
    Transfer *transfer = data;
    g_free(transfer->build_id);
    g_free(transfer->file);
    g_free(transfer->path);
    g_async_queue_unref(transfer->done);
}

static gpointer run_transfer(gpointer data)
{
    Transfer *transfer = own_transfer = data;
    void *(*begin)(void) = dlsym(transfer->library, "debuginfod_begin");
    void (*set_progress)(void *, int (*)(void *, long, long)) =
        dlsym(transfer->library, "debuginfod_set_progressfn");
    int (*find_debuginfo)(void *, const char *, int, char **) =
        dlsym(transfer->library, "debuginfod_find_debuginfo");
    int (*find_source)(void *, const char *, int, const char *, char **) =
        dlsym(transfer->library, "debuginfod_find_source");
    void (*end)(void *) = dlsym(transfer->library, "debuginfod_end");
    void *handle = begin();
    transfer->result = -ENOMEM;
    if (handle) {
        set_progress(handle, note_progress);
        transfer->result = transfer->file
                               ? find_source(handle, transfer->build_id, 0, transfer->file, &transfer->path)
                               : find_debuginfo(handle, transfer->build_id, 0, &transfer->path);
        end(handle);
    }
    if (transfer->result >= 0)
        close(transfer->result);
    else if (transfer->result == -ENOENT && g_atomic_int_get(&transfer->is_cancelled))
        forget_misses(transfer->build_id);
    g_async_queue_push(transfer->done, transfer);
    g_atomic_rc_box_release_full(transfer, clear_transfer);
    return NULL;
}

/* Returns FALSE if it was cancelled, and is left to end by itself. */
static gboolean await_transfer(LsDebuginfod *client, Transfer *transfer)
{
    do {
        if (g_async_queue_timeout_pop(transfer->done, PROGRESS_MS * G_TIME_SPAN_MILLISECOND))
            return TRUE;
    } while (client->progress(transfer->bytes, transfer->total, client->data));
    client->is_cancelled = TRUE;
    g_atomic_int_set(&transfer->is_cancelled, TRUE);
    return g_async_queue_timeout_pop(transfer->done, CANCEL_MS * G_TIME_SPAN_MILLISECOND) != NULL;
}

/* `file` is NULL for the debug file. Returns the path in the cache. */
static char *fetch(LsDebuginfod *client, const char *build_id, const char *file, GError **error)
{
    if (client->is_cancelled ||
        !(file ? ls_debuginfod_can_name_source(build_id, file) : is_build_id(build_id))) {
        set_error(client, ENOENT, error);
        return NULL;
    }
    Transfer *transfer = g_atomic_rc_box_new(Transfer);
    *transfer = (Transfer){client->library, g_strdup(build_id), g_strdup(file), .done = g_async_queue_new()};
    g_thread_unref(g_thread_new("download", run_transfer, g_atomic_rc_box_acquire(transfer)));
    int result = await_transfer(client, transfer) ? transfer->result : -ECANCELED;
    char *path = result >= 0 ? g_steal_pointer(&transfer->path) : NULL;
    if (!path)
        set_error(client, -result, error);
    g_atomic_rc_box_release_full(transfer, clear_transfer);
    return path;
}

/* The build id of the file into which dwz moved what `file` shares with others, unless that is installed. */
static char *find_missing_part(const LsElfFile *file)
{
    Elf_Scn *section = ls_elf_file_find_section(file, ".gnu_debugaltlink");
    const Elf_Data *link = section ? elf_getdata(section, NULL) : NULL;
    const guint8 *end = link && link->d_buf ? memchr(link->d_buf, 0, link->d_size) : NULL;
    if (!end)
        return NULL;
    g_autofree char *build_id =
        ls_build_id_to_text(end + 1, link->d_size - (end + 1 - (const guint8 *)link->d_buf));
    g_autoptr(LsElfFile) installed = ls_elf_file_open_build(link->d_buf, build_id);
    return installed ? NULL : g_steal_pointer(&build_id);
}

static gboolean fetch_debug_file(LsDebuginfod *client, const char *build_id, gboolean is_part, GError **error)
{
    remember(build_id, NULL, NULL);
    g_autofree char *path = fetch(client, build_id, NULL, error);
    g_autoptr(LsElfFile) file = ls_elf_file_open_build(path, build_id);
    if (!file) {
        if (path)
            g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                        _("The server sent something other than the debug file. Delete %s, and try again."),
                        path);
        return FALSE;
    }
    g_autofree char *part = is_part ? NULL : find_missing_part(file);
    g_autoptr(GError) failure = NULL;
    /* Without that part there are still lines, and the names of the symbol table. */
    if (part && !fetch_debug_file(client, part, TRUE, &failure) &&
        !g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    remember(build_id, NULL, path);
    return TRUE;
}

gboolean ls_debuginfod_fetch_debug_file(LsDebuginfod *client, const char *build_id, GError **error)
{
    return fetch_debug_file(client, build_id, FALSE, error);
}

gboolean ls_debuginfod_fetch_source(LsDebuginfod *client, const char *build_id, const char *file,
                                    GError **error)
{
    g_autofree char *path = fetch(client, build_id, file, error);
    if (path)
        remember(build_id, file, path);
    return path != NULL;
}
