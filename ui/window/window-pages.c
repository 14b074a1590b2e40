#include "window/window-private.h"

#include "pages/pages.h"

#include <glib/gi18n.h>

typedef enum {
    LS_PAGE_MEMORY = 1 << 0,     /* shown for the memory and access profiles */
    LS_PAGE_SAMPLED = 1 << 1,    /* shown for the time and cycles profiles */
    LS_PAGE_CHECKS = 1 << 2,     /* hidden when the run makes no leak checks */
    LS_PAGE_ON_REQUEST = 1 << 3, /* hidden until the user asks for it */
    LS_PAGE_SEARCH = 1 << 4,     /* heeds the state's search text */
    LS_PAGE_RECORDED = 1 << 5,   /* hidden for a process of which nothing was recorded */
} LsPageTraits;

typedef struct {
    const char *name;
    const char *title; /* untranslated */
    GtkWidget *(*create)(LsState *state);
    LsPageTraits flags;
} LsWindowPage;

/* In the order of the switcher, and ended by an entry with no name. */
static const LsWindowPage pages[] = {
    {"leaks", N_("Leaks"), ls_leaks_page_new, LS_PAGE_MEMORY | LS_PAGE_CHECKS | LS_PAGE_SEARCH},
    {"heap", N_("Heap"), ls_heap_page_new, LS_PAGE_MEMORY | LS_PAGE_SAMPLED | LS_PAGE_SEARCH},
    {"timeline", N_("Timeline"), ls_timeline_page_new, LS_PAGE_MEMORY | LS_PAGE_RECORDED | LS_PAGE_SEARCH},
    {"map", N_("Map"), ls_map_page_new, LS_PAGE_MEMORY | LS_PAGE_RECORDED},
    {"growth", N_("Growth"), ls_growth_page_new,
     LS_PAGE_MEMORY | LS_PAGE_RECORDED | LS_PAGE_CHECKS | LS_PAGE_SEARCH},
    {"compare", N_("Compare"), ls_compare_page_new, LS_PAGE_MEMORY | LS_PAGE_ON_REQUEST | LS_PAGE_SEARCH},
    {NULL},
};

static gboolean suits(LsWindow *self, const LsWindowPage *page, const LsAnalysis *analysis)
{
    const LsSnapshot *snapshot = analysis->snapshot;
    if (page->flags & LS_PAGE_RECORDED && analysis->process->problem && !analysis->process->buckets->len)
        return FALSE;
    LsPageTraits profile = ls_profile_is_sampled(snapshot->profile) ? LS_PAGE_SAMPLED : LS_PAGE_MEMORY;
    return (page->flags & profile) && (snapshot->leak_check || !(page->flags & LS_PAGE_CHECKS)) &&
           (self->comparing || !(page->flags & LS_PAGE_ON_REQUEST));
}

static const char *title_of(const LsWindowPage *page, LsProfile profile)
{
    if (!g_str_equal(page->name, "heap") || !ls_profile_is_sampled(profile))
        return _(page->title);
    return profile == LS_PROFILE_CYCLES ? _("CPU Time") : _("Wall-Clock Time");
}

static const char *page_with_answer(const LsAnalysis *analysis)
{
    if (analysis->snapshot->profile != LS_PROFILE_MEMORY || !analysis->snapshot->leak_check)
        return "heap";
    return analysis->diagnosis->kind == LS_DIAGNOSIS_GROWING ? "growth" : "leaks";
}

static void let_shrink(GtkWidget *button, gpointer unused)
{
    gtk_label_set_ellipsize(GTK_LABEL(gtk_bin_get_child(GTK_BIN(button))), PANGO_ELLIPSIZE_END);
}

/* Long titles are shortened, so that the window fits a small screen in any language. */
static void set_title(LsWindow *self, GtkWidget *page, const char *title)
{
    g_autofree char *old = NULL;
    gtk_container_child_get(GTK_CONTAINER(self->pages), page, "title", &old, NULL);
    if (!g_str_equal(old, title))
        gtk_container_child_set(GTK_CONTAINER(self->pages), page, "title", title, NULL);
    gtk_container_foreach(self->switcher, let_shrink, NULL);
}

void ls_window_update_pages(LsWindow *self)
{
    const LsAnalysis *analysis = ls_state_get_analysis(self->state);
    if (!analysis)
        return;
    for (const LsWindowPage *page = pages; page->name; page++) {
        GtkWidget *widget = gtk_stack_get_child_by_name(self->pages, page->name);
        gtk_widget_set_visible(widget, suits(self, page, analysis));
        set_title(self, widget, title_of(page, analysis->snapshot->profile));
    }
    GtkWidget *answer = gtk_stack_get_child_by_name(self->pages, page_with_answer(analysis));
    if (answer && !self->page_chosen) {
        self->page_chosen = TRUE;
        gtk_stack_set_visible_child(self->pages, answer);
    }
}

gboolean ls_window_page_has_search(LsWindow *self)
{
    const LsWindowPage *page = pages;
    while (page->name && g_strcmp0(page->name, gtk_stack_get_visible_child_name(self->pages)) != 0)
        page++;
    return (page->flags & LS_PAGE_SEARCH) != 0;
}

static void show_page(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    LsWindow *self = data;
    int position = g_variant_get_int32(parameter);
    for (const LsWindowPage *page = pages; page->name; page++) {
        GtkWidget *widget = gtk_stack_get_child_by_name(self->pages, page->name);
        if (gtk_widget_get_visible(widget) && position-- == 0) {
            gtk_stack_set_visible_child(self->pages, widget);
            gtk_widget_child_focus(widget, GTK_DIR_TAB_FORWARD);
        }
    }
}

static void show_growth(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    gtk_stack_set_visible_child_name(((LsWindow *)self)->pages, "growth");
}

static void compare(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    LsWindow *self = data;
    self->comparing = TRUE;
    ls_window_update_pages(self);
    gtk_stack_set_visible_child_name(self->pages, "compare");
}

void ls_window_add_pages(LsWindow *self)
{
    static const GActionEntry actions[] = {
        {"page", show_page, "i"}, {"growth", show_growth}, {"compare", compare}};
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
    for (const LsWindowPage *page = pages; page->name; page++) {
        GtkWidget *widget = page->create(self->state);
        gtk_widget_show(widget);
        gtk_stack_add_titled(self->pages, widget, page->name, _(page->title));
    }
}
