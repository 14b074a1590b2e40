#include "record/program-file.h"

#include "base/error.h"
#include "symbols/elf-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <link.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The kernel's limits. */
enum { SCRIPT_HEAD_BYTES = 256, MOST_INTERPRETERS = 5 };

#define DEFAULT_SEARCH_PATH "/bin:/usr/bin"

/* What a program's dynamic tables say about it. */
typedef struct {
    gboolean is_loader;
    gboolean defines_malloc;
    gboolean names_sanitizer; /* which alone is harmless: UBSan leaves malloc alone */
    gboolean defines_memprof;
    gboolean needs_sanitizer;
    gboolean starts_programs;
} Linkage;

/* `message` has one %s, for the path. Always returns FALSE. */
static gboolean refuse(GError **error, LsError code, const char *message, const char *path)
{
    g_autofree char *name = g_filename_display_name(path);
    g_auto(GStrv) halves = g_strsplit(message, "%s", 2);
    g_autofree char *text = g_strjoinv(name, halves);
    g_set_error_literal(error, LS_ERROR, (gint)code, text);
    return FALSE;
}

static gboolean check_runnable(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno == EACCES)
            return refuse(error, LS_ERROR_PROGRAM_NOT_RUNNABLE,
                          _("“%s” is in a folder that you may not enter. Check the folder’s permissions."),
                          path);
        return refuse(error, LS_ERROR_PROGRAM_NOT_FOUND,
                      _("“%s” does not exist. Check the path, and that the program has been built."), path);
    }
    if (!S_ISREG(status.st_mode))
        return refuse(error, LS_ERROR_PROGRAM_NOT_RUNNABLE,
                      _("“%s” is a folder or a special file, not a program. Choose an executable file."),
                      path);
    if (access(path, X_OK) != 0)
        return refuse(error, LS_ERROR_PROGRAM_NOT_RUNNABLE,
                      _("“%s” is not executable. If it is a program, permit that with “chmod +x”."), path);
    return TRUE;
}

/* ".." stays, as only the file system knows where it leads after a symbolic link. */
static char *make_absolute(const char *path, const char *directory)
{
    if (g_path_is_absolute(path))
        return g_strdup(path);
    while (g_str_has_prefix(path, "./"))
        path += strlen("./");
    g_autofree char *base = g_canonicalize_filename(directory ? directory : ".", NULL);
    return g_build_filename(base, path, NULL);
}

static char *search_folders(const char *name, const char *directory, const char *search_path, GError **error)
{
    g_autoptr(GError) not_runnable = NULL;
    g_auto(GStrv) folders = g_strsplit(*search_path ? search_path : ".", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *relative = g_build_filename(*folder, name, NULL);
        g_autofree char *path = make_absolute(relative, directory);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            check_runnable(path, not_runnable ? NULL : &not_runnable))
            return g_steal_pointer(&path);
    }
    g_autofree char *here = make_absolute(name, directory);
    if (not_runnable)
        g_propagate_error(error, g_steal_pointer(&not_runnable));
    else if (g_file_test(here, G_FILE_TEST_IS_REGULAR))
        refuse(error, LS_ERROR_PROGRAM_NOT_FOUND,
               _("“%s” was not found in PATH. To run the file in this folder, put “./” before its name."),
               name);
    else
        refuse(error, LS_ERROR_PROGRAM_NOT_FOUND,
               _("“%s” was not found in PATH. Check its name, or give its full path."), name);
    return NULL;
}

char *ls_program_find(const char *name, const char *directory, const char *search_path, GError **error)
{
    if (!strchr(name, '/'))
        return search_folders(name, directory, search_path ? search_path : DEFAULT_SEARCH_PATH, error);
    g_autofree char *path = make_absolute(name, directory);
    return check_runnable(path, error) ? g_steal_pointer(&path) : NULL;
}

static gboolean is_loader_name(const char *path)
{
    return g_str_has_prefix(basename(path), "ld-linux");
}

