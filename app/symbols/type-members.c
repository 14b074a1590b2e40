#include "symbols/types.h"

/* In a damaged file, a struct may contain itself, and more than once. */
enum { DEEPEST_MEMBER = 64, MOST_VISITS = 10000 };

typedef struct {
    GString *path; /* or NULL */
    guint visits;
} Search;

static const LsType *find(Search *search, const LsType *type, guint64 offset, guint depth);

static gboolean is_in_rust_library(const LsType *type)
{
    const char *name = ls_type_name(type) ?: "";
    return g_str_has_prefix(name, "core::") || g_str_has_prefix(name, "alloc::") ||
           g_str_has_prefix(name, "std::sys") || g_str_has_prefix(name, "std::sync::") ||
           g_str_has_prefix(name, "std::collections::") || g_str_has_prefix(name, "hashbrown::");
}

static gboolean is_private(const LsType *owner, const char *name)
{
    return g_str_has_prefix(name, "_M_") || g_str_has_prefix(name, "__") || is_in_rust_library(owner);
}

/* libstdc++ keeps the value of a node or a control block in an array of bytes. */
static const LsType *find_stored_type(const LsType *type)
{
    const GArray *fields = ls_type_fields(type);
    gboolean may_be_buffer =
        fields->len == 1 && g_strcmp0(g_array_index(fields, LsField, 0).name, "_M_storage") == 0;
    return may_be_buffer && g_str_has_prefix(ls_type_name(type) ?: "", "__gnu_cxx::__aligned_")
               ? ls_type_argument(type)
               : NULL;
}

static const LsType *find_in_field(Search *search, const LsType *owner, const LsField *field, guint64 offset,
                                   guint depth)
{
    if (search->path && field->name && !is_private(owner, field->name))
        g_string_append_printf(search->path, "%s%s", search->path->len ? "." : "", field->name);
    return find(search, field->type, offset - field->offset, depth + 1);
}

/* Empty bases share their offset with a real member, and a member of unknown size ends where the next begins.
 */
static const LsType *find_in_struct(Search *search, const LsType *type, guint64 offset, guint depth)
{
    const GArray *fields = ls_type_fields(type);
    GString *path = g_steal_pointer(&search->path);
    const LsField *chosen = NULL;
    const LsType *member = NULL;
    for (guint i = 0; i < fields->len && member != type; i++) {
        const LsField *field = &g_array_index(fields, LsField, i);
        if (field->offset > offset)
            continue;
        const LsType *found = find_in_field(search, type, field, offset, depth);
        if (found && chosen && field->is_alternative) {
            member = type;
        } else if (found || (chosen && field->offset > chosen->offset && !ls_type_size(chosen->type))) {
            chosen = found ? field : NULL;
            member = found;
        }
    }
    search->path = path;
    return path && chosen && member != type ? find_in_field(search, type, chosen, offset, depth) : member;
}

static const LsType *find(Search *search, const LsType *type, guint64 offset, guint depth)
{
    guint64 size = ls_type_size(type);
    LsTypeKind kind = ls_type_kind(type);
    /* A struct may end in a flexible array. */
    if (depth > DEEPEST_MEMBER || (size && offset >= size && (kind != LS_TYPE_STRUCT || depth > 0)) ||
        search->visits++ > MOST_VISITS)
        return NULL;
    if (kind == LS_TYPE_ARRAY) {
        const LsType *element = ls_type_target(type);
        guint64 stride = element ? ls_type_size(element) : 0;
        if (!stride)
            return NULL;
        if (search->path)
            g_string_append_printf(search->path, "[%" G_GUINT64_FORMAT "]", offset / stride);
        return find(search, element, offset % stride, depth + 1);
    }
    if (kind != LS_TYPE_STRUCT)
        return type;
    if (!size)
        return ls_type_is_complete(type) ? NULL : type;
    const LsType *stored = find_stored_type(type);
    return stored ? find(search, stored, offset, depth + 1) : find_in_struct(search, type, offset, depth);
}

const LsType *ls_type_find_member(const LsType *type, guint64 offset, GString *path)
{
    gsize length = path ? path->len : 0;
    const LsType *member = find(&(Search){.path = path}, type, offset, 0);
    if (path && !member)
        g_string_truncate(path, length);
    return member;
}
