/* What libbfd reads from a file: its symbols, with their sizes, and its link to a separate debug file. */
#pragma once

#include "symbols/elf-file.h"

typedef struct {
    gboolean stripped; /* it has only the symbols that it exports */
    char *debug_link;  /* a file's name, or NULL */
    guint32 debug_link_checksum;

    /*< private >*/
    GArray *functions;
    GArray *exported_functions;
    GArray *variables;
    GStringChunk *names;
} LsObjectFile;

/* NULL if the file is damaged. The result does not depend on `file`. */
LsObjectFile *ls_object_file_read(const LsElfFile *file);
void ls_object_file_free(LsObjectFile *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsObjectFile, ls_object_file_free)

/* The most public name of the symbol that covers a link-time address, without its version; or NULL. */
const char *ls_object_file_find_function(const LsObjectFile *object, guint64 address);
const char *ls_object_file_find_variable(const LsObjectFile *object, guint64 address);

gboolean ls_object_file_exports_function(const LsObjectFile *object, guint64 address);

/* The other symbols of that function, with newlines between them; or NULL. */
char *ls_object_file_list_aliases(const LsObjectFile *object, guint64 address);

/* The checksum that a debug link to this file would hold. */
guint32 ls_debug_link_checksum(const LsElfFile *file);
