#include "report/json-stream.h"

#include <math.h>

static void begin_value(LsJson *json, const char *key)
{
    if (json->needs_comma)
        fputc_unlocked(',', json->out);
    json->needs_comma = TRUE;
    if (key)
        fprintf(json->out, "\"%s\":", key);
}

void ls_json_open(LsJson *json, const char *key, char bracket)
{
    /* A line for each entry of a list keeps the file fit for grep and diff. */
    gboolean is_entry = !key && json->needs_comma;
    begin_value(json, key);
    if (is_entry)
        fputc_unlocked('\n', json->out);
    fputc_unlocked(bracket, json->out);
    json->needs_comma = FALSE;
}

void ls_json_close(LsJson *json, char bracket)
{
    fputc_unlocked(bracket, json->out);
    json->needs_comma = TRUE;
}

void ls_json_literal(LsJson *json, const char *key, const char *text)
{
    begin_value(json, key);
    fputs_unlocked(text, json->out);
}

void ls_json_count(LsJson *json, const char *key, guint64 value)
{
    begin_value(json, key);
    fprintf(json->out, "%" G_GUINT64_FORMAT, value);
}

void ls_json_count_or_null(LsJson *json, const char *key, gboolean is_known, guint64 value)
{
    if (is_known)
        ls_json_count(json, key, value);
    else
        ls_json_literal(json, key, "null");
}

void ls_json_integer(LsJson *json, const char *key, gint64 value)
{
    begin_value(json, key);
    fprintf(json->out, "%" G_GINT64_FORMAT, value);
}

void ls_json_real(LsJson *json, const char *key, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    ls_json_literal(json, key, isfinite(value) ? g_ascii_formatd(text, sizeof text, "%.9g", value) : "null");
}

void ls_json_boolean(LsJson *json, const char *key, gboolean value)
{
    ls_json_literal(json, key, value ? "true" : "false");
}

char *ls_json_quote(const char *raw)
{
    if (!raw)
        return g_strdup("null");
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    GString *text = g_string_new("\"");
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (g_unichar_iscntrl(c))
            g_string_append_printf(text, "\\u%04x", c);
        else if (c == '"' || c == '\\')
            g_string_append_printf(text, "\\%c", *at);
        else
            g_string_append_unichar(text, c);
    }
    return g_string_free(g_string_append_c(text, '"'), FALSE);
}

void ls_json_string(LsJson *json, const char *key, const char *raw)
{
    g_autofree char *quoted = ls_json_quote(raw);
    ls_json_literal(json, key, quoted);
}

char *ls_json_describe_frame(const LsSymbols *symbols, const LsFrame *frame)
{
    const LsModule *module = ls_frame_module(symbols, frame);
    g_autofree char *function = ls_json_quote(frame->function);
    g_autofree char *file = ls_json_quote(frame->file);
    g_autofree char *line = frame->line ? g_strdup_printf("%u", frame->line) : g_strdup("null");
    g_autofree char *path = ls_json_quote(module ? module->path : NULL);
    return g_strdup_printf(
        "{\"function\":%s,\"file\":%s,\"line\":%s,\"module\":%s,\"offset\":%" G_GUINT64_FORMAT "}", function,
        file, line, path, ls_symbols_location(symbols, frame->location)->offset);
}
