/* Builds a process's prefix tree of stacks, and its buckets, in the form that a snapshot holds them. */
#pragma once

#include "heap/counters.h"

/* A hash table of positions in an array. The keys are read from the array, so an entry takes four bytes.
 *
 * A key belongs to a stack, and most new keys are the first of their stack. One bit tells that, so the table,
 * with its cache misses, is brought up to date only when a look-up needs it. */
typedef struct {
    guint32 *entries; /* position plus one, or 0 */
    guint32 mask;
    guint32 n_keys;
    guint32 n_seen;  /* how far into the array the entries reach */
    GArray *has_key; /* a bit for each stack, in guint64 */
} LsIndex;

typedef struct {
    GArray *nodes; /* LsStackNode */
    LsIndex branches;
} LsStackTree;

typedef struct {
    GArray *buckets; /* LsBucket */
    LsIndex index;
} LsBucketTable;

void ls_stack_tree_init(LsStackTree *tree);
void ls_stack_tree_clear(LsStackTree *tree);

/* Adds it if it is new. */
LsStackId ls_stack_tree_child(LsStackTree *tree, LsStackId parent, guint32 location);

gsize ls_stack_tree_bytes(const LsStackTree *tree);

void ls_bucket_table_init(LsBucketTable *table);
void ls_bucket_table_clear(LsBucketTable *table);

/* The position of the bucket with the stack and thread of `wanted`, which is added if there is none. */
guint32 ls_bucket_table_find(LsBucketTable *table, const LsBucket *wanted);
