/* Says why a frame's source cannot be shown, and offers the remedies. It needs only a few lines of height. */
#pragma once

#include "symbols/symbols.h"

#include <gtk/gtk.h>

#define LS_TYPE_SOURCE_NOTICE (ls_source_notice_get_type())
G_DECLARE_FINAL_TYPE(LsSourceNotice, ls_source_notice, LS, SOURCE_NOTICE, GtkBox)

/* `module` may be NULL. */
void ls_source_notice_show_no_lines(LsSourceNotice *self, const LsModule *module);

void ls_source_notice_show_no_stack(LsSourceNotice *self);

/* Downloads the file at once if its module's symbols came that way, and else offers to. `build_id` may be
 * NULL. The signal "downloaded" (void) tells that it is here. */
void ls_source_notice_show_no_file(LsSourceNotice *self, const char *file, const char *build_id);

/* Ends whatever it is waiting for. */
void ls_source_notice_clear(LsSourceNotice *self);
