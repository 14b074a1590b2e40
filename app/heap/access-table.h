/* An access profile's record of when each live block began, and of each bucket's dead blocks. */
#pragma once

#include "heap/heap.h"

/* One block, from its birth to its end or to the present. */
typedef struct {
    guint64 address; /* 0 if there is no such block */
    guint64 size;
    guint32 bucket, spare;
    guint64 birth, end; /* nanoseconds */
    guint64 accesses;
    guint64 accesses_before_reset;
    gboolean is_written; /* by code that counts nothing, as its contents show */
} LsBlockLife;

/* Adds it to an array with an LsAccess for each bucket. */
void ls_block_life_add_to(const LsBlockLife *life, GArray *by_bucket);

typedef struct LsAccessTable LsAccessTable;

/* The heap must outlive it. */
LsAccessTable *ls_access_table_new(const LsHeap *heap);
void ls_access_table_free(LsAccessTable *table);

/* For a block that the heap has. */
void ls_access_table_begin(LsAccessTable *table, guint64 address, guint64 birth);

/* Takes out a block that the heap still has. Its life is then added to the dead, or put back once the heap
 * has it again. */
LsBlockLife ls_access_table_take_out(LsAccessTable *table, guint64 address, guint64 end, guint64 accesses);
void ls_access_table_add_dead(LsAccessTable *table, const LsBlockLife *life);
void ls_access_table_put_back(LsAccessTable *table, const LsBlockLife *life);

/* An LsAccess for each of the heap's buckets. */
GArray *ls_access_table_list_dead(const LsAccessTable *table);

/* Appends a slice of the live blocks to `lives`, without their `end` and `accesses`. `from` and the result
 * are as for ls_block_table_foreach_from(). */
guint64 ls_access_table_list_live(const LsAccessTable *table, guint64 from, GArray *lives);

void ls_access_table_forget_dead(LsAccessTable *table);
