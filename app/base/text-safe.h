/* Turns raw bytes, numbers and states into text for people. Every result is valid UTF-8 on one line, and
 * still needs escaping for markup. */
#pragma once

#include "analysis/measure.h"

/* Control characters, and those that reorder text, become escapes such as \x1b. NULL gives "". */
char *ls_text_safe(const char *raw);

/* Safe text of at most that many characters: the middle of a longer one gives way to "...". */
char *ls_text_shorten(const char *safe, guint most);

/* "1.2 MB" */
char *ls_format_size(guint64 bytes);

/* "91,306", grouped as the locale does it */
char *ls_format_count(guint64 count);

/* "1.2 MB in 3 blocks" */
char *ls_format_amount(LsAmount amount);

/* A size or a count, as the measure needs. */
char *ls_format_cost(LsMeasure measure, guint64 cost);

/* "12.5%" */
char *ls_format_share(guint64 part, guint64 whole);

/* "+1.2 MB" or "−3", as `format` writes the amount; "" for no change. */
char *ls_format_change(char *(*format)(guint64 amount), double change);

/* "12 µs", "3.4 ms", "1.2 s", "2:05" or "1:02:05" */
char *ls_format_duration(double seconds);

/* Arguments are quoted where a shell would need it. */
char *ls_format_command(char *const *command);

/* "parse_header", or "libfoo.so+0x1a2b" */
char *ls_format_function(const LsSymbols *symbols, const LsFrame *frame);

/* "http.c:118", or else the module's name, or else "". With `whole_path`, folders are kept. */
char *ls_format_place(const LsSymbols *symbols, const LsFrame *frame, gboolean whole_path);

/* "parse_header (http.c:118)" */
char *ls_format_frame(const LsSymbols *symbols, const LsFrame *frame);

/* A root's name, or a block's site: "3 blocks from add_entry (cache.c:40)". `site` is NULL for a root. */
char *ls_format_holder(const LsSymbols *symbols, const LsHolder *holder, const LsFrame *site);

/* "running", "exited with status 1", "killed by SIGSEGV" and so on */
char *ls_format_process_state(const LsProcessStatus *status);

/* These are translated: "Possibly lost", "at exit", "Live heap". */
const char *ls_verdict_name(LsVerdict verdict);
const char *ls_trigger_name(LsTrigger trigger);
const char *ls_resident_part_name(LsResidentPart part);
