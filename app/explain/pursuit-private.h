/* The state of one pursuit, which these files share. Each calls only those before it.
 *
 *   copies.c   finds the pointer in a frame
 *   history.c  records steps, with their stacks and sites
 *   neighbours.c  learns from the code that frees the holder's other members
 *   moves.c    lets the process run up to the next event that matters
 *   word-names.c  names a word by the types on the way to it
 *   search.c   finds the best holder in the whole process
 *   scopes.c   follows the variable that has it in one frame; lines.c tells the return that was taken
 *   stride.c   takes one thread past a call, or a loop whose exits loops.c finds
 *   walk.c     steps through a frame for as long as it has the pointer
 *   pursuit.c  goes from one holder to the next */
#pragma once

#include "explain/pursuit.h"

enum { LS_DEEPEST_UNWIND = 1024, LS_MOST_HANDLES = 4, LS_MOST_BREAKPOINTS = LS_N_TRAPS - 1 };

/* The pointer, in a register or a slot of a frame. */
typedef struct {
    guint64 value; /* 0 if there is no copy */
    guint64 slot;  /* or 0 */
    guint dwarf_register;
    LsLocal variable; /* of the user's own code; its name is NULL if there is none */
    guint64 offset;   /* within the variable */
} LsCopy;

/* A word of memory that holds the pointer, or leads to it. */
typedef struct {
    guint64 address; /* or 0 */
    LsRange target;  /* what it points into */
    guint64 block;   /* that it lies in, or 0 */
    gboolean is_handle;
    gboolean is_stale;
    gboolean has_neighbours;     /* it may be a member of a struct */
    gboolean is_thread_argument; /* which counts only until the new thread has read it */
    LsStep name;                 /* only the holder and its owner */
} LsWord;

/* A variable that had the pointer before it was stored for good. What it still has is only borrowed. */
typedef struct {
    guint64 frame_end, id, slot;
} LsBorrower;

enum { LS_N_NEIGHBOURS = 32 };

/* The slots around a word, the nearest first. */
typedef struct {
    guint64 word;
    guint64 blocks[LS_N_NEIGHBOURS]; /* that each last pointed to, or 0 */
    guint8 n_releases[LS_N_NEIGHBOURS];
    guint n_stores; /* that were seen next to the word */
} LsNeighbours;

/* A struct was copied, and the copy has become the owner of its members. */
typedef struct {
    guint64 from, to; /* the pointer's place in each; or 0 */
    guint64 dangling; /* the slot of the neighbour that was freed, next to `from` */
    const char *user; /* the function that has used the old struct since, or NULL */
    guint n_uses;
    gboolean is_refuted; /* the block has stayed in use without the copy */
    gboolean is_new;     /* the pursuit has yet to go on with the copy */
} LsMoveOut;

typedef struct {
    LsTraced *traced;
    LsProbe *probe;
    const LsQuestion *question;
    LsExplanation *explanation;
    LsStackTree stacks;
    GHashTable *plain_calls; /* a caller's pc to its callee's, where no tail call came between */

    LsRange block;
    LsStackId stack; /* in the process's own tree */
    float birth;
    guint64 handles[LS_MOST_HANDLES]; /* inner addresses by which the program owns the block */
    GArray *borrowers;
    guint64 origin; /* the block that it began with, once it has gone on to a holder of that; else 0 */

    LsStop stop;         /* the latest */
    gboolean is_at_call; /* that thread is just before or after one, so its red zone and vectors are dead */
    LsWaiter waiter;     /* at the tripwire that ended the last move */
    LsWord words[2];     /* that are watched: a holder, and the way into the structure that it is part of */
    guint fired_word;
    guint64 spent_word; /* a thread's argument that has been read */

    LsStep destructor; /* its `stack` is 0 unless one has run */
    GArray *freed_members;
    guint first_neighbour; /* among the tripwires */
    LsNeighbours neighbours;
    LsStep holders_destructor; /* likewise, for one that has freed a neighbour */
    gboolean has_rival_destructor;
    LsMoveOut move;
    GArray *stale_words; /* guint64: the addresses of those that have the pointer, and do not own the block */

    guint64 count_address;
    guint count_width;
    gboolean follows_count_alone;
    gboolean was_released, is_reborn; /* the count has fallen to 0; and has just risen again */
    guint32 receiver;                 /* as for ls_references_match() */
    gint64 count;
    GArray *changes;   /* LsCountChange */
    GHashTable *signs; /* the pc after a change of the count, to its sign */

    guint n_stops, n_reads, n_entry_changes, n_climbs;
    gint64 start, searching, patience, due; /* microseconds */
    gboolean is_out_of_time, is_outrun;
    int error; /* of the supervisor */
} LsPursuit;

/* A pointer just past the end still finds its way back. */
static inline gboolean ls_points_into(LsRange block, guint64 value)
{
    return value - block.start <= block.end - block.start;
}

/* Whether the program may own the block by this pointer, as opposed to a cursor that moves through it. */
static inline gboolean ls_is_handle(const LsPursuit *pursuit, guint64 value)
{
    const guint64 largest_header = 64;
    guint64 offset = value - pursuit->block.start;
    gboolean is_handle =
        offset == 0 || (offset <= largest_header && offset % 8 == 0 && value < pursuit->block.end);
    for (int i = 0; i < LS_MOST_HANDLES; i++)
        is_handle |= value && value == pursuit->handles[i];
    return is_handle;
}

static inline void ls_add_handle(LsPursuit *pursuit, guint64 value)
{
    for (int i = 0; i < LS_MOST_HANDLES && !ls_is_handle(pursuit, value); i++)
        pursuit->handles[i] = pursuit->handles[i] ?: value;
}

static inline gboolean ls_may_be_other_block(const LsPursuit *pursuit, guint64 value)
{
    return value >> 16 && ls_block_table_accepts(value) && !ls_points_into(pursuit->block, value);
}

static inline void ls_revive_word(LsPursuit *pursuit, guint64 address)
{
    for (guint i = pursuit->stale_words->len; i-- > 0;) {
        if (g_array_index(pursuit->stale_words, guint64, i) == address)
            g_array_remove_index_fast(pursuit->stale_words, i);
    }
}

static inline const LsUnwoundFrame *ls_frame_at(const GArray *frames, guint depth)
{
    return &g_array_index(frames, LsUnwoundFrame, depth);
}

/* The frame with that end, or NULL. */
static inline const LsUnwoundFrame *ls_find_frame(const GArray *frames, guint64 end)
{
    for (guint i = 0; i < frames->len; i++) {
        if (ls_frame_at(frames, i)->end == end)
            return ls_frame_at(frames, i);
    }
    return NULL;
}

/* The stack of the thread that stopped last. */
static inline GArray *ls_pursuit_unwind(const LsPursuit *pursuit)
{
    return ls_probe_unwind(pursuit->probe, pursuit->stop.registers, LS_DEEPEST_UNWIND);
}
