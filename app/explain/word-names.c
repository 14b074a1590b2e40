#include "explain/word-names.h"

#include "explain/copies.h"

typedef struct {
    const LsType *type; /* of the word; NULL if unknown */
    GString *holder;
    const char *owner;
} Name;

static void name_global(LsProbe *probe, guint64 address, Name *name)
{
    guint64 offset;
    LsDebugInfo *info = ls_probe_find_debug_info(probe, address, &offset);
    LsStatic variable;
    if (ls_debug_info_find_static(info, offset, &variable)) {
        name->type =
            ls_type_find_member(variable.type, variable.offset, g_string_assign(name->holder, variable.name));
    } else {
        g_autofree char *symbol = ls_probe_name_variable(probe, address);
        g_string_assign(name->holder, symbol ?: "");
    }
}

/* `name` is that of the pointer to the block, and becomes that of the word in it. */
static void name_member(guint64 offset, Name *name)
{
    const LsType *type =
        name->type && ls_type_kind(name->type) == LS_TYPE_POINTER ? ls_type_target(name->type) : NULL;
    guint64 size = type ? ls_type_size(type) : 0;
    g_autoptr(GString) member = g_string_new(NULL);
    const LsType *found = size ? ls_type_find_member(type, offset, member) : NULL;
    gboolean is_element = size && (ls_type_kind(type) == LS_TYPE_POINTER ||
                                   (!found && offset >= size && !ls_type_has_scopes(type)));
    if (is_element) {
        g_string_append_printf(name->holder, "[%" G_GUINT64_FORMAT "]", offset / size);
        found = ls_type_find_member(type, offset % size, name->holder);
        if (name->holder->str[0] == '[')
            g_string_truncate(name->holder, 0);
    } else {
        g_string_assign(name->holder, member->str);
        name->owner = found ? ls_type_name(type) : NULL;
    }
    /* The block is then of another type than its pointer says, such as a derived class. */
    if (!found || ls_type_size(found) < sizeof(guint64))
        *name = (Name){NULL, g_string_truncate(name->holder, 0)};
    else
        name->type = found;
}

static void name_first(const LsPursuit *pursuit, const GArray *frames, const LsWord *path, guint length,
                       Name *name)
{
    if (!path->block) {
        if (path->address && path->name.keeper == LS_KEPT_IN_GLOBAL)
            name_global(pursuit->probe, path->address, name);
        return;
    }
    name->type = ls_find_pointer_to(pursuit, frames, path->block, name->holder);
    if (!name->type && length > 1 && path[1].address &&
        ls_probe_read_word(pursuit->probe, path[1].address) == path->block)
        name_first(pursuit, frames, path + 1, length - 1, name);
    name_member(path->address - path->block, name);
}

void ls_name_word(const LsPursuit *pursuit, const GArray *frames, const LsWord *path, guint length,
                  LsStep *step)
{
    g_autoptr(GString) holder = g_string_new(NULL);
    Name name = {NULL, holder};
    name_first(pursuit, frames, path, length, &name);
    if (holder->len && !step->holder) {
        step->holder = g_strdup(holder->str);
        step->owner = g_strdup(name.owner);
    }
}
