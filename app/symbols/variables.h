/* Variables, from DWARF. `info` comes from ls_symbolizer_get_debug_info(), and may be NULL.
 * Addresses are link-time ones. Strings and types live as long as the symbolizer, and any thread may ask. */
#pragma once

#include "symbols/symbolizer.h"
#include "symbols/types.h"

typedef struct {
    const char *name; /* without scopes */
    const LsType *type;
    guint64 offset; /* of the address within the variable */
} LsStatic;

/* The global or static variable that covers an address. Slow the first time that it meets a module. */
gboolean ls_debug_info_find_static(LsDebugInfo *info, guint64 address, LsStatic *variable);

/* A struct by its name with scopes; NULL if there is none, or several that differ. As slow at first. */
const LsType *ls_debug_info_find_type(LsDebugInfo *info, const char *name);

typedef struct {
    const char *name;   /* as written, without scopes; or NULL */
    const LsType *type; /* that it returns, or NULL */
} LsFunctionResult;

/* LsFunctionResult: the function at an address, and then those that are inlined there, outermost first. */
GArray *ls_debug_info_list_functions(LsDebugInfo *info, guint64 address);

typedef enum {
    LS_IN_REGISTER,
    LS_AT_REGISTER, /* in memory, at the register's value + `displacement` */
    LS_AT_CFA,      /* in memory, at the frame's canonical address + `displacement` */
    LS_CONSTANT,    /* these two come only from ls_debug_info_list_scope() */
    LS_NOWHERE,
} LsStorage;

/* A variable that the compiler split has one of these for each piece. */
typedef struct {
    const char *name;
    const char *function; /* as written, without scopes; the inlined one, if it is in one */
    guint64 id;           /* tells it from others of the same name */
    guint inline_depth;   /* 0 in the function that owns the frame */
    gboolean is_parameter;
    const LsType *type;
    guint64 offset, size; /* of the piece within the variable; the size is 0 if unknown */
    LsStorage storage;
    guint dwarf_register;
    gint64 displacement;
} LsLocal;

/* LsLocal: the variables and parameters that have a place before the instruction at `address` runs, outermost
 * scope first. For a frame that is in a call, give an address within the call. The C library has only those
 * that never move. */
GArray *ls_debug_info_list_locals(LsDebugInfo *info, guint64 address);

/* Likewise, but also those that are in scope and have no place. */
GArray *ls_debug_info_list_scope(LsDebugInfo *info, guint64 address);
