#include "base/text-safe.h"

#include <glib/gi18n.h>
#include <langinfo.h>

static gboolean is_unsafe(gunichar c)
{
    GUnicodeType type = g_unichar_type(c);
    gboolean reorders = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    gboolean banned_in_xml = c == 0xfffe || c == 0xffff;
    return type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR || reorders || banned_in_xml;
}

char *ls_text_safe(const char *raw)
{
    g_autofree char *valid = g_utf8_make_valid(raw ? raw : "", -1);
    GString *text = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (is_unsafe(c))
            g_string_append_printf(text, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
        else
            g_string_append_unichar(text, c);
    }
    return g_string_free(text, FALSE);
}

char *ls_text_shorten(const char *safe, guint most)
{
    glong length = g_utf8_strlen(safe, -1);
    if (length <= most)
        return g_strdup(safe);
    glong tail = most / 3;
    g_autofree char *head = g_utf8_substring(safe, 0, most - tail - (glong)strlen("..."));
    return g_strconcat(head, "...", g_utf8_offset_to_pointer(safe, length - tail), NULL);
}

char *ls_format_size(guint64 bytes)
{
    /* GLib puts a no-break space before the unit, which a search of a log would not match. */
    g_autofree char *size = g_format_size(bytes);
    GString *text = g_string_new(size);
    g_string_replace(text, "\u00a0", " ", 0);
    return g_string_free(text, FALSE);
}

char *ls_format_count(guint64 count)
{
    g_autoptr(GString) digits = g_string_new(NULL);
    g_string_printf(digits, "%'" G_GUINT64_FORMAT, count);
    /* The C locale, which CI mostly has, groups nothing. Four digits are still read at a glance. */
    gboolean needs_groups = count > 9999 && strspn(digits->str, "0123456789") == digits->len;
    for (gssize at = (gssize)digits->len - 3; needs_groups && at > 0; at -= 3)
        g_string_insert_c(digits, at, *nl_langinfo(RADIXCHAR) == ',' ? ' ' : ',');
    return g_utf8_make_valid(digits->str, -1);
}

char *ls_format_share(guint64 part, guint64 whole)
{
    return g_strdup_printf("%.1f%%", whole ? 100.0 * (double)part / (double)whole : 0);
}

char *ls_format_change(char *(*format)(guint64 amount), double change)
{
    if (change == 0)
        return g_strdup("");
    g_autofree char *amount = format((guint64)ABS(change));
    return g_strconcat(change > 0 ? "+" : "−", amount, NULL);
}

char *ls_format_duration(double seconds)
{
    if (seconds < 0.001)
        return g_strdup_printf(_("%.0f µs"), seconds * 1e6);
    if (seconds < 1)
        return g_strdup_printf(_("%.1f ms"), seconds * 1e3);
    if (seconds < 60)
        return g_strdup_printf(_("%.1f s"), seconds);
    guint whole = (guint)MIN(seconds, G_MAXINT);
    if (whole < 3600)
        return g_strdup_printf("%u:%02u", whole / 60, whole % 60);
    return g_strdup_printf("%u:%02u:%02u", whole / 3600, whole / 60 % 60, whole % 60);
}

char *ls_format_command(char *const *command)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (; command && *command; command++) {
        gboolean plain = **command && !strpbrk(*command, " \t\n\"'\\$`<>|&;()*?[]{}#~!");
        g_autofree char *word = plain ? g_strdup(*command) : g_shell_quote(*command);
        g_string_append_printf(line, "%s%s", line->len ? " " : "", word);
    }
    return ls_text_safe(line->str);
}

static char *fold(const char *raw)
{
    g_autofree char *valid = g_utf8_make_valid(raw ? raw : "", -1);
    return g_utf8_casefold(valid, -1);
}

gboolean ls_text_contains(const char *raw, const char *part)
{
    g_autofree char *folded = fold(raw), *folded_part = fold(part);
    return strstr(folded, folded_part) != NULL;
}
