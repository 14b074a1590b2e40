/* Each classic mistake of programs/notes.c is one finding, with its type and its line. Needs a display. */
#include "support/cli-run.h"

typedef struct {
    const char *action;
    const char *title;  /* a pattern; the two repeats before the mark are lost too, but are no growth */
    const char *holder; /* in the opening sentence, if it is growth */
} Mistake;

static const Mistake mistakes[] = {
    {"list_recent", "Lost: 1? × GtkListStore, * in list_recent (notes.c:*)"},
    {"count_words", "Lost: 1? × Note, * in count_words (notes.c:*)"},
    {"show_outline", "Lost: 1? × Note, * in show_outline (notes.c:*)"},
    {"start_saving", "Growing: +10 Note (*), allocated in start_saving (notes.c:*)",
     "a timeout that was never removed"},
    {"follow_font", "Growing: +10 Note (*), allocated in follow_font (notes.c:*)",
     "a handler of notify::gtk-font-name on GtkSettings"},
    {"edit_preferences",
     "Growing: +10 GtkDialog (*), allocated in edit_preferences (notes.c:*), hidden but never destroyed",
     "a toplevel window that was never destroyed"},
    {"close_tab", "Lost: 1? × GtkButton, * in close_tab (notes.c:*)"},
};

/* Asks for no JSON report, in which GTK's stacks would take most of the test's time. */
static CliRun *run_notes(const char *name, const char *action, const char *mended)
{
    return cli_call(ARGS("run", "--fail-on", "growth,possible", "--",
                         g_test_get_filename(G_TEST_BUILT, "toolkits", name, NULL), action, mended));
}

/* Now and then a stale word points into one of the lost objects, which is then only possibly lost. */
#define SURE_FINDING "^(Lost|Growing): "
#define ANY_FINDING "^(Lost|Possibly lost|Growing|Grew|Grew once): "

static GPtrArray *list_titles(const CliRun *run, const char *pattern)
{
    GPtrArray *titles = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(run->err, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (g_regex_match_simple(pattern, *line, 0, 0))
            g_ptr_array_add(titles, g_strdup(*line));
    }
    return titles;
}

static gboolean matches(gconstpointer title, gconstpointer pattern)
{
    return g_pattern_match_simple(pattern, title);
}

static void test_mistake(gconstpointer data)
{
    const Mistake *mistake = data;
    g_autoptr(CliRun) run = run_notes("notes", mistake->action, NULL);
    cli_assert_status(run, 23);
    g_autoptr(GPtrArray) titles = list_titles(run, SURE_FINDING);
    g_assert_cmpuint(titles->len, >=, 1);
    g_assert_cmpuint(titles->len, <=, 5);
    if (!matches(titles->pdata[0], mistake->title))
        g_assert_cmpstr(titles->pdata[0], ==, mistake->title);
    g_autofree char *sentence = g_strndup(run->err, strcspn(run->err, "\n"));
    cli_assert_contains(sentence, mistake->holder ?: "Memory was lost");
}

static void test_explained(void)
{
    static const char *const answers[][2] = {
        {"list_recent", "gtk_list_store_new"}, {"count_words", "g_object_ref"},
        {"follow_font", "g_object_new"},       {"edit_preferences", "gtk_dialog_new_with_buttons"},
        {"close_tab", "g_object_ref"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(answers); i++) {
        g_autoptr(CliRun) run = cli_call(ARGS(
            "explain", "--", g_test_get_filename(G_TEST_BUILT, "toolkits", "notes", NULL), answers[i][0]));
        const char *first = strstr(run->err, "never released");
        g_assert_nonnull(first);
        g_autofree char *pattern =
            g_strdup_printf("^never released +%s +notes.c:[^\n]*\n?[^\n]*the reference from %s\n",
                            answers[i][0], answers[i][1]);
        if (!g_regex_match_simple(pattern, first, 0, 0))
            g_assert_cmpstr(first, ==, pattern);
    }
}

static void test_all_at_once(void)
{
    g_autoptr(CliRun) run = run_notes("notes", "all", NULL);
    g_autoptr(GPtrArray) titles = list_titles(run, SURE_FINDING);
    for (gsize i = 0; i < G_N_ELEMENTS(mistakes); i++)
        g_assert_true(g_ptr_array_find_with_equal_func(titles, mistakes[i].title, matches, NULL));
    g_assert_cmpuint(titles->len, ==, G_N_ELEMENTS(mistakes));
}

static void test_mended(gconstpointer name)
{
    g_autoptr(CliRun) run = run_notes(name, "all", "mended");
    cli_assert_status(run, 0);
    g_assert_true(g_str_has_prefix(run->err, "No leaks"));
    g_autoptr(GPtrArray) titles = list_titles(run, ANY_FINDING);
    g_assert_cmpuint(titles->len, ==, 0);
}

int main(int argc, char **argv)
{
    g_setenv("NO_AT_BRIDGE", "1", TRUE);
    g_setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:", TRUE);
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autofree char *path = g_strconcat("/notes/", mistakes[i].action, NULL);
        g_test_add_data_func(path, &mistakes[i], test_mistake);
    }
    g_test_add_func("/notes/explained", test_explained);
    g_test_add_func("/notes/all-at-once", test_all_at_once);
    g_test_add_data_func("/notes/mended", "notes", test_mended);
    /* At low addresses, GLib's hash tables keep pointers in 32 bits. */
    g_test_add_data_func("/notes/mended-at-fixed-address", "notes-fixed-address", test_mended);
    return g_test_run();
}