static gboolean is_sanitizer_library(const char *name)
{
    static const char *const prefixes[] = {
        "libasan.",         "liblsan.",         "libtsan.",           "libhwasan.",
        "libclang_rt.asan", "libclang_rt.tsan", "libclang_rt.hwasan", "libclang_rt.memprof",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(name, prefixes[i]))
            return TRUE;
    }
    return FALSE;
}

static void read_dynamic_entries(const LsElfFile *file, Linkage *linkage)
{
    gsize strings = 0;
    Elf_Data *data = ls_elf_file_read_table(file, ".dynamic", &strings);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        gboolean named = entry.d_tag == DT_NEEDED || entry.d_tag == DT_SONAME;
        const char *name = named ? elf_strptr(file->elf, strings, entry.d_un.d_val) : NULL;
        if (name && entry.d_tag == DT_NEEDED)
            linkage->needs_sanitizer |= is_sanitizer_library(name);
        else if (name)
            linkage->is_loader = is_loader_name(name);
    }
}

static void read_dynamic_symbols(const LsElfFile *file, Linkage *linkage)
{
    gsize strings = 0;
    Elf_Data *data = ls_elf_file_read_table(file, ".dynsym", &strings);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, strings, symbol.st_name);
        if (!name)
            continue;
        gboolean defined = symbol.st_shndx != SHN_UNDEF;
        linkage->defines_malloc |= defined && g_str_equal(name, "malloc");
        linkage->starts_programs |= !defined && (strstr(name, "exec") || strstr(name, "spawn") ||
                                                 g_str_equal(name, "system") || g_str_equal(name, "popen"));
        if (name[0] == '_' && name[1] == '_') {
            linkage->names_sanitizer |= g_str_has_prefix(name, "__sanitizer_");
            linkage->defines_memprof |= defined && g_str_equal(name, "__memprof_init");
        }
    }
}

static Linkage read_linkage(const LsElfFile *file)
{
    Linkage linkage = {0};
    read_dynamic_entries(file, &linkage);
    read_dynamic_symbols(file, &linkage);
    return linkage;
}

/* NULL if the program names no loader. */
static char *read_loader(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_INTERP)
            continue;
        Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE);
        return data ? g_strndup(data->d_buf, data->d_size) : NULL;
    }
    return NULL;
}

static const char *find_linkage_problem(const LsElfFile *file, const char *loader)
{
    Linkage linkage = read_linkage(file);
    if (linkage.is_loader)
        return NULL;
    if (!loader)
        return _(
            "“%s” is statically linked, so Leakscope cannot see its allocations. Link it without “-static”.");
    if (!is_loader_name(loader))
        return _("“%s” uses another C library than glibc, so Leakscope cannot see its allocations. Build it "
                 "against glibc.");
    if (linkage.defines_malloc && linkage.defines_memprof)
        return _("“%s” has LLVM’s memory profiler linked in, which replaces malloc. Compile it with "
                 "“-fmemory-profile”, but link it with “pkg-config --libs leakscope-access” instead.");
    if (linkage.needs_sanitizer || (linkage.defines_malloc && linkage.names_sanitizer))
        return _("“%s” was built with a sanitizer, which replaces malloc. Build it without “-fsanitize”.");
    return NULL;
}

static const char *find_privilege_problem(const LsElfFile *file)
{
    mode_t mode = file->status.st_mode;
    if ((mode & S_ISUID) || ((mode & S_ISGID) && (mode & S_IXGRP)))
        return _("“%s” is setuid or setgid, so the system lets nothing watch it. Run a copy made with “cp”, "
                 "which has no such bit.");
    if (getuid() != 0 && fgetxattr(file->fd, "security.capability", NULL, 0) > 0)
        return _(
            "“%s” has file capabilities, so the system lets nothing watch it. Run a copy made with “cp”, "
            "which has none.");
    return NULL;
}

