/* Types, from DWARF. A type lives as long as its symbolizer, and any thread may ask about it. Typedefs and
 * qualifiers are seen through, and a type that one unit only declares is completed from another. Each unit
 * has its own copy of a type, so compare names and not pointers. */
#pragma once

#include <glib.h>

typedef enum {
    LS_TYPE_OTHER,
    LS_TYPE_CHARACTER, /* of one byte, with any sign */
    LS_TYPE_INTEGER,
    LS_TYPE_POINTER, /* or reference */
    LS_TYPE_ARRAY,
    LS_TYPE_STRUCT, /* or class, or union */
} LsTypeKind;

typedef struct LsType LsType;

typedef struct {
    const char *name; /* NULL for a base class and an anonymous member */
    const LsType *type;
    guint64 offset;
    gboolean is_alternative; /* of a union or a Rust enum */
} LsTypeField;

LsTypeKind ls_type_kind(const LsType *type);

/* 0 if unknown. */
guint64 ls_type_size(const LsType *type);

/* FALSE for a struct that the module only declares. */
gboolean ls_type_is_complete(const LsType *type);

/* "struct item", "char *", "std::vector<std::string>"; NULL if it has none. */
const char *ls_type_name(const LsType *type);

/* Whether it comes from C++ or Rust, where a member is written `Type::member`. */
gboolean ls_type_has_scopes(const LsType *type);

/* What a pointer points to, or an array's element. NULL for void and for other kinds. */
const LsType *ls_type_target(const LsType *type);

/* A template's first type argument, or NULL. */
const LsType *ls_type_argument(const LsType *type);

/* LsTypeField. Bit-fields and virtual bases are left out. */
const GArray *ls_type_fields(const LsType *type);

/* The innermost member at an offset: a scalar, a union in which several members lie there, or a struct
 * without a definition. NULL in padding and past the end.
 *
 * Appends the way there to `path`, which may be NULL: "history" becomes "history.items[3]", and "" becomes
 * "items[3]". The private members of the standard library are left out. */
const LsType *ls_type_find_member(const LsType *type, guint64 offset, GString *path);

/* Whether the way to the member at an offset leads through a struct whose name begins with one of `prefixes`.
 */
gboolean ls_type_is_within(const LsType *type, guint64 offset, const char *const *prefixes);

/* The integer that counts a struct's references, by its name; NULL if there is none, or several. Sets
 * `offset`. */
const LsType *ls_type_find_count(const LsType *type, guint64 *offset);

/* The length of the template argument that `text` begins with. */
gsize ls_type_name_measure_argument(const char *text);

/* A C++ or Rust type as people write it: without inline namespaces and default template arguments. */
char *ls_type_name_simplify(const char *name);
