#include "base/output.h"

#include "base/error.h"
#include "base/text-safe.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <stdlib.h>

enum { MOST_LINKS = 40, NO_DESCRIPTOR = -1 };

/* Where a path leads. */
typedef struct {
    char *path;
    int descriptor; /* one of our own that the path names, or NO_DESCRIPTOR */
    gboolean exists;
    mode_t mode;
} Target;

static void clear_target(Target *target)
{
    g_free(target->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, clear_target)

static gboolean fail(GError **error, int code)
{
    g_set_error(error, LS_ERROR, LS_ERROR_FAILED, "%s.", g_strerror(code));
    return FALSE;
}

static gboolean name_failure(GError **error, const char *path)
{
    g_autofree char *name = ls_text_safe(path);
    if (error) {
        g_autofree char *cause = (*error)->message;
        (*error)->message = g_strdup_printf(
            _("Cannot write “%s”: %s Choose a file in a folder that exists, is writable and has room."), name,
            cause);
    }
    return FALSE;
}

static gboolean holds_our_descriptors(const char *folder)
{
    g_autofree char *real = realpath(folder, NULL);
    g_autofree char *ours = realpath("/proc/self/fd", NULL);
    return real && g_strcmp0(real, ours) == 0;
}

/* Links are followed by hand, because the last may dangle, and /dev/stdout may lead to a file that a shell
 * opened. */
static gboolean resolve(const char *path, Target *target, GError **error)
{
    *target = (Target){.path = g_strdup(path), .descriptor = NO_DESCRIPTOR};
    for (guint links = 0; links < MOST_LINKS; links++) {
        g_autofree char *next = g_file_read_link(target->path, NULL);
        if (!next)
            break;
        g_autofree char *folder = g_path_get_dirname(target->path);
        if (holds_our_descriptors(folder)) {
            g_autofree char *number = g_path_get_basename(target->path);
            target->descriptor = (int)strtol(number, NULL, 10);
            return (fcntl(target->descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY || fail(error, EBADF);
        }
        g_free(target->path);
        target->path = g_path_is_absolute(next) ? g_strdup(next) : g_build_filename(folder, next, NULL);
    }
    struct stat status;
    if (stat(target->path, &status) != 0)
        return (errno == ENOENT && *path) || fail(error, errno);
    target->exists = TRUE;
    target->mode = status.st_mode;
    if (S_ISDIR(status.st_mode))
        return fail(error, EISDIR);
    return access(target->path, W_OK) == 0 || fail(error, errno);
}

static gboolean is_replaced(const Target *target)
{
    return target->descriptor == NO_DESCRIPTOR && (!target->exists || S_ISREG(target->mode));
}

/* Returns its name, or NULL. */
static char *open_temporary(const Target *target, int *fd, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(target->path);
    g_autofree char *name = g_build_filename(folder, ".leakscope-XXXXXX", NULL);
    int permissions = target->exists ? (int)(target->mode & ACCESSPERMS) : DEFFILEMODE;
    *fd = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, permissions);
    if (*fd < 0) {
        fail(error, errno);
        return NULL;
    }
    if (target->exists)
        fchmod(*fd, permissions); /* undoes the umask */
    return g_steal_pointer(&name);
}

gboolean ls_output_check(const char *path, GError **error)
{
    g_auto(Target) target = {0};
    if (!resolve(path, &target, error))
        return name_failure(error, path);
    if (!is_replaced(&target))
        return TRUE; /* opening a pipe now would end its reader's input */
    int fd = -1;
    g_autofree char *temporary = open_temporary(&target, &fd, error);
    if (!temporary)
        return name_failure(error, path);
    close(fd);
    g_unlink(temporary);
    return TRUE;
}

gboolean ls_output_flush(FILE *stream, GError **error)
{
    return (fflush(stream) == 0 && !ferror(stream)) || fail(error, errno ? errno : EIO);
}

/* Closes the descriptor. */
static gboolean write_to(int fd, gboolean sync, LsWriteFunc write, gconstpointer data, GError **error)
{
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (!stream) {
        fail(error, errno);
        if (fd >= 0)
            close(fd);
        return FALSE;
    }
    gboolean written = write(stream, data, error) && ls_output_flush(stream, error) &&
                       (!sync || fsync(fd) == 0 || fail(error, errno));
    if (fclose(stream) != 0 && written)
        return fail(error, errno);
    return written;
}

static gboolean replace(const Target *target, LsWriteFunc write, gconstpointer data, GError **error)
{
    int fd = -1;
    g_autofree char *temporary = open_temporary(target, &fd, error);
    if (!temporary)
        return FALSE;
    /* Without a sync, a power cut could leave an empty file in place of the old one. */
    if (write_to(fd, target->exists, write, data, error) &&
        (g_rename(temporary, target->path) == 0 || fail(error, errno)))
        return TRUE;
    g_unlink(temporary);
    return FALSE;
}

gboolean ls_output_save(const char *path, LsWriteFunc write, gconstpointer data, GError **error)
{
    g_auto(Target) target = {0};
    if (!resolve(path, &target, error))
        return name_failure(error, path);
    if (is_replaced(&target))
        return replace(&target, write, data, error) || name_failure(error, path);
    int fd = target.descriptor == NO_DESCRIPTOR ? open(target.path, O_WRONLY | O_CLOEXEC | O_NOCTTY)
                                                : fcntl(target.descriptor, F_DUPFD_CLOEXEC, 0);
    return write_to(fd, FALSE, write, data, error) || name_failure(error, path);
}
