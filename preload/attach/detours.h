/* The helper's side of the detours; see interface.h. */
#pragma once

#include "attach/interface.h"

/* Fills the table, once. */
void ls_detours_list(void);

/* Once the app has built the island: has the hooks call the real functions past their detours. */
void ls_detours_connect(void);

/* Points the gates to the hooks, or straight back to the functions. Both are safe in a signal handler. */
void ls_detours_open(void);
void ls_detours_close(void);
