/* An open ELF file. It is read and never mapped, so truncating it cannot raise SIGBUS in us. */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <sys/stat.h>

typedef struct {
    int fd;
    Elf *elf;
    struct stat status; /* when it was opened */
    char *build_id;     /* hexadecimal, or NULL */
} LsElfFile;

/* NULL unless `path` is a readable, regular ELF file. */
LsElfFile *ls_elf_file_open(const char *path);
void ls_elf_file_free(LsElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsElfFile, ls_elf_file_free)

/* NULL also without a path, or if the file has another build id than the one that ran, which may have had
 * none. */
LsElfFile *ls_elf_file_open_build(const char *path, const char *build_id);

/* The kernel's vDSO, which has no file, and is the same in every process. */
LsElfFile *ls_elf_file_open_vdso(void);

/* Whether it was written to since it was opened, which spoils whatever was read from it. */
gboolean ls_elf_file_has_changed(const LsElfFile *file);

/* Gives up the descriptor. What libelf has read so far stays usable. */
void ls_elf_file_finish_reading(LsElfFile *file);

/* NULL if there is no section of that name with contents. */
Elf_Scn *ls_elf_file_find_section(const LsElfFile *file, const char *name);

/* A section of symbols or of dynamic entries, or NULL. Also gives the section of its strings. */
Elf_Data *ls_elf_file_read_table(const LsElfFile *file, const char *name, gsize *strings);

/* The link-time address of a function in the full symbol table, or 0. */
guint64 ls_elf_file_find_function(const LsElfFile *file, const char *name);

/* Likewise among those that it exports. */
guint64 ls_elf_file_find_export(const LsElfFile *file, const char *name);

/* Returns FALSE unless it has code at that link-time address. */
gboolean ls_elf_file_read_code(const LsElfFile *file, guint64 address, guint8 *code, gsize size);

/* The names of the libraries that it is linked against, each between two newlines. */
char *ls_elf_file_list_needed(const LsElfFile *file);

/* The link-time addresses at which the unwind tables say that functions start, which stripping leaves: an
 * array of guint64, for ls_find_function_start(). */
GArray *ls_elf_file_list_function_starts(const LsElfFile *file);

/* The last start up to `address`, or 0. */
guint64 ls_find_function_start(const GArray *starts, guint64 address);

gboolean ls_same_file_version(const struct stat *a, const struct stat *b);

char *ls_build_id_to_text(const guint8 *bytes, gsize length);
