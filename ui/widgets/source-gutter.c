#include "widgets/source-gutter.h"

enum { MEASURED_COSTS = 200 };

struct LsGutter {
    GtkSourceGutterRendererText *numbers;
    GtkSourceGutterRendererText *amounts;
    guint first;
    guint marked;
    GArray *costs;
};

static const char arrow[] = "▶ ";

static void fit(GtkSourceGutterRendererText *renderer, const char *text)
{
    int width = 0;
    gtk_source_gutter_renderer_text_measure(renderer, text, &width, NULL);
    if (width > gtk_source_gutter_renderer_get_size(GTK_SOURCE_GUTTER_RENDERER(renderer)))
        gtk_source_gutter_renderer_set_size(GTK_SOURCE_GUTTER_RENDERER(renderer), width);
    gtk_source_gutter_renderer_queue_draw(GTK_SOURCE_GUTTER_RENDERER(renderer));
}

void ls_gutter_set_lines(LsGutter *gutter, guint first, guint last, guint marked)
{
    g_autofree char *widest = g_strdup_printf("%s%u", arrow, last);
    gutter->first = first;
    gutter->marked = marked;
    fit(gutter->numbers, widest);
}

void ls_gutter_set_costs(LsGutter *gutter, GArray *costs)
{
    GArray *old = gutter->costs;
    gutter->costs = costs ? g_array_ref(costs) : NULL;
    g_clear_pointer(&old, g_array_unref);
    gtk_source_gutter_renderer_set_visible(GTK_SOURCE_GUTTER_RENDERER(gutter->amounts),
                                           costs && costs->len > 0);
    /* Measuring is slow, and a generated file has very many costs: of the later ones, only the longest. */
    size_t longest = 0;
    for (guint i = 0; costs && i < costs->len; i++) {
        const char *text = g_array_index(costs, LsGutterCost, i).text;
        if (strlen(text) > longest || i < MEASURED_COSTS)
            fit(gutter->amounts, text);
        longest = MAX(longest, strlen(text));
    }
}

/* In the theme's colour, since that of a dark style scheme's margin can hardly be read. */
static void set_text(GtkSourceGutterRendererText *renderer, const char *text, gboolean bold, int opacity)
{
    GtkWidget *view = GTK_WIDGET(gtk_source_gutter_renderer_get_view(GTK_SOURCE_GUTTER_RENDERER(renderer)));
    GtkStyleContext *style = gtk_widget_get_style_context(gtk_widget_get_parent(view));
    GdkRGBA colour;
    gtk_style_context_get_color(style, gtk_style_context_get_state(style), &colour);
    g_autofree char *markup = g_markup_printf_escaped(
        "<span color='#%02x%02x%02x' alpha='%d%%' weight='%s'>%s</span>", (int)(colour.red * 255),
        (int)(colour.green * 255), (int)(colour.blue * 255), opacity, bold ? "bold" : "normal", text);
    gtk_source_gutter_renderer_text_set_markup(renderer, markup, -1);
}

static void query_number(GtkSourceGutterRendererText *renderer, GtkTextIter *start, GtkTextIter *end,
                         GtkSourceGutterRendererState state, LsGutter *gutter)
{
    guint line = gutter->first + gtk_text_iter_get_line(start);
    gboolean marked = line == gutter->marked;
    g_autofree char *text = g_strdup_printf("%s%u", marked ? arrow : "", line);
    set_text(renderer, text, marked, marked ? 100 : 55);
}

static void query_amount(GtkSourceGutterRendererText *renderer, GtkTextIter *start, GtkTextIter *end,
                         GtkSourceGutterRendererState state, LsGutter *gutter)
{
    const LsGutterCost *found = NULL;
    for (guint i = 0; gutter->costs && i < gutter->costs->len && !found; i++) {
        const LsGutterCost *cost = &g_array_index(gutter->costs, LsGutterCost, i);
        if (cost->line == gutter->first + gtk_text_iter_get_line(start))
            found = cost;
    }
    GdkRGBA heat = {0.21, 0.52, 0.89, found ? 0.1 + 0.45 * CLAMP(found->fraction, 0, 1) : 0};
    gtk_source_gutter_renderer_set_background(GTK_SOURCE_GUTTER_RENDERER(renderer), found ? &heat : NULL);
    set_text(renderer, found ? found->text : "", FALSE, 100);
}

static GtkSourceGutterRendererText *add_column(LsGutter *gutter, GtkSourceView *view, int position,
                                               GCallback query)
{
    GtkSourceGutterRenderer *renderer = gtk_source_gutter_renderer_text_new();
    g_object_set(renderer, "xalign", 1.0F, "xpad", 6, NULL);
    g_signal_connect(renderer, "query-data", query, gutter);
    gtk_source_gutter_insert(gtk_source_view_get_gutter(view, GTK_TEXT_WINDOW_LEFT), renderer, position);
    return GTK_SOURCE_GUTTER_RENDERER_TEXT(renderer);
}

static void free_gutter(gpointer data)
{
    LsGutter *gutter = data;
    g_clear_pointer(&gutter->costs, g_array_unref);
    g_free(gutter);
}

LsGutter *ls_gutter_new(GtkSourceView *view)
{
    LsGutter *gutter = g_new0(LsGutter, 1);
    gutter->amounts = add_column(gutter, view, 0, G_CALLBACK(query_amount));
    gutter->numbers = add_column(gutter, view, 1, G_CALLBACK(query_number));
    ls_gutter_set_costs(gutter, NULL);
    g_object_set_data_full(G_OBJECT(view), "ls-gutter", gutter, free_gutter);
    return gutter;
}
