#include "symbols/object-file.h"

#include "base/range-index.h"
#include "config.h" /* bfd.h wants PACKAGE */

#include <bfd.h>
#include <unistd.h>

enum { CHUNK_BYTES = 65536 };

/* How libbfd's record of an ELF symbol begins. The installed header has no other way to a symbol's size. */
typedef struct {
    asymbol symbol;
    bfd_vma value;
    bfd_vma size;
} ElfSymbol;

/* libbfd is not thread-safe, even on separate files. */
static GMutex libbfd_lock;

static void ignore_message(const char *format, va_list arguments)
{
}

static void *open_stream(bfd *abfd, void *file)
{
    return file;
}

static file_ptr read_stream(bfd *abfd, void *file, void *buffer, file_ptr length, file_ptr offset)
{
    return pread(((const LsElfFile *)file)->fd, buffer, length, offset);
}

static int stat_stream(bfd *abfd, void *file, struct stat *status)
{
    *status = ((const LsElfFile *)file)->status;
    return 0;
}

/* Through our descriptor, as libbfd would otherwise reopen the path, which may be another file by now. */
static bfd *open_bfd(const LsElfFile *file)
{
    static gboolean initialized;
    if (!initialized) {
        bfd_init();
        bfd_set_error_handler(ignore_message);
        initialized = TRUE;
    }
    bfd *abfd =
        bfd_openr_iovec("module", "default", open_stream, (void *)file, read_stream, NULL, stat_stream);
    if (abfd && (!bfd_check_format(abfd, bfd_object) || bfd_get_flavour(abfd) != bfd_target_elf_flavour)) {
        bfd_close(abfd);
        return NULL;
    }
    return abfd;
}

static void add_symbol(LsObjectFile *object, const asymbol *symbol)
{
    gboolean function = (symbol->flags & (BSF_FUNCTION | BSF_GNU_INDIRECT_FUNCTION)) != 0;
    gboolean variable = (symbol->flags & BSF_OBJECT) != 0;
    if ((!function && !variable) || !(symbol->section->flags & SEC_ALLOC) || !symbol->name[0])
        return;
    const ElfSymbol *elf = (const ElfSymbol *)symbol;
    /* Were the record laid out otherwise, we would lose names, and not give wrong ones. */
    if (elf->value != bfd_asymbol_value(symbol))
        return;
    const char *name =
        g_string_chunk_insert_len(object->names, symbol->name, (gssize)strcspn(symbol->name, "@"));
    ls_range_index_add(function ? object->functions : object->variables, elf->value, elf->value + elf->size,
                       name);
    if (function && symbol->flags & (BSF_GLOBAL | BSF_WEAK))
        ls_range_index_add(object->exported_functions, elf->value, elf->value + elf->size, name);
}

/* Returns whether the table has any symbol. */
static gboolean add_table(LsObjectFile *object, bfd *abfd, gboolean dynamic)
{
    long bytes = dynamic ? bfd_get_dynamic_symtab_upper_bound(abfd) : bfd_get_symtab_upper_bound(abfd);
    g_autofree asymbol **symbols = bytes > 0 ? g_try_malloc(bytes) : NULL;
    if (!symbols)
        return FALSE;
    long count =
        dynamic ? bfd_canonicalize_dynamic_symtab(abfd, symbols) : bfd_canonicalize_symtab(abfd, symbols);
    for (long i = 0; i < count; i++)
        add_symbol(object, symbols[i]);
    return count > 0;
}

LsObjectFile *ls_object_file_read(const LsElfFile *file)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&libbfd_lock);
    bfd *abfd = open_bfd(file);
    if (!abfd)
        return NULL;

    LsObjectFile *object = g_new0(LsObjectFile, 1);
    object->functions = ls_range_index_new();
    object->exported_functions = ls_range_index_new();
    object->variables = ls_range_index_new();
    object->names = g_string_chunk_new(CHUNK_BYTES);
    object->stripped = !add_table(object, abfd, FALSE);
    if (object->stripped)
        add_table(object, abfd, TRUE);
    ls_range_index_seal(object->functions);
    ls_range_index_seal(object->exported_functions);
    ls_range_index_seal(object->variables);

    /* The checksum's type differs between versions of libbfd; on a little-endian machine this fits both. */
    guint64 checksum = 0;
    object->debug_link = bfd_get_debug_link_info(abfd, (void *)&checksum);
    object->debug_link_checksum = checksum;
    bfd_close(abfd);
    return object;
}

void ls_object_file_free(LsObjectFile *object)
{
    g_array_unref(object->functions);
    g_array_unref(object->exported_functions);
    g_array_unref(object->variables);
    g_string_chunk_free(object->names);
    g_free(object->debug_link);
    g_free(object);
}

/* Of strdup, __strdup and __GI___strdup, or of fopen and fopen64, the first is the one that people know. */
static int prefer_public_alias(gconstpointer a, gconstpointer b)
{
    gssize underscores = (gssize)strspn(a, "_") - (gssize)strspn(b, "_");
    gssize longer = (gssize)strlen(a) - (gssize)strlen(b);
    gssize order = underscores ? underscores : longer;
    return (order > 0) - (order < 0);
}

const char *ls_object_file_find_function(const LsObjectFile *object, guint64 address)
{
    return ls_range_index_find(object->functions, address, prefer_public_alias);
}

const char *ls_object_file_find_variable(const LsObjectFile *object, guint64 address)
{
    return ls_range_index_find(object->variables, address, prefer_public_alias);
}

gboolean ls_object_file_exports_function(const LsObjectFile *object, guint64 address)
{
    return ls_range_index_find(object->exported_functions, address, NULL) != NULL;
}

char *ls_object_file_list_aliases(const LsObjectFile *object, guint64 address)
{
    const char *chosen = ls_object_file_find_function(object, address);
    g_autoptr(GPtrArray) symbols = ls_range_index_find_all(object->functions, address);
    GString *aliases = g_string_new(NULL);
    for (guint i = 0; i < symbols->len; i++) {
        const char *symbol = g_ptr_array_index(symbols, i);
        if (!g_str_equal(symbol, chosen))
            g_string_append_printf(aliases, "%s%s", aliases->len ? "\n" : "", symbol);
    }
    return g_string_free(aliases, aliases->len == 0);
}

guint32 ls_debug_link_checksum(const LsElfFile *file)
{
    g_autofree guint8 *chunk = g_malloc(CHUNK_BYTES);
    guint32 checksum = 0;
    ssize_t length = 0;
    for (off_t offset = 0; (length = pread(file->fd, chunk, CHUNK_BYTES, offset)) > 0; offset += length)
        checksum = bfd_calc_gnu_debuglink_crc32(checksum, chunk, length);
    return checksum;
}
