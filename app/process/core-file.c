#include "process/core-file.h"

#include "base/error.h"
#include "base/text-safe.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <string.h>
#include <unistd.h>

static gboolean refuse(GError **error, const char *sentence)
{
    g_set_error_literal(error, LS_ERROR, LS_ERROR_INVALID_INPUT, sentence);
    return FALSE;
}

static gboolean refuse_as_damaged(GError **error)
{
    return refuse(error, _("The core file is cut short or damaged: its headers cannot be read."));
}

static gboolean read_header(const char *path, Elf64_Ehdr *header, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return refuse(error, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return refuse(error, _("It is not a regular file."));
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return refuse(error, g_strerror(errno));
    gssize size = read(descriptor, header, sizeof *header);
    close(descriptor);
    return (size == sizeof *header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
            header->e_type == ET_CORE) ||
           refuse(error,
                  _("It is not a core file. Unpack one that is compressed, as with “coredumpctl dump”."));
}

gboolean ls_core_file_recognize(const char *path)
{
    return read_header(path, &(Elf64_Ehdr){0}, NULL);
}

/* A count and a unit; a start, an end and an offset for each mapping; and then their paths. */
static gboolean read_file_mappings(LsCoreFile *core, const char *note, gsize size)
{
    guint64 head[2], entry[3];
    if (size < sizeof head || core->file_mappings->len)
        return FALSE;
    memcpy(head, note, sizeof head);
    if (head[0] > (size - sizeof head) / sizeof entry)
        return FALSE;
    const char *path = note + sizeof head + head[0] * sizeof entry;
    for (guint64 i = 0; i < head[0]; i++) {
        const char *end = memchr(path, '\0', note + size - path);
        if (!end)
            return FALSE;
        memcpy(entry, note + sizeof head + i * sizeof entry, sizeof entry);
        LsCoreFileMapping mapping = {{entry[0], entry[1]}, entry[2] * head[1], path};
        g_array_append_val(core->file_mappings, mapping);
        path = end + 1;
    }
    return TRUE;
}

static void read_auxiliary_vector(LsCoreFile *core, const char *note, gsize size)
{
    Elf64_auxv_t entry;
    for (gsize at = 0; at + sizeof entry <= size; at += sizeof entry) {
        memcpy(&entry, note + at, sizeof entry);
        if (entry.a_type == AT_ENTRY)
            core->entry_point = entry.a_un.a_val;
        if (entry.a_type == AT_PAGESZ)
            core->page_size = entry.a_un.a_val;
    }
}

/* A thread's other notes follow its status. */
static gboolean read_note(LsCoreFile *core, guint32 type, const char *note, gsize size)
{
    GArray *threads = core->threads;
    LsDumpedThread *thread = threads->len ? &g_array_index(threads, LsDumpedThread, threads->len - 1) : NULL;
    if (type == NT_FILE)
        return read_file_mappings(core, note, size);
    if (type == NT_PRSTATUS) {
        LsDumpedThread next = {0};
        if (size != sizeof next.status)
            return FALSE;
        memcpy(&next.status, note, size);
        g_array_append_val(threads, next);
    } else if (thread && (type == LS_NOTE_ALL_VECTORS || (type == NT_PRFPREG && !thread->vectors))) {
        thread->vectors = note;
        thread->vectors_size = size;
    } else if (thread && type == LS_NOTE_THREAD_POINTER) {
        memcpy(&thread->thread_pointer, note, MIN(size, sizeof thread->thread_pointer));
    } else if (type == NT_PRPSINFO) {
        memcpy(&core->process, note, MIN(size, sizeof core->process));
    } else if (type == NT_AUXV) {
        read_auxiliary_vector(core, note, size);
    }
    return TRUE;
}

static gboolean read_notes(LsCoreFile *core, const GElf_Phdr *segment)
{
    Elf_Data *data =
        elf_getdata_rawchunk(core->file->elf, (gint64)segment->p_offset, segment->p_filesz, ELF_T_NHDR);
    GElf_Nhdr header;
    gsize name, note;
    for (gsize at = 0; data && at < data->d_size;) {
        if (!(at = gelf_getnote(data, at, &header, &name, &note)))
            return FALSE;
        const char *bytes = data->d_buf;
        gboolean is_kernels =
            (header.n_namesz == sizeof "CORE" && memcmp(bytes + name, "CORE", sizeof "CORE") == 0) ||
            (header.n_namesz == sizeof "LINUX" && memcmp(bytes + name, "LINUX", sizeof "LINUX") == 0);
        if (is_kernels && !read_note(core, header.n_type, bytes + note, header.n_descsz))
            return FALSE;
    }
    return data != NULL;
}

static gboolean verify_length(const LsCoreFile *core, gsize n_segments, GError **error)
{
    guint64 needed = 0, length = core->file->status.st_size;
    for (gsize i = 0; i < n_segments; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(core->file->elf, (int)i, &segment) || (segment.p_offset | segment.p_filesz) >> 62)
            return refuse_as_damaged(error);
        if (segment.p_filesz)
            needed = MAX(needed, segment.p_offset + segment.p_filesz);
    }
    if (needed <= length)
        return TRUE;
    g_autofree char *missing = ls_format_size(needed - length), *all = ls_format_size(needed);
    g_set_error(
        error, LS_ERROR, LS_ERROR_INVALID_INPUT,
        _("The core file is cut short: the last %s of its %s are missing. Dump it again with “ulimit -c "
          "unlimited” and enough room on the disk."),
        missing, all);
    return FALSE;
}

