#include "pages/leaks/block-list.h"

#include "base/text-safe.h"
#include "template.h"
#include "worker.h"

#include <glib/gi18n.h>

enum { COLUMN_ADDRESS, COLUMN_ADDRESS_TEXT, COLUMN_SIZE_TEXT };
enum { SHOWN_BYTES = 128, BYTES_PER_LINE = 8 };

struct _LsBlockList {
    GtkBox parent_instance;
    GtkTreeView *view;
    GtkListStore *store;
    GtkLabel *contents;
    GtkWidget *holders_button;

    LsState *state;
    LsWorker *reader;
    gboolean filling;
};

G_DEFINE_FINAL_TYPE(LsBlockList, ls_block_list, GTK_TYPE_BOX)

static guint holders_wanted;

typedef struct {
    LsSession *session;
    guint64 address;
} Block;

static void free_block(gpointer data)
{
    Block *block = data;
    g_object_unref(block->session);
    g_free(block);
}

static char *dump(const guint8 *bytes, gsize length)
{
    GString *text = g_string_new(NULL);
    for (gsize start = 0; start < length; start += BYTES_PER_LINE) {
        char letters[BYTES_PER_LINE + 1] = "";
        for (gsize i = 0; i < BYTES_PER_LINE && start + i < length; i++) {
            g_string_append_printf(text, "%02x ", bytes[start + i]);
            letters[i] = g_ascii_isprint(bytes[start + i]) ? (char)bytes[start + i] : '.';
        }
        int missing = BYTES_PER_LINE - (int)strlen(letters);
        g_string_append_printf(text, "%*s %s%s", 3 * missing, "", letters,
                               start + BYTES_PER_LINE < length ? "\n" : "");
    }
    return g_string_free(text, FALSE);
}

/* Gives markup. */
static gpointer read_block(LsAnalysis *analysis, gpointer input)
{
    const Block *block = input;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = ls_session_read_block(block->session, analysis->process->status.id,
                                                    block->address, SHOWN_BYTES, &error);
    g_autofree char *text =
        bytes ? dump(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : ls_text_safe(error->message);
    return g_markup_printf_escaped(bytes ? "<tt><small>%s</small></tt>" : "%s", text);
}

static void show_contents(gpointer owner, LsAnalysis *analysis, gpointer result)
{
    g_autofree char *markup = result;
    gtk_label_set_markup(LS_BLOCK_LIST(owner)->contents, markup);
}

static guint64 selected_address(LsBlockList *self)
{
    GtkTreeIter row;
    guint64 address = 0;
    if (gtk_tree_selection_get_selected(gtk_tree_view_get_selection(self->view), NULL, &row))
        gtk_tree_model_get(GTK_TREE_MODEL(self->store), &row, COLUMN_ADDRESS, &address, -1);
    return address;
}

static void show_selection(LsBlockList *self)
{
    if (!self->reader || self->filling || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    guint64 address = selected_address(self);
    LsSession *session = ls_state_get_session(self->state);
    gtk_widget_set_visible(self->holders_button, address && session);
    ls_worker_cancel(self->reader);
    if (address && ls_state_is_live(self->state))
        ls_worker_request(self->reader, g_memdup2(&(Block){g_object_ref(session), address}, sizeof(Block)));
    else
        gtk_label_set_text(self->contents,
                           address ? _("A block’s contents can be read only while the program runs.") : "");
}

static void ask_for_holders(LsBlockList *self)
{
    if (gtk_widget_get_visible(self->holders_button))
        g_signal_emit(self, holders_wanted, 0, selected_address(self));
}

void ls_block_list_clear(LsBlockList *self)
{
    self->filling = TRUE;
    gtk_list_store_clear(self->store);
    self->filling = FALSE;
}

void ls_block_list_show(LsBlockList *self, const LsLeak *leak)
{
    guint64 selected = selected_address(self);
    int position = 0;
    ls_block_list_clear(self);
    for (guint i = 0; i < leak->blocks->len; i++) {
        const LsListedBlock *block = &g_array_index(leak->blocks, LsListedBlock, i);
        g_autofree char *address = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", block->address);
        g_autofree char *size = ls_format_size(block->size);
        gtk_list_store_insert_with_values(self->store, NULL, -1, COLUMN_ADDRESS, block->address,
                                          COLUMN_ADDRESS_TEXT, address, COLUMN_SIZE_TEXT, size, -1);
        position = block->address == selected ? (int)i : position;
    }
    if (leak->amount.blocks > leak->blocks->len) {
        guint64 rest = leak->amount.blocks - leak->blocks->len;
        g_autofree char *count = ls_format_count(rest);
        g_autofree char *text = g_strdup_printf(ngettext("%s more", "%s more", rest), count);
        gtk_list_store_insert_with_values(self->store, NULL, -1, COLUMN_ADDRESS_TEXT, text, -1);
    }
    g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices(position, -1);
    gtk_tree_view_set_cursor(self->view, path, NULL, FALSE);
}

void ls_block_list_set_state(LsBlockList *self, LsState *state)
{
    static const LsJob job = {read_block, show_contents, free_block, g_free};
    self->state = state;
    self->reader = ls_worker_new(state, &job, self);
}

static void destroy(GtkWidget *widget)
{
    g_clear_pointer(&LS_BLOCK_LIST(widget)->reader, ls_worker_free);
    GTK_WIDGET_CLASS(ls_block_list_parent_class)->destroy(widget);
}

static void ls_block_list_class_init(LsBlockListClass *class)
{
    GTK_WIDGET_CLASS(class)->destroy = destroy;
    holders_wanted = g_signal_new("holders-wanted", LS_TYPE_BLOCK_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 1, G_TYPE_UINT64);
    LS_TEMPLATE(class, LsBlockList, "pages/leaks/block-list.ui", view, store, contents, holders_button);
    LS_TEMPLATE_CALLBACKS(class, show_selection, ask_for_holders);
}

static void ls_block_list_init(LsBlockList *self)
{
    ls_template_init(self);
}
