/* The ring decoder: reads one process's events from the memory that it shares with us, in the order of their
 * stamps, and folds them into its heap. One thread at a time may use it, except where a function says
 * otherwise. */
#pragma once

#include "heap/access-table.h"
#include "heap/forks.h"
#include "record/code-map.h"

#define LS_NO_BUCKET G_MAXUINT32

/* A thread of the program is waiting for ls_stream_answer(). */
typedef struct {
    LsRequestKind kind;
    LsRequestEvent state;
    guint64 thread_pointer;
    LsStackId stack; /* of LS_REQUEST_NAME_STACK */
    LsSlot *slot;
} LsRequest;

/* A block from one of the stacks that an inquiry wants. */
typedef struct {
    guint64 number;
    guint32 wanted;
    LsStackId stack;
} LsNumberedBlock;

/* What the events say besides the heap. */
typedef struct {
    LsTarget target;
    LsCodeMap *code;
    int file;        /* the memory file, for the helper */
    GArray *threads; /* LsThread */
    guint32 threads_total;
    GQueue requests; /* LsRequest, for the reader to take and free */
    LsRequest
        exit_request;     /* how the process said that it would end; of kind LS_REQUEST_CHECK if it has not */
    gboolean is_garbled;  /* nothing more is read */
    gboolean is_detached; /* the process sends nothing more */

    LsForks *forks; /* where its forks are kept, or NULL */
    LsFork *origin; /* the fork that made it, once it has inherited; or NULL */

    GHashTable *numbers; /* an address to the last LsNumberedBlock there; NULL until there is one */

    guint64 samples;
    guint64 delays[LS_MAX_THREAD_LABELS]; /* samples of waiting for a processor, which a thread's next one
                                             takes */
    LsAccessTable *accesses;              /* NULL until an access profile's first block */
} LsStreamFacts;

typedef struct LsStream LsStream;

LsStream *ls_stream_new(int pid, gboolean forked, const char *executable, const LsSettings *settings,
                        LsSymbolizer *symbolizer, GError **error);
/* The same in an empty memory file that the process has made. Takes `file`. */
LsStream *ls_stream_new_in(int file, int pid, gboolean forked, const char *executable,
                           const LsSettings *settings, LsSymbolizer *symbolizer, GError **error);
void ls_stream_free(LsStream *stream);

/* Before the helper has the memory file. `linked` may be NULL. */
void ls_stream_set_linked_allocator(LsStream *stream, const LsLinkedAllocator *linked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsStream, ls_stream_free)

LsStreamFacts *ls_stream_get_facts(LsStream *stream);

/* Reads all that was published before the call. Returns FALSE if there was nothing. */
gboolean ls_stream_drain(LsStream *stream);

/* What can be told of a process before any of its events is read. */
typedef struct {
    gboolean has_events;
    gboolean needs_reader; /* it waits for an answer or for room, or soon will */
    gboolean will_exec, will_exit;
    guint32 fork_number;
} LsStreamPreview;

LsStreamPreview ls_stream_preview(LsStream *stream);

/* Before any event is read. Takes the fork, and starts from its heap. */
void ls_stream_inherit(LsStream *stream, LsFork *origin);

/* A copy of what a scan needs to know besides the blocks. */
LsHints *ls_stream_make_hints(const LsStream *stream);

/* The thread pointers (guint64) of the threads whose realloc has begun and not ended. */
GArray *ls_stream_list_resizes(const LsStream *stream);

/* Of the thread that has that slot; or 0. */
guint64 ls_stream_find_last_allocation(const LsStream *stream, const LsSlot *slot);

/* For samples that are taken from outside. `return_addresses` run innermost first, and are at least one. */
guint32 ls_stream_find_bucket(LsStream *stream, guint16 thread, const GArray *return_addresses,
                              gboolean is_cut);
void ls_stream_add_samples(LsStream *stream, guint32 bucket, guint64 count);

/* The position among the stream's threads, to which it is added if it is new. */
guint16 ls_stream_label_thread(LsStream *stream, const LsThreadEvent *event);

/* The address of the process's access counters, or 0. */
guint64 ls_stream_get_counters(const LsStream *stream);

/* While they are held, no thread begins a realloc. */
void ls_stream_hold_resizes(LsStream *stream, gboolean hold);

void ls_stream_detach(LsStream *stream);

/* Any thread may call these. A sleep ends as soon as the doorbell has another value. */
LsHeader *ls_stream_get_header(const LsStream *stream);
void ls_stream_sleep(LsStream *stream, guint32 doorbell, double seconds);
void ls_stream_wake(LsStream *stream);
void ls_stream_beat(LsStream *stream);
void ls_stream_answer(const LsRequest *request, guint32 answer);
void ls_stream_answer_with_text(const LsRequest *request, const char *text);
void ls_stream_answer_with_plan(const LsStream *stream, const LsRequest *request);
