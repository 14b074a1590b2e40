/* Chooses the frame that an allocation is named for. Immutable once made, so threads may share it. */
#pragma once

#include "symbols/symbols.h"

typedef enum {
    LS_FRAME_WRAPPER, /* only passes an allocation on, or the user asked to skip it */
    LS_FRAME_LIBRARY, /* in a system library, or inlined from a system header */
    LS_FRAME_OWN,     /* in a run without any code of the user's, that of the system's program counts */
} LsFrameRole;

typedef struct LsBlame LsBlame;

/* Each of `skip` (which may be NULL) is a function's name, or a regular expression between slashes. */
gboolean ls_blame_validate_skip(const char *const *skip, GError **error);

/* Entries of `skip` that do not validate match nothing. */
LsBlame *ls_blame_new(LsSymbols *symbols, const char *const *skip);
void ls_blame_free(LsBlame *blame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsBlame, ls_blame_free)

LsFrameRole ls_blame_role(const LsBlame *blame, const LsFrame *frame);

/* How good a site a frame is: the last is the best. */
typedef enum {
    LS_RANK_SKIPPED,    /* by the user's wish, or as a project's own wrapper */
    LS_RANK_WRAPPER,    /* a well-known one, whose helpers are no sites either */
    LS_RANK_EVENT_LOOP, /* whoever runs it is not to blame for all that it calls */
    LS_RANK_GLIB,       /* it makes objects for every other library */
    LS_RANK_LIBRARY,
    LS_RANK_PROGRAM, /* in a program that came with the system, or in one of its own libraries */
    LS_RANK_OWN,
} LsFrameRank;

LsFrameRank ls_blame_rank(const LsBlame *blame, const LsFrame *frame);

/* Finds the innermost frame of the best rank inside the innermost event loop. Set `enough`, and zero the
 * rest. */
typedef struct {
    LsFrameRank enough; /* no better rank is looked for; at least LS_RANK_GLIB */
    guint n_frames;
    guint first[LS_RANK_OWN + 1]; /* of each rank: its index + 1, or 0 */
} LsSiteSearch;

/* Takes the frames from the innermost on. Returns FALSE once the rest cannot matter. */
gboolean ls_site_search_add(LsSiteSearch *search, LsFrameRank rank);
guint ls_site_search_result(const LsSiteSearch *search);

/* `frames` holds const LsFrame pointers, innermost first, and is not empty. Returns the index of the site. */
guint ls_blame_find_site(const LsBlame *blame, const GPtrArray *frames);

/* How many frames from `first` outwards read as one, the outermost of them: those of the standard library of
 * C++ or Rust, short of the site. At least 1. */
guint ls_count_folded_frames(const LsBlame *blame, const GPtrArray *frames, guint first, guint site);

/* How much the program had to do with an allocation: the last is the most. */
typedef enum {
    LS_MAKER_TOOLKIT,  /* the site is not the program's */
    LS_MAKER_LIBRARY,  /* deep inside a call that it made */
    LS_MAKER_CALL,     /* so near that call that the block may be its result */
    LS_MAKER_TEMPLATE, /* in a library's code that was compiled into the program */
    LS_MAKER_PROGRAM,
} LsMaker;

LsMaker ls_blame_find_maker(const LsBlame *blame, const GPtrArray *frames);
