#include "downloader.h"

#include "background.h"

#include <glib/gi18n.h>

enum { POLL_MILLISECONDS = 200 };

struct LsDownloader {
    LsState *state;
    void (*changed)(gpointer owner, const LsDownload *outcome); /* NULL once the owner has gone */
    gpointer owner;
    LsAnalysis *analysis;
    LsDownload download;
    guint timer;

    GMutex lock;
    char *progress;
    gboolean is_cancelled;
};

static gboolean note_progress(const LsDownloadProgress *progress, gpointer data)
{
    LsDownloader *self = data;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_free(self->progress);
    self->progress = ls_download_describe_progress(progress);
    return !self->is_cancelled;
}

static gboolean tell_progress(gpointer data)
{
    LsDownloader *self = data;
    self->changed(self->owner, NULL);
    return G_SOURCE_CONTINUE;
}

static void download(gpointer data)
{
    LsDownloader *self = data;
    ls_download_symbols(&self->download, self->analysis->snapshot, self->analysis->process);
}

static void on_downloaded(gpointer data)
{
    LsDownloader *self = data;
    g_clear_handle_id(&self->timer, g_source_remove);
    if (self->changed && self->download.n_fetched)
        ls_state_name_again(self->state);
    if (self->changed)
        self->changed(self->owner, &self->download);
    ls_download_clear(&self->download);
    ls_analysis_unref(self->analysis);
    g_mutex_clear(&self->lock);
    g_free(self->progress);
    g_free(self);
}

LsDownloader *ls_downloader_start(LsState *state, gboolean skips_tried,
                                  void (*changed)(gpointer owner, const LsDownload *outcome), gpointer owner)
{
    LsDownloader *self = g_new(LsDownloader, 1);
    *self = (LsDownloader){state,
                           changed,
                           owner,
                           ls_analysis_ref(ls_state_get_analysis(state)),
                           {note_progress, self, skips_tried},
                           g_timeout_add(POLL_MILLISECONDS, tell_progress, self)};
    g_mutex_init(&self->lock);
    ls_in_background(download, on_downloaded, self);
    return self;
}

void ls_downloader_cancel(LsDownloader *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->is_cancelled = TRUE;
}

void ls_downloader_abandon(LsDownloader *self)
{
    self->changed = NULL;
    g_clear_handle_id(&self->timer, g_source_remove);
    ls_downloader_cancel(self);
}

char *ls_downloader_describe(LsDownloader *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return g_strdup(self->is_cancelled ? _("Stopping…") : self->progress);
}
