/* Writes JSON as it goes. JSON-GLib would first build the whole document, which for millions of stacks does
 * not fit in memory. Each `key` is a plain word, or NULL for an element of an array. */
#pragma once

#include "symbols/symbols.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    gboolean needs_comma;
} LsJson;

/* `bracket` is one of {[ to open, and one of }] to close. */
void ls_json_open(LsJson *json, const char *key, char bracket);
void ls_json_close(LsJson *json, char bracket);

void ls_json_count(LsJson *json, const char *key, guint64 value);
void ls_json_count_or_null(LsJson *json, const char *key, gboolean is_known, guint64 value);
void ls_json_integer(LsJson *json, const char *key, gint64 value);
void ls_json_real(LsJson *json, const char *key, double value);
void ls_json_boolean(LsJson *json, const char *key, gboolean value);

/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. */
void ls_json_string(LsJson *json, const char *key, const char *raw);

/* `text` is JSON already. */
void ls_json_literal(LsJson *json, const char *key, const char *text);

/* What ls_json_string() would write as the value. */
char *ls_json_quote(const char *raw);

/* A frame as an object. */
char *ls_json_describe_frame(const LsSymbols *symbols, const LsFrame *frame);
