/* One process's forks, until each child has taken its inheritance or has declined it.
 *
 * Most children only execute another program, so nothing is copied at first. The parent's heap keeps a
 * journal meanwhile, from which its state at the fork can be had later. */
#pragma once

#include "heap/fork.h"

/* With empty ranges, and copies of the parent's `roots` and mappings. */
LsFork *ls_fork_new(const LsForkEvent *event, const LsHeap *parent, const LsRangeMap *roots);
void ls_fork_free(LsFork *fork);

typedef struct LsForks LsForks;

LsForks *ls_forks_new(void);
void ls_forks_free(LsForks *forks);

/* These are for the thread that owns the heap. The first takes the fork. */
void ls_forks_begin(LsForks *forks, LsHeap *heap, LsFork *fork);
void ls_forks_end(LsForks *forks, guint64 number);

/* Whether there has been any, until they are closed. */
gboolean ls_forks_have_begun(const LsForks *forks);

/* After each batch of events: keeps the journal small. */
void ls_forks_trim(LsForks *forks);

/* The process has ended. If a child may still need the heap, this moves its contents out and leaves it empty.
 */
void ls_forks_close(LsForks *forks);

/* For the heap's owner, and for any thread once they are closed. The fork with its heap, or NULL. */
LsFork *ls_forks_take(LsForks *forks, guint64 number);

/* For any thread. */
void ls_forks_decline(LsForks *forks, guint64 number);
