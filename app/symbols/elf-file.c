#include "symbols/elf-file.h"

#include "base/range-index.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

char *ls_build_id_to_text(const guint8 *bytes, gsize length)
{
    char *text = length ? g_malloc0(2 * length + 1) : NULL;
    for (gsize i = 0; i < 2 * length; i++)
        text[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return text;
}

static LsElfFile *adopt_descriptor(int fd)
{
    elf_version(EV_CURRENT);
    g_autoptr(LsElfFile) file = g_new0(LsElfFile, 1);
    file->fd = fd;
    if (fd < 0 || fstat(fd, &file->status) != 0 || !S_ISREG(file->status.st_mode))
        return NULL;
    file->elf = elf_begin(fd, ELF_C_READ, NULL);
    if (elf_kind(file->elf) != ELF_K_ELF)
        return NULL;

    const void *id = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(file->elf, &id);
    if (length > 0)
        file->build_id = ls_build_id_to_text(id, length);
    return g_steal_pointer(&file);
}

LsElfFile *ls_elf_file_open(const char *path)
{
    /* Paths also come from captures, and merely opening a device or a FIFO has effects. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    return adopt_descriptor(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

LsElfFile *ls_elf_file_open_build(const char *path, const char *build_id)
{
    g_autoptr(LsElfFile) file = path ? ls_elf_file_open(path) : NULL;
    return file && g_strcmp0(file->build_id, build_id) == 0 ? g_steal_pointer(&file) : NULL;
}

LsElfFile *ls_elf_file_open_vdso(void)
{
    const ElfW(Ehdr) *image = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));
    if (!image)
        return NULL;
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (fd < 0)
        return NULL;
    gsize size = image->e_shoff + (gsize)image->e_shnum * image->e_shentsize;
    if (write(fd, image, size) != (ssize_t)size) {
        close(fd);
        return NULL;
    }
    return adopt_descriptor(fd);
}

void ls_elf_file_free(LsElfFile *file)
{
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    g_free(file->build_id);
    g_free(file);
}

GArray *ls_elf_file_list_function_starts(const LsElfFile *file)
{
    /* What every linker writes: three words, then two offsets for each function, its start and its rules. */
    static const guint8 usual_encoding[] = {1, 0x1b, 0x03, 0x3b};
    const gsize heading = 3 * sizeof(gint32), entry = 2 * sizeof(gint32);
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(guint64));
    Elf_Scn *section = ls_elf_file_find_section(file, ".eh_frame_hdr");
    const Elf_Data *index = section ? elf_rawdata(section, NULL) : NULL;
    GElf_Shdr header;
    if (!index || index->d_size < heading || !gelf_getshdr(section, &header) ||
        memcmp(index->d_buf, usual_encoding, sizeof usual_encoding) != 0)
        return starts;
    for (gsize at = heading; at + entry <= index->d_size; at += entry) {
        gint32 offset;
        memcpy(&offset, (const char *)index->d_buf + at, sizeof offset);
        g_array_append_vals(starts, &(guint64){header.sh_addr + offset}, 1);
    }
    return starts;
}

guint64 ls_find_function_start(const GArray *starts, guint64 address)
{
    guint count = ls_count_starts_up_to(starts, address);
    return count ? g_array_index(starts, guint64, count - 1) : 0;
}

gboolean ls_same_file_version(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

gboolean ls_elf_file_has_changed(const LsElfFile *file)
{
    struct stat now;
    return fstat(file->fd, &now) != 0 || !ls_same_file_version(&file->status, &now);
}

void ls_elf_file_finish_reading(LsElfFile *file)
{
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(file->fd);
    file->fd = -1;
}

/* The older way to compress renames .debug_info to .zdebug_info. */
static gboolean is_section_name(const char *actual, const char *name)
{
    return actual && (g_str_equal(actual, name) ||
                      (g_str_has_prefix(actual, ".z") && g_str_equal(actual + 2, name + 1)));
}

Elf_Scn *ls_elf_file_find_section(const LsElfFile *file, const char *name)
{
    size_t names = 0;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            is_section_name(elf_strptr(file->elf, names, header.sh_name), name))
            return section;
    }
    return NULL;
}

Elf_Data *ls_elf_file_read_table(const LsElfFile *file, const char *name, gsize *strings)
{
    Elf_Scn *section = ls_elf_file_find_section(file, name);
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return NULL;
    *strings = header.sh_link;
    return elf_getdata(section, NULL);
}

static guint64 find_in_table(const LsElfFile *file, const char *section, const char *name)
{
    gsize strings = 0;
    Elf_Data *table = ls_elf_file_read_table(file, section, &strings);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
            g_strcmp0(elf_strptr(file->elf, strings, symbol.st_name), name) == 0)
            return symbol.st_value;
    }
    return 0;
}

guint64 ls_elf_file_find_function(const LsElfFile *file, const char *name)
{
    return find_in_table(file, ".symtab", name);
}

guint64 ls_elf_file_find_export(const LsElfFile *file, const char *name)
{
    return find_in_table(file, ".dynsym", name);
}

char *ls_elf_file_list_needed(const LsElfFile *file)
{
    GString *names = g_string_new("\n");
    gsize strings = 0;
    Elf_Data *table = ls_elf_file_read_table(file, ".dynamic", &strings);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(table, i, &entry); i++) {
        const char *name = entry.d_tag == DT_NEEDED ? elf_strptr(file->elf, strings, entry.d_un.d_val) : NULL;
        if (name)
            g_string_append_printf(names, "%s\n", name);
    }
    return g_string_free(names, FALSE);
}

gboolean ls_elf_file_read_code(const LsElfFile *file, guint64 address, guint8 *code, gsize size)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        guint64 offset = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && offset < segment.p_filesz)
            return pread(file->fd, code, size, (off_t)(segment.p_offset + offset)) == (gssize)size;
    }
    return FALSE;
}
