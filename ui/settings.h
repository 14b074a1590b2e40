/* The user's preferences. The schema in data/ describes the keys. */
#pragma once

#include <gio/gio.h>

/* Lives as long as the process. */
GSettings *ls_settings(void);
