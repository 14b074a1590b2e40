/* The process's link to the app. */
#pragma once

#include "transport/pool.h"

typedef enum { LS_UNATTACHED, LS_RECORDING, LS_INERT } LsConnectionState;

enum { LS_MOST_FILE_PARTS = 64 };

/* The kernel zeroes this page in a child, so even one made by a bare clone never writes to its parent's
 * rings. */
typedef struct {
    alignas(LS_LARGEST_PAGE) _Atomic uint32_t
        generation; /* a thread with another one must take the slow path */
    _Atomic LsConnectionState state;
    uint32_t number; /* differs from that of each ancestor */
    int pid;
    LsHeader *header;
    LsSettings settings;

    _Atomic uint32_t ending_thread; /* a futex: the one that is about to end the process, or 0 */
    _Atomic bool end_is_checked;

    alignas(64) _Atomic int n_releasing; /* threads that are freeing a held block */

    LsLock slots_lock;
    _Atomic uint32_t n_slots; /* trails the header's, which the program may overwrite */
    LsSlot *next_slot;        /* follows a page of the memory file that is mapped already */
    uint32_t n_spare_slots;   /* mapped from there on */
    struct LsThread *next_to_reuse;
    LsPool pool;

    /* A helper that was attached serves one recording after another. */
    uint32_t first_number;
    _Atomic bool is_leaving;
    _Atomic uint32_t n_file_parts;
    LsRange file_parts[LS_MOST_FILE_PARTS]; /* where the memory file is mapped */
} LsConnection;

extern LsConnection ls_connection;

/* Of the fork that the thread is making, or 0. The child finds it here when it attaches. */
extern LS_THREAD_LOCAL uint32_t ls_fork_number;

/* Leaves the state at LS_UNATTACHED only if it is too early in start-up to know. `meanwhile` is as for
 * ls_greet_for_header(). */
void ls_connection_attach(LsLayout (*describe_layout)(void), void (*meanwhile)(void));

/* For a helper that was attached, while no thread is in it: the next ls_connection_attach() maps this memory
 * file, and greets nobody. `on_end` is called once that recording is over. */
void ls_connection_offer(int file, void (*on_end)(void));

/* False in a child of vfork, which shares our memory but is not the recorded process. */
bool ls_connection_is_ours(void);

/* Whether it is recording, and the app has not detached meanwhile. */
bool ls_connection_is_wanted(void);

/* Sends every thread through the slow path once, where it forgets its stacks. */
void ls_connection_next_generation(void);

void ls_connection_give_up(LsTrouble trouble);

/* Takes the next slot of the memory file. The caller holds `slots_lock`. */
LsSlot *ls_connection_take_slot(void);

void ls_connection_ring_doorbell(LsHeader *header);

/* Waits for the app to move a futex off `value`. Returns false if the recording is over. */
bool ls_connection_wait(LsHeader *header, _Atomic uint32_t *word, uint32_t value);

/* Asks the app whether a program that is about to be executed can take the helper. If that
 * program could not reach the app, this tells the app so instead. */
bool ls_connection_should_preload(LsGreetingKind kind, const char *file, const char *search_path);
