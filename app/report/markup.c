#include "report/markup.h"

#include "base/text-safe.h"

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
