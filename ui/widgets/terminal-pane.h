/* The program's terminal, under a heading that folds it away. It opens by itself at the first output. */
#pragma once

#include <vte/vte.h>

G_DECLARE_FINAL_TYPE(LsTerminalPane, ls_terminal_pane, LS, TERMINAL_PANE, GtkBox)

typedef struct {
    VtePty *pty;
    int slave_fd;
} LsTerminal;

/* Of the size that `pane` has. The pane goes on showing the one before, in case the program does not start.
 */
LsTerminal *ls_terminal_open(LsTerminalPane *pane, GError **error);
void ls_terminal_free(LsTerminal *terminal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsTerminal, ls_terminal_free)

/* Takes `terminal`, and hangs up on the one before. */
void ls_terminal_pane_attach(LsTerminalPane *self, LsTerminal *terminal);

void ls_terminal_pane_toggle(LsTerminalPane *self);

/* Whether the key is the program's rather than a shortcut of the window. */
gboolean ls_terminal_pane_wants_key(LsTerminalPane *self, const GdkEventKey *event);
