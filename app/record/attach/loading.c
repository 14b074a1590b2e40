#include "record/attach/loading.h"

#include "base/error.h"
#include "base/text-safe.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 1024 };

typedef struct {
    LsLoan *loan;
    const LsSurvey *survey;
    int tid;
} Loader;

/* The descriptor is the process's word, and we may have more rights than it has. So nothing is opened for
 * writing but a new memory file of that name. */
static int open_memory_file(const char *path, const char *name)
{
    int place = open(path, O_PATH | O_CLOEXEC), file = -1;
    if (place < 0)
        return -1;
    g_autofree char *own_path = g_strdup_printf(LS_DESCRIPTOR_FOLDER "%d", place);
    g_autofree char *found = g_file_read_link(own_path, NULL),
                    *wanted = g_strdup_printf("/memfd:%s (deleted)", name);
    struct stat status;
    if (g_strcmp0(found, wanted) == 0 && fstat(place, &status) == 0 && S_ISREG(status.st_mode) &&
        !status.st_nlink && !status.st_size)
        file = open(own_path, O_RDWR | O_CLOEXEC);
    close(place);
    return file;
}

int ls_loan_share_file(LsLoan *loan, const LsSurvey *survey, int tid, const char *name, int *its_descriptor,
                       GError **error)
{
    *its_descriptor = (int)ls_loan_make_call(
        loan, &(LsRemoteCall){ls_survey_libc(survey, "memfd_create"),
                              {ls_loan_put_text(loan, name), MFD_CLOEXEC | MFD_ALLOW_SEALING},
                              .opens_file = TRUE});
    if (loan->error)
        return -1;
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/fd/%d", survey->pid, tid, *its_descriptor);
    int file = *its_descriptor < 0 ? -1 : open_memory_file(path, name);
    if (file < 0)
        g_set_error_literal(
            error, LS_ERROR, LS_ERROR_FAILED,
            _("No file could be shared with it. Raise its limit on open files, as with prlimit."));
    return file;
}

/* Returns its message, and leaves none for the program to find. */
static char *take_loaders_error(const Loader *loader)
{
    guint64 dlerror_function = ls_survey_libc(loader->survey, "dlerror");
    char *message = g_malloc0(LONGEST_MESSAGE + 1);
    ls_image_read(loader->survey->image, ls_loan_call(loader->loan, dlerror_function, 0), message,
                  LONGEST_MESSAGE);
    ls_loan_call(loader->loan, dlerror_function, 0);
    return message;
}

/* Returns the address of its link map, or 0. */
static guint64 open_library(const Loader *loader, const char *name, char **message)
{
    guint64 handle = ls_loan_call(loader->loan, ls_survey_libc(loader->survey, "dlopen"),
                                  ls_loan_put_text(loader->loan, name), RTLD_NOW | RTLD_LOCAL);
    *message = handle ? NULL : take_loaders_error(loader);
    return handle;
}

static gboolean copy_file(const LsElfFile *from, int to, GError **error)
{
    for (off_t offset = 0; offset < from->status.st_size;) {
        if (sendfile(to, from->fd, &offset, from->status.st_size - offset) <= 0) {
            g_set_error(error, LS_ERROR, LS_ERROR_FAILED,
                        _("Leakscope’s helper could not be copied into it (%s)."), g_strerror(errno));
            return FALSE;
        }
    }
    return TRUE;
}

static guint64 open_copy(const Loader *loader, const LsElfFile *library, const char *path, GError **error)
{
    int its_descriptor, file = ls_loan_share_file(loader->loan, loader->survey, loader->tid, basename(path),
                                                  &its_descriptor, error);
    gboolean is_copied = file >= 0 && copy_file(library, file, error);
    if (file >= 0)
        close(file);
    if (!is_copied)
        return 0;
    /* The loader takes a name that it knows for the same library, so each gets a number of slashes of its
     * own. They also leave room for the true name, which debuggers are to find. */
    g_autofree char *slashes = g_strnfill(strlen(path) + loader->survey->modules->len, '/');
    g_autofree char *name = g_strdup_printf("%sproc/thread-self/fd/%d", slashes, its_descriptor),
                    *message = NULL;
    guint64 handle = open_library(loader, name, &message), kept_name = 0;
    if (handle) {
        ls_image_read(loader->survey->image, handle + offsetof(struct link_map, l_name), &kept_name,
                      sizeof kept_name);
        ls_loan_call(loader->loan, ls_survey_libc(loader->survey, "memccpy"), kept_name,
                     ls_loan_put_text(loader->loan, path), 0, strlen(name));
    } else if (!loader->loan->error) {
        g_autofree char *safe =
            ls_text_safe(g_str_has_prefix(message, name) ? g_strchug(message + strlen(name) + 1) : message);
        g_set_error(error, LS_ERROR, LS_ERROR_FAILED,
                    _("It could not load %s (%s). It needs /proc, and a glibc that is no older than "
                      "Leakscope’s. “leakscope-cli check” needs neither."),
                    basename(path), safe);
    }
    return handle;
}

/* The process's own library of that name comes first, as the program may yet ask for it. */
static gboolean provide_library(const Loader *loader, const char *name, GError **error)
{
    g_autofree char *message = NULL;
    if (open_library(loader, name, &message) || loader->loan->error)
        return !loader->loan->error;
    void *handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    const struct link_map *map = NULL;
    g_autoptr(LsElfFile) library =
        handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? ls_elf_file_open(map->l_name) : NULL;
    if (!library) {
        g_set_error(error, LS_ERROR, LS_ERROR_FAILED, _("%s was not found. Install the libunwind8 package."),
                    name);
        return FALSE;
    }
    g_autofree char *list = ls_elf_file_list_needed(library);
    g_auto(GStrv) needed = g_strsplit(list, "\n", -1);
    for (char **other = needed; *other; other++) {
        if (**other && !provide_library(loader, *other, error))
            return FALSE;
    }
    return open_copy(loader, library, map->l_name, error) != 0;
}

gboolean ls_load_helper(LsLoan *loan, const LsSurvey *survey, int tid, const LsElfFile *helper,
                        const char *path, LsExports *exports, GError **error)
{
    const Loader loader = {loan, survey, tid};
    LsRange range = survey->layout.helper;
    if (!range.end) {
        guint64 handle =
            provide_library(&loader, LS_UNWIND_LIBRARY, error) ? open_copy(&loader, helper, path, error) : 0;
        struct link_map map;
        if (!handle || ls_image_read(survey->image, handle, &map, sizeof map))
            return FALSE;
        /* Its tables all lie before its dynamic section. */
        range = (LsRange){map.l_addr, (guint64)map.l_ld};
    }
    return ls_exports_open(exports, survey->image, &(LsMappedModule){range, range.start}) && !loan->error;
}
