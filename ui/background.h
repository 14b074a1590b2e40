/* The one way in which the window leaves the main thread. */
#pragma once

#include "record/session.h"

/* Calls `work(data)` in a thread, and then `done(data)` in the main thread, which is the place to free `data`
 * and to drop references to widgets. `done` may be NULL. The application does not quit in between. */
void ls_in_background(void (*work)(gpointer data), void (*done)(gpointer data), gpointer data);

/* Takes the reference, and stops all its processes. */
void ls_stop_in_background(LsSession *session);
