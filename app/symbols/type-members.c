#include "symbols/types.h"

/* In a damaged file, a struct may contain itself, and more than once. */
enum { DEEPEST_MEMBER = 64, DEEPEST_BASE = 8, MOST_VISITS = 10000 };

typedef struct {
    GString *path;               /* or NULL */
    const char *const *prefixes; /* or NULL */
    gboolean is_trial;           /* of a member that may not be the one */
    gboolean is_within;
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
        fields->len && g_strcmp0(g_array_index(fields, LsTypeField, fields->len - 1).name, "_M_storage") == 0;
    return may_be_buffer && g_str_has_prefix(ls_type_name(type) ?: "", "__gnu_cxx::__aligned_")
               ? ls_type_argument(type)
               : NULL;
}

static const LsType *find_in_field(Search *search, const LsType *owner, const LsTypeField *field,
                                   guint64 offset, guint depth)
{
    if (search->path && !search->is_trial && field->name && !is_private(owner, field->name))
        g_string_append_printf(search->path, "%s%s", search->path->len ? "." : "", field->name);
    return find(search, field->type, offset - field->offset, depth + 1);
}

/* Empty bases share their offset with a real member, and a member of unknown size ends where the next begins.
 */
static const LsType *find_in_struct(Search *search, const LsType *type, guint64 offset, guint depth)
{
    const GArray *fields = ls_type_fields(type);
    gboolean was_trial = search->is_trial;
    search->is_trial = TRUE;
    const LsTypeField *chosen = NULL;
    const LsType *member = NULL;
    for (guint i = 0; i < fields->len && member != type; i++) {
        const LsTypeField *field = &g_array_index(fields, LsTypeField, i);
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
    search->is_trial = was_trial;
    return !was_trial && chosen && member != type ? find_in_field(search, type, chosen, offset, depth)
                                                  : member;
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
        if (search->path && !search->is_trial)
            g_string_append_printf(search->path, "[%" G_GUINT64_FORMAT "]", offset / stride);
        return find(search, element, offset % stride, depth + 1);
    }
    if (kind != LS_TYPE_STRUCT)
        return type;
    for (const char *const *prefix = search->prefixes; !search->is_trial && prefix && *prefix; prefix++)
        search->is_within |= g_str_has_prefix(ls_type_name(type) ?: "", *prefix);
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

gboolean ls_type_is_within(const LsType *type, guint64 offset, const char *const *prefixes)
{
    Search search = {.prefixes = prefixes};
    return find(&search, type, offset, 0) && search.is_within;
}

/* "m_refCount" and "ref_count" are both "refcount". */
static gboolean is_name_of_count(const char *name)
{
    static const char *const names[] = {"refcount",   "refcnt",         "refs",     "nrefs",    "numrefs",
                                        "references", "referencecount", "usecount", "obrefcnt", "refct",
                                        "refcounter", "nref",           NULL};
    g_autoptr(GString) plain =
        g_string_ascii_down(g_string_new(g_str_has_prefix(name, "m_") ? name + 2 : name));
    g_string_replace(plain, "_", "", 0);
    return g_strv_contains(names, plain->str);
}

/* A count may be in a base, which in C is the first member; and it may be wrapped, as in std::atomic. */
static const LsType *find_count(const LsType *type, guint64 *offset, guint depth)
{
    const GArray *fields = ls_type_fields(type);
    const LsType *count = NULL;
    for (guint i = 0; i < fields->len && depth < DEEPEST_BASE; i++) {
        const LsTypeField *field = &g_array_index(fields, LsTypeField, i);
        const LsType *found = NULL;
        guint64 inner = 0;
        if (field->is_alternative)
            continue;
        if (field->name && is_name_of_count(field->name)) {
            found = ls_type_find_member(field->type, 0, NULL);
            if (!found || ls_type_kind(found) != LS_TYPE_INTEGER ||
                ls_type_size(found) != ls_type_size(field->type) || ls_type_size(found) > sizeof(guint64))
                continue;
        } else if (ls_type_kind(field->type) == LS_TYPE_STRUCT &&
                   (!field->name || (i == 0 && !ls_type_has_scopes(type)))) {
            found = find_count(field->type, &inner, depth + 1);
        }
        if (found && count)
            return NULL;
        if (found) {
            count = found;
            *offset = field->offset + inner;
        }
    }
    return count;
}

const LsType *ls_type_find_count(const LsType *type, guint64 *offset)
{
    return find_count(type, offset, 0);
}
