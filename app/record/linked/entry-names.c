/* The lists of known-allocators.h, as the app needs them. */
#include "record/linked/survey-private.h"

#define KIND_ALLOCATES LS_ENTRY_GIVES
#define KIND_STORES LS_ENTRY_GIVES
#define KIND_COPIES LS_ENTRY_GIVES
#define KIND_NEW LS_ENTRY_GIVES
#define KIND_RESIZES LS_ENTRY_GIVES
#define KIND_OTHER LS_ENTRY_GIVES
#define KIND_FREES LS_ENTRY_FREES
#define KIND_FREES_SIZED LS_ENTRY_FREES
#define KIND_MEASURES LS_ENTRY_ASKS
#define KIND_COMMANDS LS_ENTRY_ASKS
#define KIND_MAPS LS_ENTRY_MAPS
#define KIND_SERVES LS_ENTRY_SERVES

#define LIST_ENTRY(kind, name, ...) {#name, KIND_##kind},
#define LIST_ENTRIES(FUNCTIONS)                                                                              \
    (const LsEntryName[])                                                                                    \
    {                                                                                                        \
        FUNCTIONS(LIST_ENTRY)                                                                                \
        {                                                                                                    \
            NULL                                                                                             \
        }                                                                                                    \
    }
#define LIST_ALLOCATOR(name, usable_size, FUNCTIONS, ...)                                                    \
    {name, usable_size, LIST_ENTRIES(FUNCTIONS), {FUNCTIONS##_INSIDE}},

const LsKnownAllocator ls_known_allocators[] = {LS_KNOWN_ALLOCATORS(LIST_ALLOCATOR){NULL}};

const LsEntryName *const ls_families[] = {LIST_ENTRIES(LS_C_FUNCTIONS), LIST_ENTRIES(LS_CPP_FUNCTIONS),
                                          LIST_ENTRIES(LS_RUST_FUNCTIONS)};
