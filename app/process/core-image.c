#include "process/core-image.h"

#include "base/error.h"

#include "process/core-file.h"
#include "process/glibc-layout.h"
#include "process/module-exports.h"
#include "process/proc-files.h"
#include "symbols/symbolizer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <string.h>
#include <unistd.h>

enum { MOST_NAMED_MODULES = 3, MOST_LIBC_VARIABLES = 128 << 10 /* bytes */ };

typedef struct {
    LsImage image;
    LsCoreFile *core;
    GArray *extents;   /* LsRange: the parts of the core file that are no holes */
    GHashTable *files; /* a module's path, as in the core -> where its file is */
    LsCoreFacts facts;
} CoreImage;

/* Returns how many of the first bytes it has read. */
static gsize read_some(const CoreImage *self, guint64 address, char *buffer, gsize size)
{
    const LsCoreSegment *segment = ls_ranges_find(self->core->segments, address);
    guint64 into = segment ? address - segment->range.start : 0;
    if (segment && into < segment->size) {
        gssize got = pread(self->core->file->fd, buffer, MIN(size, segment->size - into),
                           (off_t)(segment->offset + into));
        return MAX(got, 0);
    }
    const LsCoreFileMapping *mapping = ls_ranges_find(self->core->file_mappings, address);
    const char *path = mapping ? g_hash_table_lookup(self->files, mapping->path) : NULL;
    int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (descriptor < 0)
        return 0;
    gssize got = pread(descriptor, buffer, MIN(size, mapping->range.end - address),
                       (off_t)(mapping->offset + (address - mapping->range.start)));
    close(descriptor);
    return MAX(got, 0);
}

static gsize read_memory(const LsImage *image, guint64 address, gpointer buffer, gsize size)
{
    gsize unreadable = 0;
    for (gsize done = 0, got; done < size; done += got) {
        char *rest = (char *)buffer + done;
        got = read_some((const CoreImage *)image, address + done, rest, size - done);
        if (!got) {
            got = MIN(size - done, LS_PAGE_SIZE - (address + done) % LS_PAGE_SIZE);
            memset(rest, 0, got);
            unreadable += got;
        }
    }
    return unreadable;
}

/* The kernel dumps a mapping whole if any of it was written, with holes for the untouched pages. Of the
 * others it dumps at most a module's first page. */
static gboolean is_written(const LsCoreSegment *segment)
{
    return segment->size == segment->range.end - segment->range.start;
}

static gboolean describe_pages(const LsImage *image, guint64 first, gsize count, guint8 *flags)
{
    const CoreImage *self = (const CoreImage *)image;
    for (gsize i = 0; i < count; i++) {
        guint64 address = (first + i) * LS_PAGE_SIZE;
        const LsCoreSegment *segment = ls_ranges_find(self->core->segments, address);
        guint64 offset = segment ? segment->offset + (address - segment->range.start) : 0;
        gboolean has_data = segment && is_written(segment) &&
                            (ls_ranges_find(self->extents, offset) ||
                             ls_ranges_find(self->extents, offset + LS_PAGE_SIZE - 1));
        flags[i] = has_data ? LS_PAGE_RESIDENT | LS_PAGE_EXCLUSIVE : 0;
    }
    return TRUE;
}

static LsMapping describe_mapping(const LsCoreSegment *segment, const LsCoreFileMapping *file)
{
    /* gcore leaves out code and constants, and with them their permissions. */
    guint32 flags = segment ? segment->flags : PF_R | PF_X;
    LsRange range = segment ? segment->range : file->range;
    return (LsMapping){
        .range = range,
        .file_offset = file ? file->offset + (range.start - file->range.start) : 0,
        .name = g_strdup(file ? file->path : ""),
        .has_file = file != NULL,
        .readable = (flags & PF_R) != 0,
        .writable = (flags & PF_W) != 0,
        .executable = (flags & PF_X) != 0,
        .written_bytes = segment && is_written(segment) ? segment->size : 0,
    };
}

static GArray *list_mappings(const LsImage *image)
{
    const LsCoreFile *core = ((const CoreImage *)image)->core;
    GArray *mappings = ls_mapping_array_new();
    guint64 end = 0;
    for (guint i = 0, j = 0; i <= core->segments->len; i++) {
        const LsCoreSegment *segment =
            i < core->segments->len ? &g_array_index(core->segments, LsCoreSegment, i) : NULL;
        for (; j < core->file_mappings->len; j++) {
            const LsCoreFileMapping *file = &g_array_index(core->file_mappings, LsCoreFileMapping, j);
            if (segment && file->range.end > segment->range.start)
                break;
            if (file->range.start >= end) {
                LsMapping mapping = describe_mapping(NULL, file);
                g_array_append_val(mappings, mapping);
            }
        }
        if (segment) {
            LsMapping mapping =
                describe_mapping(segment, ls_ranges_find(core->file_mappings, segment->range.start));
            g_array_append_val(mappings, mapping);
            end = segment->range.end;
        }
    }
    return mappings;
}

