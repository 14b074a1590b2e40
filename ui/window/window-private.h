/* What the parts of the window share. Each calls only those above it:
 *   window-pages.c    which pages are shown
 *   window-status.c   whether a program runs, and the actions, title and notices that follow from that
 *   window-files.c    opening and saving, and asking before results are lost
 *   window-run.c      starting or attaching to the program, checking and stopping it
 *   window-explain.c  finding where a leak was lost
 *   window-symbols.c  downloading symbols
 *   window.c          its type and widgets */
#pragma once

#include "downloader.h"
#include "explainer.h"
#include "state.h"
#include "widgets/summary-bar.h"
#include "widgets/terminal-pane.h"
#include "window/window.h"

typedef void (*LsWindowFunc)(LsWindow *self);

struct _LsWindow {
    GtkApplicationWindow parent_instance;
    GtkWidget *run_button;
    GtkWidget *stop_button;
    GtkWidget *check_button;
    GtkStack *title;
    GtkContainer *switcher;
    GtkWidget *menu_button;
    GMenu *recent_menu;
    GtkSearchBar *search_bar;
    GtkEntry *search_entry;
    GtkStack *screens;
    GtkLabel *waiting_label;
    LsSummaryBar *summary;
    GtkWidget *explaining_bar;
    GtkLabel *explaining_label;
    GtkButton *explaining_button;
    GtkWidget *downloading_bar;
    GtkLabel *downloading_label;
    GtkStack *pages;
    LsTerminalPane *terminal;
    GtkRevealer *notice;
    GtkLabel *notice_label;

    LsState *state;   /* NULL once the window is destroyed */
    LsLaunch *launch; /* NULL unless it shows a run */
    char *capture_path;
    LsSnapshot *previous;     /* of the run that was last replaced, or NULL */
    LsExplainer *explainer;   /* the latest for this run or capture, or NULL */
    LsDownloader *downloader; /* or NULL */
    gboolean has_changed_in_download;
    gboolean has_given_up_downloads; /* so that --debuginfod starts no more for this run or capture */
    gboolean has_rerun;              /* the terminal is that of an explainer's run */
    gboolean page_chosen;            /* for this run or capture */
    gboolean comparing;
    gboolean opening;
    gboolean attaching; /* and `opening` */
    gboolean checking;
    gboolean stopping;
    gboolean run_when_finished;
    gboolean saved; /* since the run finished */
    guint notice_timer;
};

LsApplication *ls_window_get_application(LsWindow *self);

/* Brings the actions, the title and the screen into line with the fields above. */
void ls_window_update(LsWindow *self);

void ls_window_notify(LsWindow *self, const char *text);

void ls_window_add_pages(LsWindow *self);
void ls_window_update_pages(LsWindow *self);
gboolean ls_window_page_has_search(LsWindow *self);

void ls_window_add_run_actions(LsWindow *self);
gboolean ls_window_is_running(LsWindow *self);
gboolean ls_window_is_attached(LsWindow *self); /* or was, for what it shows */
gboolean ls_window_has_detached(LsWindow *self);

void ls_window_add_explain_actions(LsWindow *self);
void ls_window_add_symbol_actions(LsWindow *self);

/* Whether the program is running again, for an explanation. */
gboolean ls_window_is_rerunning(LsWindow *self);

/* Stops whatever still runs, in the background, and lets go of the session. */
void ls_window_end_session(LsWindow *self);

void ls_window_add_file_actions(LsWindow *self);

/* `self`, or a new window if `self` holds anything that would be lost. */
LsWindow *ls_window_find_free(LsWindow *self);

/* Makes the finished run, if there is one, the previous run. */
void ls_window_keep_run(LsWindow *self);

/* Calls `proceed` once the user has saved the run's results, or has agreed to lose them. */
void ls_window_confirm_loss(LsWindow *self, const char *title, const char *discard_label,
                            LsWindowFunc proceed);
