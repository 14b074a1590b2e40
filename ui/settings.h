/* The user's preferences. The schema in data/ describes the keys. */
#pragma once

#include <gio/gio.h>

/* Lives as long as the process. */
GSettings *ls_settings(void);

/* For keys that hold a list of strings, in which each comes once. */
void ls_settings_add(const char *key, const char *value);
void ls_settings_remove(const char *key, const char *value);
