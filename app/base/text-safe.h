/* Turns raw bytes and numbers into text for people. Every result is valid UTF-8 on one line, and
 * still needs escaping for markup. */
#pragma once

#include <glib.h>

/* Control characters, and those that reorder text, become escapes such as \x1b. NULL gives "". */
char *ls_text_safe(const char *raw);

/* Safe text of at most that many characters: the middle of a longer one gives way to "...". */
char *ls_text_shorten(const char *safe, guint most);

/* "1.2 MB" */
char *ls_format_size(guint64 bytes);

/* "91,306", grouped as the locale does it, if it does */
char *ls_format_count(guint64 count);

/* "12.5%" */
char *ls_format_share(guint64 part, guint64 whole);

/* "+1.2 MB" or "−3", as `format` writes the amount; "" for no change. */
char *ls_format_change(char *(*format)(guint64 amount), double change);

/* "12 µs", "3.4 ms", "1.2 s", "2:05" or "1:02:05" */
char *ls_format_duration(double seconds);

/* Arguments are quoted where a shell would need it. */
char *ls_format_command(char *const *command);

/* Whether raw text, which may be NULL, contains `part` in any case. All text contains an empty one. */
gboolean ls_text_contains(const char *raw, const char *part);
