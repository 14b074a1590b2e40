#include "report/markup.h"

#include "snapshot/wording.h"

void ls_write_markup(FILE *out, const char *raw)
{
    g_autofree char *safe = ls_text_safe(raw);
    g_autofree char *escaped = g_markup_escape_text(safe, -1);
    fputs(escaped, out);
}

void ls_html_element(FILE *out, const char *tag, const char *attributes, const char *raw)
{
    fprintf(out, "<%s%s%s>", tag, *attributes ? " " : "", attributes);
    ls_write_markup(out, raw);
    fprintf(out, "</%s>", tag);
}

void ls_html_write_function(FILE *out, const LsSymbols *symbols, const char *tag, const LsFrame *frame,
                            const char *remark)
{
    g_autofree char *name = ls_format_function(symbols, frame);
    g_autofree char *whole = ls_format_whole_function(symbols, frame);
    g_autofree char *title = g_markup_printf_escaped("title=\"%s\"", whole);
    g_autofree char *text = remark ? g_strdup_printf("%s (%s)", name, remark) : g_strdup(name);
    ls_html_element(out, tag, g_str_equal(name, whole) ? "" : title, text);
}
