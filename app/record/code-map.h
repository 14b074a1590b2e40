/* Turns one process's return addresses into locations, by the modules that are loaded at the time. */
#pragma once

#include "process/mapped-modules.h"
#include "record/target.h"
#include "symbols/symbolizer.h"

#define LS_HELPERS_FRAME G_MAXUINT32

typedef struct {
    guint64 return_address;
    guint32 location; /* or LS_HELPERS_FRAME */
    guint32 traits;   /* LsBucketTraits */
} LsCodePlace;

typedef struct LsCodeMap LsCodeMap;

/* Both must outlive it. */
LsCodeMap *ls_code_map_new(LsSymbolizer *symbolizer, LsTarget *target, const char *executable);
void ls_code_map_free(LsCodeMap *map);

void ls_code_map_add_module(LsCodeMap *map, const LsModuleEvent *module);

/* For a module that was seen from outside, and that the helper may or may not announce. */
void ls_code_map_add_mapped(LsCodeMap *map, const LsMappedModule *mapped);

/* Whether a module of the user's, or a script's call of a C function, has been on a stack. */
gboolean ls_code_map_has_own_code(const LsCodeMap *map);

/* The symbolizer's number, or LS_NO_MODULE. */
guint32 ls_code_map_find_module(const LsCodeMap *map, guint64 address);

/* Valid until the next call. */
const LsCodePlace *ls_code_map_find(LsCodeMap *map, guint64 return_address);