static gboolean inspect_binary(const LsElfFile *file, const char *path, GError **error)
{
    extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");
    GElf_Ehdr header;
    GElf_Phdr first_segment;
    if (!gelf_getehdr(file->elf, &header) || !gelf_getphdr(file->elf, 0, &first_segment) || !header.e_entry)
        return refuse(error, LS_ERROR_PROGRAM_NOT_RUNNABLE,
                      _("“%s” is a library, an object file or damaged. Choose a complete program."), path);
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return refuse(error, LS_ERROR_PROGRAM_UNSUPPORTED,
                      _("“%s” is a 32-bit program, which Leakscope cannot watch. Build it for 64 bits."),
                      path);
    if (header.e_machine != own_header.e_machine)
        return refuse(error, LS_ERROR_PROGRAM_UNSUPPORTED,
                      _("“%s” is for another kind of processor. Build it for this machine."), path);

    g_autofree char *loader = read_loader(file->elf);
    if (loader && g_path_is_absolute(loader) && !g_file_test(loader, G_FILE_TEST_EXISTS))
        return refuse(error, LS_ERROR_PROGRAM_NOT_RUNNABLE,
                      _("The program’s loader “%s” does not exist. Build the program for this system."),
                      loader);
    const char *problem = find_privilege_problem(file) ?: find_linkage_problem(file, loader);
    return !problem || refuse(error, LS_ERROR_PROGRAM_UNSUPPORTED, problem, path);
}

/* NULL if the file has no "#!" line. */
static char *read_interpreter(const char *path)
{
    char head[SCRIPT_HEAD_BYTES + 1] = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    ssize_t length = read(fd, head, SCRIPT_HEAD_BYTES);
    close(fd);
    if (length < 0 || !g_str_has_prefix(head, "#!"))
        return NULL;
    const char *start = head + 2 + strspn(head + 2, " \t");
    return g_strndup(start, strcspn(start, " \t\n"));
}

/* Where the libraries keep glibc's malloc, their blocks at least can be recorded. */
static gboolean inspect_allocator(const char *path, LsLinkedAllocators *allocators, GError **error)
{
    const LsLinkedAllocator *allocator =
        allocators ? ls_linked_allocators_find(allocators, path, NULL) : NULL;
    if (!allocator || !allocator->problem || !allocator->exports_malloc)
        return TRUE;
    g_autofree char *message = g_strjoin(
        " ", _("“%s” has its own malloc, whose calls Leakscope cannot record."), allocator->problem, NULL);
    return refuse(error, LS_ERROR_PROGRAM_UNSUPPORTED, message, path);
}

static gboolean inspect(const char *path, LsLinkedAllocators *allocators, guint depth, GError **error)
{
    g_autoptr(LsElfFile) file = ls_elf_file_open(path);
    if (file)
        return inspect_binary(file, path, error) && inspect_allocator(path, allocators, error);
    if (access(path, R_OK) != 0 && errno == EACCES)
        return refuse(
            error, LS_ERROR_PROGRAM_UNSUPPORTED,
            _("“%s” is not readable, so the system lets nothing watch it. Permit that with “chmod +r”."),
            path);

    /* What we cannot judge is left to exec: other formats, and paths relative to the program's folder. */
    g_autofree char *interpreter = read_interpreter(path);
    if (!interpreter || !g_path_is_absolute(interpreter))
        return TRUE;
    if (g_str_has_suffix(interpreter, "\r"))
        return refuse(
            error, LS_ERROR_PROGRAM_NOT_RUNNABLE,
            _("The script “%s” has Windows line endings, so the system cannot run it. Save it with Unix "
              "line endings."),
            path);
    if (!check_runnable(interpreter, NULL))
        return refuse(
            error, LS_ERROR_PROGRAM_NOT_RUNNABLE,
            _("The script’s interpreter “%s” is missing or not executable. Install it, or correct the "
              "“#!” line."),
            interpreter);
    if (depth == MOST_INTERPRETERS)
        return refuse(error, LS_ERROR_PROGRAM_NOT_RUNNABLE,
                      _("The “#!” line of “%s” leads through too many scripts. Make it name a program."),
                      path);
    return inspect(interpreter, allocators, depth + 1, error);
}

gboolean ls_program_inspect(const char *path, LsLinkedAllocators *allocators, GError **error)
{
    return inspect(path, allocators, 0, error);
}

gboolean ls_program_may_start_others(const char *path)
{
    g_autoptr(LsElfFile) file = ls_elf_file_open(path);
    return !file || read_linkage(file).starts_programs;
}