static int compare_ranges(gconstpointer first, gconstpointer second)
{
    const LsRange *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

/* Sorts them. Returns FALSE unless they are whole pages, and lie apart. */
static gboolean sort_ranges(GArray *array)
{
    g_array_sort(array, compare_ranges);
    guint64 end = 0;
    for (gsize i = 0; i < array->len; i++) {
        const LsRange *range = (const LsRange *)(array->data + i * g_array_get_element_size(array));
        if (range->start < end || range->start >= range->end || (range->start | range->end) % LS_PAGE_SIZE)
            return FALSE;
        end = range->end;
    }
    return TRUE;
}

static gboolean read_segments(LsCoreFile *core, gsize n_segments)
{
    guint64 total = 0;
    for (gsize i = 0; i < n_segments; i++) {
        GElf_Phdr segment = {0};
        gelf_getphdr(core->file->elf, (int)i, &segment);
        /* Segments that shared their bytes could make a small file take hours. */
        if ((total += segment.p_filesz) > (guint64)core->file->status.st_size)
            return FALSE;
        if (segment.p_type == PT_NOTE && !read_notes(core, &segment))
            return FALSE;
        /* Above that is only the kernel's own page of system calls. */
        if (segment.p_type == PT_LOAD && (segment.p_vaddr | segment.p_memsz) >> LS_ADDRESS_BITS == 0) {
            LsCoreSegment load = {{segment.p_vaddr, segment.p_vaddr + segment.p_memsz},
                                  segment.p_offset,
                                  MIN(segment.p_filesz, segment.p_memsz),
                                  segment.p_flags};
            g_array_append_val(core->segments, load);
            core->lists_all_mappings = segment.p_align > 1;
        }
    }
    return core->threads->len && sort_ranges(core->segments) && sort_ranges(core->file_mappings);
}

LsCoreFile *ls_core_file_open(const char *path, GError **error)
{
    Elf64_Ehdr header;
    if (!read_header(path, &header, error))
        return NULL;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != LS_CORE_MACHINE) {
        refuse(error, _("The core file is of a 32-bit program, or from another kind of processor."));
        return NULL;
    }
    g_autoptr(LsCoreFile) core = g_new0(LsCoreFile, 1);
    core->segments = g_array_new(FALSE, FALSE, sizeof(LsCoreSegment));
    core->file_mappings = g_array_new(FALSE, FALSE, sizeof(LsCoreFileMapping));
    core->threads = g_array_new(FALSE, FALSE, sizeof(LsDumpedThread));
    core->file = ls_elf_file_open(path);
    gsize n_segments = 0;
    if (!core->file || elf_getphdrnum(core->file->elf, &n_segments) != 0) {
        refuse_as_damaged(error);
        return NULL;
    }
    if (!verify_length(core, n_segments, error))
        return NULL;
    gboolean is_sound = read_segments(core, n_segments);
    if (core->page_size && core->page_size != LS_PAGE_SIZE)
        refuse(
            error,
            _("The core file is from a kernel with another page size. Check it on a machine like that one."));
    else if (is_sound || refuse_as_damaged(error))
        return g_steal_pointer(&core);
    return NULL;
}

void ls_core_file_free(LsCoreFile *core)
{
    g_clear_pointer(&core->file, ls_elf_file_free);
    g_array_unref(core->segments);
    g_array_unref(core->file_mappings);
    g_array_unref(core->threads);
    g_free(core);
}
