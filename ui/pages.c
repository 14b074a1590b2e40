#include "pages.h"

#include <glib/gi18n.h>

const LsPage ls_pages[] = {
    {NULL},
};
