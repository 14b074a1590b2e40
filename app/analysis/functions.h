/* Sorts a snapshot's frames into functions. Make one for each snapshot and share it among its trees: it is
 * immutable, and costs time in proportion to the frames. */
#pragma once

#include "snapshot/snapshot.h"
#include "symbols/blame.h"

#define LS_NO_FUNCTION G_MAXUINT32

/* The frames with one name, file and module. Code without a name is a function for each location. */
typedef struct {
    const char *name;       /* as ls_frame_label() gives it: raw bytes, never NULL */
    const char *file;       /* or NULL */
    const LsModule *module; /* or NULL */
    LsFrameRole role;
    LsFrameRank rank;
} LsFunction;

typedef struct {
    LsSymbols *symbols;
    LsBlame *blame;
    GArray *list;      /* LsFunction */
    guint32 *of_frame; /* for each frame of `symbols`, its index in `list` */
    gboolean has_own;  /* any of them is the user's own code */
    LsFrameRank best_rank;
    GStringChunk *labels;
} LsFunctions;

/* `skip` is as for ls_blame_new(); usually the snapshot's. */
LsFunctions *ls_functions_new(LsSymbols *symbols, const char *const *skip);
LsFunctions *ls_functions_ref(LsFunctions *functions);
void ls_functions_unref(LsFunctions *functions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsFunctions, ls_functions_unref)

static inline const LsFunction *ls_functions_get(const LsFunctions *functions, guint32 function)
{
    return &g_array_index(functions->list, LsFunction, function);
}

/* The index of a frame of the same symbols, and of its function. */
static inline guint32 ls_functions_frame_index(const LsFunctions *functions, const LsFrame *frame)
{
    return (guint32)(frame - ls_symbols_frame(functions->symbols, 0));
}

static inline guint32 ls_functions_of(const LsFunctions *functions, const LsFrame *frame)
{
    return functions->of_frame[ls_functions_frame_index(functions, frame)];
}

/* Which inner frames of a stack give their cost to their caller. */
typedef enum {
    LS_TRIM_WRAPPERS,
    LS_TRIM_TO_SITE, /* system libraries too, as ls_blame_find_site() has it */
    LS_TRIM_NOTHING, /* for samples: time in malloc is malloc's */
} LsTrim;

/* The innermost frame that trimming leaves. `stack` is no root; it becomes the node that holds that frame. */
const LsFrame *ls_functions_trim(const LsFunctions *functions, const GArray *stacks, LsTrim trim,
                                 LsStackId *stack);

/* The frame that a stack, which is no root, is named for. */
const LsFrame *ls_functions_site(const LsFunctions *functions, const GArray *stacks, LsStackId stack);

typedef enum {
    LS_FILTER_ANYWHERE,
    LS_FILTER_FUNCTION,
    LS_FILTER_FILE,
    LS_FILTER_MODULE,
} LsFilterField;

/* For each function, whether that field contains `filter`, in any case. */
guint8 *ls_functions_match(const LsFunctions *functions, const char *filter, LsFilterField field);

/* Whether one of the const LsFrame pointers in `frames` belongs to a function in `matches`. */
gboolean ls_functions_match_any(const LsFunctions *functions, const guint8 *matches, const GPtrArray *frames);
