/* Asks the running session for a check on a page's behalf, off the main thread. A failure goes to the window.
 */
#pragma once

#include "worker.h"

typedef struct LsInquiry LsInquiry;

/* `chain` is NULL unless a block was asked about; take its steps with g_array_ref(). */
typedef void (*LsAnswerFunc)(gpointer owner, gboolean succeeded, const LsChain *chain);

LsInquiry *ls_inquiry_new(LsState *state, LsAnswerFunc answer, gpointer owner);
void ls_inquiry_free(LsInquiry *inquiry);

gboolean ls_inquiry_is_busy(const LsInquiry *inquiry);

/* Checks, and measures growth from now on. */
void ls_inquiry_mark(LsInquiry *inquiry);

/* Checks, and looks for the holders of all sites. */
void ls_inquiry_find_holders(LsInquiry *inquiry);

/* Checks, if the process still runs, and finds the holders of the block at `address`. */
void ls_inquiry_find_block(LsInquiry *inquiry, guint64 address);