static GArray *list_kernel_pointers(const LsImage *image, const GArray *mappings, guint *n_unseen)
{
    return g_array_new(FALSE, FALSE, sizeof(guint64));
}

static void read_paged_out(const LsImage *image, const LsMapping *mapping, guint64 *budget,
                           LsVisitBytes visit, gpointer data)
{
}

static gboolean may_have_children(const LsImage *image)
{
    return TRUE;
}

static gboolean is_gone(const LsImage *image)
{
    return FALSE;
}

static void free_image(LsImage *image)
{
    CoreImage *self = (CoreImage *)image;
    g_array_unref(image->threads);
    g_hash_table_unref(self->files);
    g_array_unref(self->extents);
    ls_core_file_free(self->core);
    g_strfreev(self->facts.command);
    g_free(self->facts.executable);
    g_free(self->facts.module_problem);
    g_free(self);
}

/* A file system that keeps no holes shows one extent. */
static GArray *list_extents(const LsElfFile *file)
{
    GArray *extents = g_array_new(FALSE, FALSE, sizeof(LsRange));
    for (off_t start, end = 0; (start = lseek(file->fd, end, SEEK_DATA)) >= 0 || errno != ENXIO;) {
        start = start < 0 ? end : start;
        end = lseek(file->fd, start, SEEK_HOLE);
        g_array_append_vals(extents, &(LsRange){start, end > start ? end : G_MAXINT64}, 1);
        if (end <= start)
            break;
    }
    return extents;
}

/* Without a build id, the headers must be the same. */
static gboolean is_file_of(const CoreImage *self, const LsMappedModule *module, const LsElfFile *file)
{
    char in_core[LS_SMALLEST_PAGE / 4], in_file[sizeof in_core] = {0};
    if (module->build_id)
        return g_strcmp0(module->build_id, file->build_id) == 0;
    return !ls_image_read(&self->image, module->range.start, in_core, sizeof in_core) &&
           pread(file->fd, in_file, sizeof in_file, 0) > 0 && memcmp(in_core, in_file, sizeof in_core) == 0;
}

/* Returns a sentence on what is wrong with its file, or NULL. */
static char *adopt_file(CoreImage *self, const LsMappedModule *module, const char *path)
{
    g_autoptr(LsElfFile) file = ls_elf_file_open(path);
    if (!file)
        return g_strdup_printf(_("%s is missing, or cannot be read."), path);
    if (!is_file_of(self, module, file))
        return g_strdup_printf(_("%s is not the build that ran."), path);
    g_hash_table_insert(self->files, g_strdup(module->path), g_strdup(path));
    return NULL;
}

/* Fails only if `executable` is given in vain. */
static gboolean adopt_files(CoreImage *self, const GArray *modules, const char *executable, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    guint n_problems = 0;
    gboolean lacks_executable = FALSE;
    for (guint i = 0; i < modules->len; i++) {
        const LsMappedModule *module = &g_array_index(modules, LsMappedModule, i);
        gboolean is_executable = ls_range_contains(module->range, self->facts.entry_point);
        g_autofree char *path = ls_path_before_deletion(module->path);
        g_autofree char *problem = adopt_file(self, module, is_executable && executable ? executable : path);
        if (problem && is_executable && executable) {
            g_set_error_literal(error, LS_ERROR, LS_ERROR_INVALID_INPUT, problem);
            return FALSE;
        }
        if (problem && n_problems++ < MOST_NAMED_MODULES)
            g_string_append_printf(text, "%s ", problem);
        lacks_executable |= is_executable && problem;
        if (is_executable)
            self->facts.executable = g_steal_pointer(&path);
    }
    if (n_problems > MOST_NAMED_MODULES) {
        guint rest = n_problems - MOST_NAMED_MODULES;
        g_string_append_printf(
            text,
            ngettext("%u more module is missing or differs.", "%u more modules are missing or differ.", rest),
            rest);
        g_string_append_c(text, ' ');
    }
    if (n_problems)
        self->facts.module_problem =
            g_strconcat(text->str,
                        n_problems == 1 && lacks_executable
                            ? _("Give the program’s file with --executable.")
                            : _("Check the core on a system, or in a container, that has the same files."),
                        NULL);
    return TRUE;
}

/* Tools map these privately, and a core does not tell that from a shared mapping. None holds a pointer. */
static gboolean is_elf_file(const char *path)
{
    g_autoptr(LsElfFile) file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? ls_elf_file_open(path) : NULL;
    return file != NULL;
}

/* gcore does not say whether such a mapping was writable. Programs only read the system's own files. */
static gboolean may_lack_shared_file(const LsCoreFile *core, const GArray *modules)
{
    for (guint i = 0; i < core->file_mappings->len; i++) {
        const LsCoreFileMapping *file = &g_array_index(core->file_mappings, LsCoreFileMapping, i);
        const LsCoreSegment *segment = ls_ranges_find(core->segments, file->range.start);
        if (!ls_modules_find_owner(modules, file->range.start) &&
            (segment ? segment->flags & PF_W && !is_written(segment) : !ls_path_is_system(file->path)) &&
            !is_elf_file(file->path))
            return TRUE;
    }
    return FALSE;
}

