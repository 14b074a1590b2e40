#include "widgets/empty-state.h"

#include "template.h"

struct _LsEmptyState {
    GtkBox parent_instance;
    GtkWidget *icon;
    GtkLabel *title;
    GtkWidget *description;
    GtkWidget *button;
};

G_DEFINE_FINAL_TYPE(LsEmptyState, ls_empty_state, GTK_TYPE_BOX)

void ls_empty_state_set(LsEmptyState *self, const char *icon_name, const char *title, const char *description)
{
    g_object_set(self->icon, "icon-name", icon_name, "visible", icon_name != NULL, NULL);
    gtk_label_set_text(self->title, title);
    g_object_set(self->description, "label", description ? description : "", "visible", description != NULL,
                 NULL);
}

void ls_empty_state_set_action(LsEmptyState *self, const char *label, const char *action_name)
{
    g_object_set(self->button, "label", label, "action-name", action_name, "visible", action_name != NULL,
                 NULL);
}

static void ls_empty_state_class_init(LsEmptyStateClass *class)
{
    LS_TEMPLATE(class, LsEmptyState, "widgets/empty-state.ui", icon, title, description, button);
}

static void ls_empty_state_init(LsEmptyState *self)
{
    ls_template_init(self);
}
