/* Serves the app's orders, and reaps the supervisor's children meanwhile. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Having launched a program, it returns once that has no descendant left; else once the app is gone. */
void ls_serve_orders(pid_t app, int socket, bool has_launched);
