/* What the readers of DWARF share. Whoever touches a DIE holds the lock, as libdw is not thread-safe. */
#pragma once

#include "symbols/debug-info.h"
#include "symbols/dwarf-package.h"
#include "symbols/types.h"

#include <dwarf.h>

/* Bounds our recursion on damaged files. */
enum { LS_DEEPEST_NESTING = 512 };

typedef struct {
    Dwarf_Die die;
    Dwarf_Die contents;    /* see ls_unit_contents() */
    GArray *functions;     /* range index of Dwarf_Die; NULL until the first look-up */
    guint64 base;          /* what the addresses in those DIEs are relative to */
    guint64 discarded_end; /* below this address, rows of discarded functions overlap real ones */
} LsUnit;

typedef struct LsDebugIndex LsDebugIndex;

struct LsDebugInfo {
    GRecMutex lock;
    LsElfFile *file, *shared_file;
    Dwarf *dwarf, *shared_dwarf;
    gboolean has_split_units;
    gboolean has_scoped_names;     /* some unit is in C++ or Rust */
    LsDwarfPackage *package;       /* or NULL */
    const Elf_Data *line_programs; /* or NULL */
    GPtrArray *units;
    GArray *unit_ranges;
    GPtrArray *function_dies;
    GHashTable *paths;   /* libdw's string, by its address -> the full path */
    GHashTable *types;   /* a DIE's address -> LsType; NULL until it is needed */
    LsDebugIndex *index; /* likewise */
    void (*free_index)(LsDebugIndex *index);
};

#define LS_LOCK_DEBUG_INFO(info)                                                                             \
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&(info)->lock)

/* The DIE whose children are the unit's functions, types and variables. */
Dwarf_Die *ls_unit_contents(LsDebugInfo *info, LsUnit *unit);

/* The function whose code covers an address, or NULL. Also NULL in a .dwp file, of which we read too little
 * for anything but lines. */
Dwarf_Die *ls_debug_info_find_function(LsDebugInfo *info, guint64 address);

/* Sets `call` to the inlined call directly within `scope` that covers an address. They may be the same DIE.
 */
gboolean ls_die_find_inlined_call(Dwarf_Die *scope, guint64 address, Dwarf_Die *call);

/* debug-index.c. The first of these calls reads all units. Each gives NULL if there is none, or several that
 * differ. */
Dwarf_Die *ls_debug_index_find_static(LsDebugInfo *info, guint64 address, guint64 *start);
Dwarf_Die *ls_debug_index_find_type(LsDebugInfo *info, const char *scoped_name);
Dwarf_Die *ls_debug_index_find_function(LsDebugInfo *info, const char *symbol);

/* types.c. The type of a variable or member, or the one that a function returns; or NULL. */
const LsType *ls_type_of(LsDebugInfo *info, Dwarf_Die *die);
const LsType *ls_type_from_die(LsDebugInfo *info, Dwarf_Die die);

static inline gboolean ls_language_has_scopes(int language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == DW_LANG_Rust;
}

static inline gboolean ls_tag_has_members(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static inline gboolean ls_die_has_code(Dwarf_Die *die)
{
    return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

static inline const char *ls_die_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static inline gboolean ls_die_number(Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), value) == 0;
}

static inline gboolean ls_die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *other)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), other) != NULL;
}

/* As linked, or else as written. */
static inline const char *ls_die_symbol(Dwarf_Die *die)
{
    return ls_die_string(die, DW_AT_linkage_name)        ?:
           ls_die_string(die, DW_AT_MIPS_linkage_name) ?: ls_die_string(die, DW_AT_name);
}

static inline gboolean ls_die_first_child(Dwarf_Die *parent, Dwarf_Die *child)
{
    return dwarf_child(parent, child) == 0;
}

static inline gboolean ls_die_next(Dwarf_Die *die)
{
    return dwarf_siblingof(die, die) == 0;
}
