/* The type that an allocation stack asks for: that given to `new` or to a container's allocator, or that of
 * the variable which takes the result. DWARF records none of these with the call, so the code after it is
 * read. */
#pragma once

#include "heap/counters.h"
#include "symbols/variables.h"

enum { LS_MOST_SITE_TYPES = 4 };

typedef struct {
    const LsType *types[LS_MOST_SITE_TYPES]; /* a class and its bases, say; a block's size picks one */
    guint8 n_types;
    guint8 is_of_container; /* an allocator's, so the block may be an array of structs */
    guint8 is_indirect;     /* it came through a function that may hand out only a part of the block */
    guint8 is_std_string;
} LsSite;

/* Remembers each location's answer from check to check. One thread at a time may use it. */
typedef struct LsSites LsSites;

LsSites *ls_sites_new(LsSymbolizer *symbolizer);
void ls_sites_free(LsSites *sites);

/* The questions of one check come between these two. */
void ls_sites_begin(LsSites *sites);
void ls_sites_end(LsSites *sites);

/* `stacks` is an array of LsStackNode. */
LsSite ls_sites_find(LsSites *sites, const GArray *stacks, LsStackId stack);
