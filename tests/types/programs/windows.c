#include "common.h"

#include <gtk/gtk.h>

OWN_FRAME static void keep_dialog(void)
{
    use(gtk_dialog_new());
}

OWN_FRAME static void lose_store(void)
{
    use(gtk_list_store_new(1, G_TYPE_STRING));
}

int main(void)
{
#if GTK_MAJOR_VERSION == 3
    gtk_init(NULL, NULL);
#else
    gtk_init();
#endif
    repeat(keep_dialog);
    repeat(lose_store);
    return 0;
}
