#include "process/glibc-layout.h"

#include "base/error.h"
#include "base/text-safe.h"
#include "process/module-exports.h"

#include <glib/gi18n.h>
#include <link.h>

enum { MOST_MODULES = 1 << 14, LARGEST_STATIC_TLS = 64 << 20 };

/* The public start of struct link_map. */
typedef struct {
    guint64 bias, name, dynamic_section, next;
} Link;

static guint64 read_word(const LsImage *image, guint64 address)
{
    guint64 word;
    ls_image_read(image, address, &word, sizeof word);
    return word;
}

/* glibc describes a field for debuggers as its bits, its count and its offset. 0 if it does not. */
static guint32 find_offset(const LsExports *libc, const char *name)
{
    guint32 description[3];
    ls_image_read(libc->image, ls_exports_find(libc, name), description, sizeof description);
    return description[2];
}

/* The file may have any name. A second libc, from dlmopen, is mapped below the first. */
static const LsMappedModule *find_definer(const LsImage *image, const GArray *modules, const char *name,
                                          LsExports *exports)
{
    for (guint i = modules->len; i-- > 0;) {
        const LsMappedModule *module = &g_array_index(modules, LsMappedModule, i);
        if (ls_exports_open(exports, image, module) && ls_exports_find(exports, name))
            return module;
    }
    return NULL;
}

/* A program that uses one of the loader's variables has a copy, which is then the one that counts. */
static guint64 read_loaders_variable(const LsImage *image, const GArray *modules, const char *name,
                                     guint64 offset)
{
    guint64 value = 0;
    for (guint i = modules->len; !value && i-- > 0;) {
        LsExports exports;
        guint64 address = ls_exports_open(&exports, image, &g_array_index(modules, LsMappedModule, i))
                              ? ls_exports_find(&exports, name)
                              : 0;
        value = address ? read_word(image, address + offset) : 0;
    }
    return value;
}

/* Goes through the modules in the order in which symbols are looked up. */
static gboolean follow_links(const LsExports *libc, const GArray *modules, LsLayout *layout, GError **error)
{
    const LsImage *image = libc->image;
    guint32 tls_field = find_offset(libc, "_thread_db_link_map_l_tls_offset");
    guint64 address = read_loaders_variable(image, modules, "_r_debug", offsetof(struct r_debug, r_map));
    Link link;
    for (guint i = 0; address && i < MOST_MODULES && !ls_image_read(image, address, &link, sizeof link);
         i++) {
        const LsMappedModule *module = ls_ranges_find(modules, link.dynamic_section);
        LsExports exports;
        guint64 tls_offset = tls_field ? read_word(image, address + tls_field) : 0;
        if (tls_offset < LARGEST_STATIC_TLS)
            layout->threads.static_tls_size =
                MAX(layout->threads.static_tls_size, tls_offset + layout->threads.size);
        address = link.next;
        if (!module || layout->allocator.end)
            continue;
        if (!ls_exports_open(&exports, image, module)) {
            g_autofree char *path = ls_text_safe(module->path);
            g_set_error(error, LS_ERROR, LS_ERROR_FAILED,
                        _("The symbols of %s could not be read, so it may have a malloc of its own."), path);
            return FALSE;
        }
        if (ls_exports_find(&exports, "malloc"))
            layout->allocator = module->range;
    }
    if (!layout->allocator.end)
        g_set_error_literal(error, LS_ERROR, LS_ERROR_BUSY,
                            _("The loader’s list of modules is damaged, or was being changed."));
    return layout->allocator.end != 0;
}

gboolean ls_glibc_read_layout(const LsImage *image, const GArray *modules, LsLayout *layout, GError **error)
{
    LsExports libc, loader;
    const LsMappedModule *libc_module = find_definer(image, modules, "gnu_get_libc_version", &libc);
    const LsMappedModule *loader_module = find_definer(image, modules, "_rtld_global", &loader);
    if (!libc_module || !loader_module) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_PROGRAM_UNSUPPORTED,
                            _("It has not loaded the 64-bit glibc, whose heap is the only one that Leakscope "
                              "can walk. It may be linked statically, or use another C library."));
        return FALSE;
    }
    /* Before, malloc kept other records, and the helper lacks that function. */
    if (!ls_exports_find(&libc, "_dl_find_object")) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_PROGRAM_UNSUPPORTED,
                            _("Its glibc is older than 2.35, the first that Leakscope knows."));
        return FALSE;
    }
    *layout = (LsLayout){.loader = loader_module->range, .libc = libc_module->range};
    layout->stack_end = read_loaders_variable(image, modules, "__libc_stack_end", 0);
    layout->threads.tid_offset = find_offset(&libc, "_thread_db_pthread_tid");
    ls_image_read(image, ls_exports_find(&libc, "_thread_db_sizeof_pthread"), &layout->threads.size,
                  sizeof layout->threads.size);
    return follow_links(&libc, modules, layout, error);
}

gboolean ls_glibc_verify_allocator(const GArray *modules, const LsLayout *layout, GError **error)
{
    if (layout->allocator.start == layout->libc.start)
        return TRUE;
    const LsMappedModule *module = ls_ranges_find(modules, layout->allocator.start);
    g_autofree char *path = ls_text_safe(module ? module->path : "");
    g_set_error(error, LS_ERROR, LS_ERROR_PROGRAM_UNSUPPORTED,
                _("It takes its malloc from %s, and Leakscope can walk only glibc’s heap. Start it with "
                  "“leakscope-cli run”."),
                path);
    return FALSE;
}
