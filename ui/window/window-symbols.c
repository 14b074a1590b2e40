#include "window/window-private.h"

#include "dialogs/message.h"

#include <glib/gi18n.h>

static void tell_outcome(LsWindow *self, const LsDownload *outcome)
{
    g_autofree char *not_found = ls_download_describe_not_found(outcome);
    self->saved &= !outcome->n_fetched;
    self->has_given_up_downloads |= outcome->error != NULL;
    if (g_error_matches(outcome->error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    if (outcome->error)
        ls_show_error(GTK_WIDGET(self), _("Could not download symbols"), outcome->error->message);
    else if (not_found)
        ls_window_notify(self, not_found);
}

static void download_if_wanted(LsWindow *self);

static void on_changed(gpointer data, const LsDownload *outcome)
{
    LsWindow *self = data;
    if (outcome) {
        self->downloader = NULL;
        tell_outcome(self, outcome);
        if (self->has_changed_in_download)
            download_if_wanted(self);
    }
    ls_window_update(self);
}

static void download_symbols(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    LsWindow *self = data;
    self->has_changed_in_download = FALSE;
    self->downloader = ls_downloader_start(self->state, FALSE, on_changed, self);
    ls_window_update(self);
}

static void stop_downloading(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    LsWindow *self = data;
    ls_downloader_cancel(self->downloader);
    ls_window_update(self);
}

/* Any snapshot may have a module that the last one did not. */
static void download_if_wanted(LsWindow *self)
{
    self->has_changed_in_download = self->downloader != NULL;
    if (!self->downloader && !self->has_given_up_downloads &&
        ls_application_downloads_symbols(ls_window_get_application(self)))
        self->downloader = ls_downloader_start(self->state, TRUE, on_changed, self);
}

void ls_window_add_symbol_actions(LsWindow *self)
{
    static const GActionEntry actions[] = {{"download-symbols", download_symbols},
                                           {"stop-downloading", stop_downloading}};
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
    g_signal_connect_swapped(self->state, "changed", G_CALLBACK(download_if_wanted), self);
}
