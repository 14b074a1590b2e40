#include "symbols/debug-info-private.h"

struct LsType {
    LsDebugInfo *info;
    Dwarf_Die die;     /* neither a typedef nor a qualifier */
    const char *alias; /* the typedef's name, where that is the one that people know; or NULL */
    LsTypeKind kind;
    gboolean is_complete;
    guint64 size;
    guint dimension; /* `int[2][3]` is one DIE but two types; the inner has 1 here */

    /* Filled on first use. */
    gboolean is_named;
    char *name;
    GArray *fields;
    LsType *row; /* the array of the next dimension */
};

static void free_type(LsType *type)
{
    g_free(type->name);
    g_clear_pointer(&type->fields, g_array_unref);
    g_clear_pointer(&type->row, free_type);
    g_free(type);
}

static gboolean has_scopes(LsDebugInfo *info, Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    return language < 0 ? info->has_scoped_names : ls_language_has_scopes(language);
}

gboolean ls_type_has_scopes(const LsType *type)
{
    LS_LOCK_DEBUG_INFO(type->info);
    Dwarf_Die die = type->die;
    return has_scopes(type->info, &die);
}

/* A DIE does not know its parent, but lies between that and the parent's next sibling. */
static gboolean enter_child_around(Dwarf_Die *scope, const Dwarf_Die *die)
{
    Dwarf_Die child;
    if (!ls_die_first_child(scope, &child))
        return FALSE;
    do
        *scope = child;
    while (ls_die_next(&child) && child.addr <= die->addr);
    return scope->addr != die->addr;
}

static char *make_scoped_name(LsDebugInfo *info, Dwarf_Die die, const char *name)
{
    Dwarf_Die scope;
    ls_die_follow(&die, DW_AT_specification, &die);
    if (!has_scopes(info, &die) || !dwarf_diecu(&die, &scope, NULL, NULL))
        return g_strdup(name);
    GString *text = g_string_new(NULL);
    while (enter_child_around(&scope, &die)) {
        int tag = dwarf_tag(&scope);
        if ((tag == DW_TAG_namespace || ls_tag_has_members(tag)) && dwarf_diename(&scope))
            g_string_append_printf(text, "%s::", dwarf_diename(&scope));
    }
    return g_string_free(g_string_append(text, name), FALSE);
}

static void complete(LsDebugInfo *info, Dwarf_Die *die)
{
    if (ls_die_follow(die, DW_AT_signature, die) || !dwarf_hasattr(die, DW_AT_declaration) ||
        !dwarf_diename(die))
        return;
    g_autofree char *name = make_scoped_name(info, *die, dwarf_diename(die));
    const Dwarf_Die *definition = ls_debug_index_find_type(info, name);
    if (definition)
        *die = *definition;
}

static LsTypeKind classify(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    Dwarf_Word encoding = 0;
    if (ls_tag_has_members(tag))
        return LS_TYPE_STRUCT;
    if (tag == DW_TAG_array_type)
        return LS_TYPE_ARRAY;
    if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type)
        return LS_TYPE_POINTER;
    if (tag != DW_TAG_base_type || !ls_die_number(die, DW_AT_encoding, &encoding))
        return LS_TYPE_OTHER;
    if (encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char)
        return LS_TYPE_CHARACTER;
    if (encoding == DW_ATE_signed || encoding == DW_ATE_unsigned)
        return dwarf_bytesize(die) == 1 ? LS_TYPE_CHARACTER : LS_TYPE_INTEGER;
    return LS_TYPE_OTHER;
}

static gboolean is_qualifier(int tag)
{
    return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
           tag == DW_TAG_atomic_type;
}

/* Returns FALSE for void. Sets `alias` to the innermost typedef's name. */
static gboolean peel(Dwarf_Die *die, const char **alias)
{
    for (guint depth = 0; depth < LS_DEEPEST_NESTING; depth++) {
        int tag = dwarf_tag(die);
        if (tag == DW_TAG_typedef)
            *alias = dwarf_diename(die);
        else if (!is_qualifier(tag))
            return tag != DW_TAG_invalid;
        if (!ls_die_follow(die, DW_AT_type, die))
            return FALSE;
    }
    return FALSE;
}

const LsType *ls_type_from_die(LsDebugInfo *info, Dwarf_Die die)
{
    if (!info->types)
        info->types = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)free_type);
    gpointer key = die.addr;
    LsType *type = g_hash_table_lookup(info->types, key);
    const char *alias = NULL;
    if (type || !peel(&die, &alias))
        return type;

    type = g_new0(LsType, 1);
    type->info = info;
    type->kind = classify(&die);
    if (type->kind == LS_TYPE_STRUCT) {
        complete(info, &die);
        const char *tag = dwarf_diename(&die);
        gboolean is_private = tag && tag[0] == '_' && alias && !strchr(tag, '<');
        type->alias = !tag || is_private ? alias : NULL;
    }
    type->die = die;
    type->is_complete = !dwarf_hasattr(&die, DW_AT_declaration);
    Dwarf_Word size = 0;
    type->size = dwarf_aggregate_size(&die, &size) == 0 ? size : 0;
    g_hash_table_insert(info->types, key, type);
    return type;
}

const LsType *ls_type_of(LsDebugInfo *info, Dwarf_Die *owner)
{
    Dwarf_Die die;
    return ls_die_follow(owner, DW_AT_type, &die) ? ls_type_from_die(info, die) : NULL;
}

LsTypeKind ls_type_kind(const LsType *type)
{
    return type->kind;
}

guint64 ls_type_size(const LsType *type)
{
    return type->size;
}

gboolean ls_type_is_complete(const LsType *type)
{
    return type->is_complete;
}

