/* Downloads debug files and sources from the servers in DEBUGINFOD_URLS, into libdebuginfod's cache. What has
 * come then serves this whole process, as if it were installed. Any thread may call any function. */
#pragma once

#include <gio/gio.h>

typedef struct LsDebuginfod LsDebuginfod;

/* Called about once a second, or more often. `total` is 0 while it is unknown. Returns FALSE to cancel. */
typedef gboolean (*LsTransferFunc)(guint64 bytes, guint64 total, gpointer data);

/* As the user has set them, or NULL. */
const char *ls_debuginfod_get_servers(void);

/* A connection, for one thread at a time. Fails if no server is set, or the library is missing. */
LsDebuginfod *ls_debuginfod_new(LsTransferFunc progress, gpointer data, GError **error);
void ls_debuginfod_free(LsDebuginfod *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsDebuginfod, ls_debuginfod_free)

/* Whether one can be made. It asks no server. */
gboolean ls_debuginfod_check(GError **error);

/* These block. The error is G_IO_ERROR_NOT_FOUND if no server has the file, G_IO_ERROR_CANCELLED,
 * G_IO_ERROR_TIMED_OUT, or some other. */
gboolean ls_debuginfod_fetch_debug_file(LsDebuginfod *client, const char *build_id, GError **error);
gboolean ls_debuginfod_fetch_source(LsDebuginfod *client, const char *build_id, const char *file,
                                    GError **error);

/* Servers know a source only by an absolute path. Both may be NULL. */
gboolean ls_debuginfod_can_name_source(const char *build_id, const char *file);

/* The path of what those have brought, or NULL. These ask no server, and take NULL. */
const char *ls_downloaded_debug_file(const char *build_id);
const char *ls_downloaded_source(const char *build_id, const char *file);

/* Whether a debug file was asked for, with or without success. */
gboolean ls_debuginfod_has_tried(const char *build_id);
