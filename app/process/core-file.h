/* Reads the headers and notes of a core file, from the kernel or from gcore. */
#pragma once

#include "arch/dumped-thread.h"
#include "symbols/elf-file.h"

typedef struct {
    LsRange range;
    guint64 offset, size; /* in the core, of its first bytes. The kernel leaves out what a file still has. */
    guint32 flags;        /* PF_R and so on */
} LsCoreSegment;

typedef struct {
    LsRange range;
    guint64 offset;
    const char *path;
} LsCoreFileMapping;

typedef struct {
    LsElfFile *file;
    GArray *segments;      /* LsCoreSegment, by address */
    GArray *file_mappings; /* LsCoreFileMapping, by address. gcore has no segment for some. */
    GArray *threads;       /* LsDumpedThread; never empty */
    struct elf_prpsinfo process;
    guint64 entry_point, page_size;
    gboolean lists_all_mappings; /* as the kernel does. gcore has no segment for what it leaves out. */
} LsCoreFile;

/* Whether a regular file begins as a core file does. */
gboolean ls_core_file_recognize(const char *path);

/* A file that is cut, damaged or no core fails with LS_ERROR_INVALID_INPUT. */
LsCoreFile *ls_core_file_open(const char *path, GError **error);
void ls_core_file_free(LsCoreFile *core);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsCoreFile, ls_core_file_free)
