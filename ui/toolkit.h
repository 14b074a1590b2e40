/* Works around bugs in GTK and GLib. */
#pragma once

/* Call once, before any widget is made. */
void ls_toolkit_prepare(void);
