#include "record/contents.h"

enum { MOST_CHARACTERS = 64, MOST_BYTES = 24, FEWEST_CHARACTERS = 3 };

/* Returns NULL unless the bytes begin with text that runs to a NUL or to their end. */
static char *format_as_text(const char *bytes, gsize count, gboolean has_more)
{
    const char *end = NULL;
    gsize length = strnlen(bytes, count);
    gboolean is_cut = length == count && has_more;
    if (!g_utf8_validate_len(bytes, length, &end) &&
        !(is_cut && g_utf8_get_char_validated(end, bytes + length - end) == (gunichar)-2))
        return NULL;
    if (end - bytes < FEWEST_CHARACTERS)
        return NULL;
    GString *text = g_string_new("\"");
    for (const char *at = bytes; at < end; at = g_utf8_next_char(at)) {
        static const char escaped[] = "\n\r\t\"\\", letters[] = "nrt\"\\";
        const char *special = strchr(escaped, *at);
        if (special)
            g_string_append_printf(text, "\\%c", letters[special - escaped]);
        else if (g_unichar_isprint(g_utf8_get_char(at)))
            g_string_append_unichar(text, g_utf8_get_char(at));
        else
            return g_string_free(text, TRUE);
    }
    return g_string_free(g_string_append(text, is_cut ? "\"..." : "\""), FALSE);
}

static char *format_as_hex(const char *bytes, guint64 size)
{
    GString *text = g_string_new(NULL);
    for (gsize i = 0; i < MIN(size, MOST_BYTES); i++)
        g_string_append_printf(text, "%s%02x", i == 0 ? "" : i % 8 ? " " : "  ", (guint8)bytes[i]);
    return g_string_free(g_string_append(text, size > MOST_BYTES ? " ..." : ""), FALSE);
}

char *ls_read_contents(const LsImage *image, const LsLeak *leak)
{
    if ((leak->verdict != LS_VERDICT_LOST && leak->verdict != LS_VERDICT_POSSIBLE) || !leak->blocks ||
        !leak->blocks->len)
        return NULL;
    const LsListedBlock *block = &g_array_index(leak->blocks, LsListedBlock, 0);
    char bytes[MOST_CHARACTERS];
    gsize count = MIN(block->size, sizeof bytes);
    if (!count || ls_image_read(image, block->address, bytes, count))
        return NULL;
    return format_as_text(bytes, count, count < block->size) ?: format_as_hex(bytes, block->size);
}

void ls_check_add_contents(LsCheck *check, const LsImage *image)
{
    for (guint i = 0; i < check->leaks->len; i++) {
        LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        leak->contents = ls_read_contents(image, leak);
    }
}