/* Returns FALSE if the array has no such dimension. The length is 0 if unknown. */
static gboolean measure_dimension(const LsType *array, guint dimension, Dwarf_Word *length)
{
    Dwarf_Die parent = array->die;
    Dwarf_Die range;
    for (gboolean more = ls_die_first_child(&parent, &range); more; more = ls_die_next(&range)) {
        if (dwarf_tag(&range) != DW_TAG_subrange_type || dimension-- > 0)
            continue;
        if (!ls_die_number(&range, DW_AT_count, length))
            *length = ls_die_number(&range, DW_AT_upper_bound, length) ? *length + 1 : 0;
        return TRUE;
    }
    return FALSE;
}

static const LsType *get_row(LsType *array)
{
    Dwarf_Word length = 0;
    if (!array->row && measure_dimension(array, array->dimension + 1, &length)) {
        measure_dimension(array, array->dimension, &length);
        array->row = g_new(LsType, 1);
        *array->row = (LsType){.info = array->info,
                               .die = array->die,
                               .kind = LS_TYPE_ARRAY,
                               .is_complete = TRUE,
                               .size = length ? array->size / length : 0,
                               .dimension = array->dimension + 1};
    }
    return array->row;
}

const LsType *ls_type_target(const LsType *type)
{
    if (type->kind != LS_TYPE_POINTER && type->kind != LS_TYPE_ARRAY)
        return NULL;
    LS_LOCK_DEBUG_INFO(type->info);
    Dwarf_Die die = type->die;
    const LsType *row = type->kind == LS_TYPE_ARRAY ? get_row((LsType *)type) : NULL;
    return row ?: ls_type_of(type->info, &die);
}

const LsType *ls_type_argument(const LsType *type)
{
    LS_LOCK_DEBUG_INFO(type->info);
    Dwarf_Die parent = type->die;
    Dwarf_Die die;
    for (gboolean more = ls_die_first_child(&parent, &die); more; more = ls_die_next(&die)) {
        if (dwarf_tag(&die) == DW_TAG_template_type_parameter)
            return ls_type_of(type->info, &die);
    }
    return NULL;
}

static char *name_pointer_or_array(const LsType *type)
{
    const LsType *target = ls_type_target(type);
    const char *name = target ? ls_type_name(target) : "void";
    if (!name)
        return NULL;
    if (type->kind == LS_TYPE_POINTER)
        return g_strconcat(name, g_str_has_suffix(name, "*") ? "*" : " *", NULL);
    Dwarf_Word length = 0;
    measure_dimension(type, type->dimension, &length);
    int stem = (int)(g_str_has_suffix(name, "]") ? strcspn(name, "[") : strlen(name));
    return length ? g_strdup_printf("%.*s[%lu]%s", stem, name, length, name + stem)
                  : g_strdup_printf("%.*s[]%s", stem, name, name + stem);
}

static char *make_name(const LsType *type)
{
    Dwarf_Die die = type->die;
    const char *name = dwarf_diename(&die);
    if (type->alias)
        return g_strdup(type->alias);
    if (type->kind == LS_TYPE_POINTER || type->kind == LS_TYPE_ARRAY)
        return name_pointer_or_array(type);
    if (!name || dwarf_tag(&die) == DW_TAG_base_type)
        return g_strdup(name);
    if (has_scopes(type->info, &die)) {
        g_autofree char *scoped = make_scoped_name(type->info, die, name);
        return ls_type_name_simplify(scoped);
    }
    const char *keyword = dwarf_tag(&die) == DW_TAG_union_type ? "union" : "struct";
    return g_strdup_printf("%s %s", type->kind == LS_TYPE_STRUCT ? keyword : "enum", name);
}

const char *ls_type_name(const LsType *type)
{
    LS_LOCK_DEBUG_INFO(type->info);
    LsType *cached = (LsType *)type;
    if (!type->is_named) {
        /* Set first: in a damaged file, a pointer may point to itself. */
        cached->is_named = TRUE;
        cached->name = make_name(type);
    }
    return type->name;
}

static void add_field(LsType *type, Dwarf_Die *die, gboolean is_alternative)
{
    Dwarf_Word offset = 0;
    if (dwarf_hasattr(die, DW_AT_declaration) || dwarf_hasattr(die, DW_AT_bit_size) ||
        (dwarf_hasattr(die, DW_AT_data_member_location) &&
         !ls_die_number(die, DW_AT_data_member_location, &offset)))
        return;
    LsTypeField field = {dwarf_diename(die), ls_type_of(type->info, die), offset, is_alternative};
    if (field.type)
        g_array_append_val(type->fields, field);
}

static void add_variants(LsType *type, Dwarf_Die *part)
{
    Dwarf_Die variant;
    Dwarf_Die member;
    for (gboolean more = ls_die_first_child(part, &variant); more; more = ls_die_next(&variant)) {
        if (dwarf_tag(&variant) == DW_TAG_variant && ls_die_first_child(&variant, &member))
            add_field(type, &member, TRUE);
    }
}

const GArray *ls_type_fields(const LsType *type)
{
    LS_LOCK_DEBUG_INFO(type->info);
    LsType *cached = (LsType *)type;
    if (type->fields)
        return type->fields;
    cached->fields = g_array_new(FALSE, FALSE, sizeof(LsTypeField));
    Dwarf_Die die;
    for (gboolean more = ls_die_first_child(&cached->die, &die); more; more = ls_die_next(&die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_member || tag == DW_TAG_inheritance)
            add_field(cached, &die, dwarf_tag(&cached->die) == DW_TAG_union_type);
        else if (tag == DW_TAG_variant_part)
            add_variants(cached, &die);
    }
    return type->fields;
}
