/* A set of leaks to be explained, and what has been learned of them so far. It lasts through as many runs of
 * the program as that takes. Any thread may call any function. */
#pragma once

#include "explain/pursuit.h"
#include "snapshot/snapshot.h"

typedef struct LsInquiry LsInquiry;

enum { LS_MOST_QUESTIONS = LS_MOST_WANTED };

LsInquiry *ls_inquiry_new(LsSnapshot *snapshot);
LsInquiry *ls_inquiry_ref(LsInquiry *inquiry);
void ls_inquiry_unref(LsInquiry *inquiry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsInquiry, ls_inquiry_unref)

/* Before any run. `stack` is that of a leak or of a growth of that process in the snapshot. */
void ls_inquiry_ask(LsInquiry *inquiry, guint32 process_id, LsStackId stack);

/* A new one that asks about each LsSubject. */
LsInquiry *ls_inquiry_new_about(LsSnapshot *snapshot, const GArray *subjects);

/* Whether another run of the program may tell more. Start it as any session, with the options' `inquiry` set,
 * and call ls_inquiry_end_run() once it has finished. */
gboolean ls_inquiry_needs_run(LsInquiry *inquiry);
void ls_inquiry_end_run(LsInquiry *inquiry);

typedef enum { LS_INQUIRY_WAITING, LS_INQUIRY_FOLLOWING, LS_INQUIRY_SETTLED } LsInquiryState;

LsInquiryState ls_inquiry_get_state(LsInquiry *inquiry);

/* `snapshot` is the first one, or a later one of its session. Returns it with an explanation for each
 * question.
 */
LsSnapshot *ls_inquiry_answer(LsInquiry *inquiry, const LsSnapshot *snapshot);

/* The rest is for the recording. A question is known by its position among the wanted stacks. */

/* Tells a process's helper which blocks to offer. In a run that `is_repeatable`, it offers only a few at
 * random, since the next run can go straight to one that this run has lost. */
void ls_inquiry_arm(LsInquiry *inquiry, gboolean is_repeatable, LsFollowing *following);

/* NULL if no more of its blocks are to be followed in this run. Otherwise ls_inquiry_report() must follow. */
const LsQuestion *ls_inquiry_begin_pursuit(LsInquiry *inquiry, guint64 position);

/* `explanation` may be NULL if the result is LS_PURSUIT_FREED. It and `symbols` are kept by reference. */
void ls_inquiry_report(LsInquiry *inquiry, guint position, LsPursuitResult result, LsExplanation *explanation,
                       LsSymbols *symbols);

/* The allocation with that number was lost when its process ended. */
void ls_inquiry_note_loss(LsInquiry *inquiry, guint position, guint64 number);
