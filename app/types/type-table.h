/* Numbers the types of one check, and decides whether a block can be of a type that DWARF proposes. */
#pragma once

#include "scan/clues.h"
#include "scan/graph.h"

/* From the weakest to the surest. */
typedef enum {
    LS_EVIDENCE_NONE,
    LS_EVIDENCE_CONTENTS,
    LS_EVIDENCE_POINTER,
    LS_EVIDENCE_CONFLICT, /* of pointers, so it stays unknown */
    LS_EVIDENCE_SITE,
    LS_EVIDENCE_CLASS,
} LsEvidence;

/* The numbers below these are the clues of the same value, so a block of unknown type keeps its clue. */
enum { LS_NUMBER_STRING = LS_CLUE_FIRST_HEAD, LS_NUMBER_STD_STRING, LS_NUMBER_CONFLICT };

typedef struct LsTypeTable LsTypeTable;

/* Gives the graph its `types`, with `numbers`, which it takes. */
LsTypeTable *ls_type_table_new(LsGraph *graph, guint16 *numbers);
void ls_type_table_free(LsTypeTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsTypeTable, ls_type_table_free)

/* Copies the name. 0 once the table is full. */
guint16 ls_type_table_add(LsTypeTable *table, LsBlockType type);

/* For an object of the class `type.name`. Sees through a shared pointer's or a container's block, and finds
 * the count of references unless `type` has one. */
guint16 ls_type_table_add_object(LsTypeTable *table, LsBlockType type);

/* The same type with that count, if it has its count at that offset. */
guint16 ls_type_table_with_count(LsTypeTable *table, guint16 number, guint32 offset, guint32 references);

/* A type from DWARF, with what fitting it to a block needs to know. */
typedef struct LsProposal LsProposal;

/* Lives as long as the table. NULL if no block could be of that type, which may be NULL. */
LsProposal *ls_type_table_propose(LsTypeTable *table, const LsType *type, LsEvidence evidence);

typedef enum {
    LS_ARRAYS_NONE,
    LS_ARRAYS_PLAIN, /* of structs only if the call shows it, since a larger block may be of a derived type */
    LS_ARRAYS_ANY,
} LsArrays;

/* The number of the type, or of an array of it, if the block's size and contents allow that; or 0. */
guint16 ls_type_table_fit(LsTypeTable *table, LsProposal *proposal, guint32 block, LsArrays arrays);