/* From 2.41 on, glibc has the states of getrandom in memory that is not dumped. One of its variables points
 * to a page with a list of them. */
static gboolean is_getrandoms(const CoreImage *self, LsRange libc, LsRange range)
{
    guint64 start = libc.end - MIN(libc.end - libc.start, MOST_LIBC_VARIABLES);
    g_autofree guint64 *words = g_malloc0(libc.end - start);
    ls_image_read(&self->image, start, words, libc.end - start);
    for (gsize i = 0; i < (libc.end - start) / sizeof *words; i++) {
        guint64 states[3];
        if (words[i] && words[i] % LS_PAGE_SIZE == 0 &&
            !ls_image_read(&self->image, words[i], states, sizeof states) && states[0] == range.start &&
            states[1] > states[0] && states[2] < range.end && states[2] - states[1] == states[1] - states[0])
            return TRUE;
    }
    return FALSE;
}

/* The kernel lists a mapping under MADV_DONTDUMP as it does an untouched one, and gcore leaves it out. Only a
 * module itself would mark its variables, and the system's libraries, many of which never touch theirs, are
 * taken not to. */
static gboolean may_lack_marked_memory(const CoreImage *self, const GArray *modules, LsRange libc)
{
    const char *const marking[] = {"madvise", NULL};
    gboolean has_gap = !self->core->lists_all_mappings;
    for (guint i = 0; i < self->core->segments->len && !has_gap; i++) {
        const LsCoreSegment *segment = &g_array_index(self->core->segments, LsCoreSegment, i);
        const LsMappedModule *module = ls_modules_find_owner(modules, segment->range.start);
        gboolean is_anonymous = !ls_ranges_find(self->core->file_mappings, segment->range.start);
        if (is_written(segment) || !(segment->flags & (is_anonymous ? PF_R | PF_W : PF_W)))
            continue;
        if (module && segment->range.end < module->range.end + LS_PAGE_SIZE)
            has_gap = !ls_module_path_is_system_library(module->path) &&
                      ls_module_may_have_called(&self->image, module, marking);
        else
            has_gap = segment->range.end - segment->range.start > LS_PAGE_SIZE ||
                      !is_getrandoms(self, libc, segment->range);
    }
    return has_gap && ls_modules_may_have_called(&self->image, modules, marking);
}

static void describe_process(CoreImage *self, const GArray *modules)
{
    const LsCoreFile *core = self->core;
    LsLayout layout = {0};
    ls_glibc_read_layout(&self->image, modules, &layout, NULL);
    g_array_set_size(self->image.threads, core->threads->len);
    for (guint i = 0; i < core->threads->len; i++)
        self->facts.lacks_kernel_pointers |=
            ls_dumped_thread_describe(layout.libc, &g_array_index(core->threads, LsDumpedThread, i),
                                      &g_array_index(self->image.threads, LsStoppedThread, i));
    self->facts.lacks_kernel_pointers |= ls_modules_may_have_called(
        &self->image, modules, (const char *[]){"epoll_ctl", "timer_create", "io_uring_", NULL});
    self->facts.may_lack_memory =
        may_lack_shared_file(core, modules) || may_lack_marked_memory(self, modules, layout.libc);
    g_autofree char *line = g_strndup(core->process.pr_psargs, sizeof core->process.pr_psargs);
    self->facts.command = g_strsplit(*g_strstrip(line) ? line : self->facts.executable ?: "?", " ", -1);
}

LsImage *ls_core_image_open(const char *path, const char *executable, GError **error)
{
    static const LsImageClass class = {.read = read_memory,
                                       .describe_pages = describe_pages,
                                       .list_mappings = list_mappings,
                                       .list_kernel_pointers = list_kernel_pointers,
                                       .read_paged_out = read_paged_out,
                                       .may_have_children = may_have_children,
                                       .is_gone = is_gone,
                                       .free = free_image};
    LsCoreFile *core = ls_core_file_open(path, error);
    if (!core)
        return NULL;
    CoreImage *self = g_new(CoreImage, 1);
    *self = (CoreImage){
        {&class, core->process.pr_pid, g_array_new(FALSE, TRUE, sizeof(LsStoppedThread))},
        core,
        list_extents(core->file),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        {core->process.pr_ppid, .entry_point = core->entry_point, .dumped = core->file->status.st_mtime},
    };
    g_autoptr(LsImage) image = &self->image;
    g_autoptr(GArray) mappings = list_mappings(image), modules = ls_mappings_find_modules(mappings, image);
    if (!modules->len) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                            _("The core file lacks the headers of the program’s modules. Dump it again with "
                              "0x33 in the process’s coredump_filter."));
        return NULL;
    }
    if (!adopt_files(self, modules, executable, error))
        return NULL;
    describe_process(self, modules);
    return g_steal_pointer(&image);
}

const LsCoreFacts *ls_core_image_get_facts(const LsImage *image)
{
    return &((const CoreImage *)image)->facts;
}
