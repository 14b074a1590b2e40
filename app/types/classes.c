#include "types/classes.h"

#include "symbols/demangle.h"

/* The Itanium C++ ABI puts these just before the address that an object holds. */
typedef struct {
    guint64 offset_to_top, type_info;
} VtablePrefix;

typedef struct {
    guint64 vtable, name;
} TypeInfo;

/* The mangled name of the class whose objects begin with that vtable. Sets `info`. */
static char *read_mangled_name(const LsMemory *memory, guint64 vtable, TypeInfo *info)
{
    VtablePrefix prefix;
    if (!ls_memory_read(memory, vtable - sizeof prefix, &prefix, sizeof prefix) ||
        prefix.offset_to_top != 0 || !ls_memory_is_in_module(memory, prefix.type_info) ||
        !ls_memory_read(memory, prefix.type_info, info, sizeof *info) ||
        !ls_memory_is_in_module(memory, info->name))
        return NULL;
    return ls_memory_read_name(memory, info->name, "_*$.");
}

/* A type_info is an object too, of one of three classes of the runtime's. */
static char *name_cpp_class(const LsMemory *memory, guint64 vtable)
{
    TypeInfo info;
    g_autofree char *mangled = read_mangled_name(memory, vtable, &info);
    g_autofree char *of_info = mangled ? read_mangled_name(memory, info.vtable, &info) : NULL;
    if (!of_info || !g_str_has_prefix(of_info, "N10__cxxabiv1") ||
        !g_str_has_suffix(of_info, "class_type_infoE"))
        return NULL;
    /* gcc marks the name of a class without linkage with a star. */
    g_autofree char *symbol = g_strconcat("_ZTS", mangled + (mangled[0] == '*'), NULL);
    g_autofree char *demangled = ls_demangle(symbol);
    const char *lead = "typeinfo name for ";
    return g_str_has_prefix(demangled, lead) ? ls_type_name_simplify(demangled + strlen(lead)) : NULL;
}

/* How PyTypeObject has begun in every CPython 3 that has a global lock. */
typedef struct {
    guint64 references, type, size, name;
    guint64 slots[17];
    guint64 flags;
} PythonType;

enum { PYTHON_TYPE_HAS_GC = 1 << 14, DEEPEST_METATYPE = 4 };
#define PYTHON_TYPE_IS_METATYPE (1UL << 31)

/* Its type's type and so on must lead to "type", which is its own. */
static gboolean is_python_metatype(const LsMemory *memory, guint64 address)
{
    PythonType type;
    for (guint depth = 0; depth < DEEPEST_METATYPE && ls_memory_read(memory, address, &type, sizeof type) &&
                          type.flags & PYTHON_TYPE_IS_METATYPE;
         depth++, address = type.type) {
        if (type.type == address) {
            g_autofree char *name = ls_memory_read_name(memory, type.name, "");
            return g_strcmp0(name, "type") == 0;
        }
    }
    return FALSE;
}

static char *name_python_type(const LsMemory *memory, LsHead head)
{
    PythonType type;
    if (!ls_memory_read(memory, head.class, &type, sizeof type) ||
        (head.offset > 0) != ((type.flags & PYTHON_TYPE_HAS_GC) != 0) ||
        !is_python_metatype(memory, type.type))
        return NULL;
    return ls_memory_read_name(memory, type.name, "_.- ");
}

LsClasses *ls_classes_read(const LsScan *scan, const LsImage *image)
{
    g_autoptr(GHashTable) pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const LsMemory memory = {image, scan->areas, pages};
    LsClasses *classes = g_new0(LsClasses, 1);
    classes->n_heads = scan->clues->n_heads;
    classes->of_heads = g_new0(char *, classes->n_heads);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < classes->n_heads; i++) {
        LsHead head = scan->clues->heads[i];
        if (!head.bits)
            continue;
        head.count = 0;
        gpointer name = NULL;
        if (g_hash_table_lookup_extended(known, GSIZE_TO_POINTER(head.bits), NULL, &name)) {
            classes->of_heads[i] = g_strdup(name);
        } else {
            classes->of_heads[i] =
                head.is_python ? name_python_type(&memory, head) : name_cpp_class(&memory, head.class);
            g_hash_table_insert(known, GSIZE_TO_POINTER(head.bits), classes->of_heads[i]);
        }
    }
    classes->glib = ls_glib_objects_read(scan, &memory);
    return classes;
}

void ls_classes_free(LsClasses *classes)
{
    for (guint i = 0; i < classes->n_heads; i++)
        g_free(classes->of_heads[i]);
    g_free(classes->of_heads);
    ls_glib_objects_free(classes->glib);
    g_free(classes);
}
