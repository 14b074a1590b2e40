/* What a window's pages share. It belongs to the main thread.
 *
 * Signals:
 *   "reset" (void)           another run, capture or process follows: stack numbers and selections no longer
 * hold "changed" (void)         there is a new analysis; about once a second while a program runs
 *   "search-changed" (void)
 *   "failed" (const char *title, const char *message)      for the window to show */
#pragma once

#include "analysis.h"
#include "record/session.h"
#include "symbols/renamer.h"

#include <gtk/gtk.h>

#define LS_TYPE_STATE (ls_state_get_type())
G_DECLARE_FINAL_TYPE(LsState, ls_state, LS, STATE, GObject)

LsState *ls_state_new(void);

/* NULL until the first snapshot is in. */
LsAnalysis *ls_state_get_analysis(LsState *state);

/* NULL for a capture. It stays after its run has finished. */
LsSession *ls_state_get_session(LsState *state);

/* The LsProcessStatus of every process as of now, and the command of one of them. */
GArray *ls_state_get_statuses(LsState *state);
char **ls_state_get_command(LsState *state, guint32 process_id);

/* Whether the analysis's process is still being recorded. */
gboolean ls_state_is_live(LsState *state);

/* As typed, and never NULL. */
const char *ls_state_get_search(LsState *state);
void ls_state_set_search(LsState *state, const char *text);

/* Follows a session with snapshots until it has finished. */
void ls_state_show_session(LsState *state, LsSession *session);
void ls_state_show_capture(LsState *state, LsSnapshot *snapshot);

/* Lets go of the session or capture. */
void ls_state_clear(LsState *state);

/* Until this is called, it shows the process from ls_pick_main_process(). */
void ls_state_choose_process(LsState *state, guint32 process_id);

/* Functions not to blame, besides the snapshot's own. */
void ls_state_set_skip(LsState *state, const char *const *skip);

/* From now on, snapshots are named from the debug files that have been downloaded. */
void ls_state_name_again(LsState *state);

/* For ls_snapshot_rename(); NULL until then. */
LsRenamer *ls_state_ref_renamer(LsState *state);

/* From now on, snapshots have what further runs told `inquiry`, which was made from one of them. */
void ls_state_add_inquiry(LsState *state, LsInquiry *inquiry);

/* Those inquiries so far, for ls_add_answers(). The array does not change. */
GPtrArray *ls_state_ref_inquiries(LsState *state);

/* Takes `snapshot`, and returns it with their explanations. Any thread may call it. */
LsSnapshot *ls_add_answers(LsSnapshot *snapshot, const GPtrArray *inquiries);

/* Asks for a new analysis now. Checks and the end of a process do so by themselves. */
void ls_state_refresh(LsState *state);

void ls_state_fail(LsState *state, const char *title, const GError *error);

/* Calls `refresh(page)` when the analysis or the search has changed, but only while there is an analysis and
 * `page` is on screen: a hidden page catches up when it is shown. Ends with the page. */
void ls_state_watch(LsState *state, GtkWidget *page, void (*refresh)(gpointer page));
