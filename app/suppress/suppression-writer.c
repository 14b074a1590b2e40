/* Writes a leak's rule in Valgrind's syntax, which can tie it to the callers. */
#include "snapshot/snapshot.h"
#include "suppress/suppression-reader.h"
#include "suppress/suppressions.h"

/* A written rule has the frames up to the site, and these many of its callers. */
enum { WRITTEN_CALLERS = 2, MOST_WRITTEN_BEFORE_SITE = 24 };

/* Bytes that would end the line, or start a comment or a version, become "?", which matches them. */
static void append_line(GString *text, const char *key, const char *value)
{
    enum { LONGEST_VALUE = LS_LONGEST_SUPPRESSION_LINE / 2 };
    g_string_append_printf(text, "   %s", key);
    gsize length = strlen(value);
    gboolean unicode = length <= LONGEST_VALUE && g_utf8_validate(value, -1, NULL);
    for (gsize i = 0; i < MIN(length, LONGEST_VALUE); i++) {
        gboolean at_end = i == 0 || i + 1 == length;
        gboolean special = strchr("@#", value[i]) || (value[i] == ' ' && (at_end || value[i + 1] == '/'));
        gboolean plain = g_ascii_isprint(value[i]) ? !special : unicode && !g_ascii_iscntrl(value[i]);
        g_string_append_c(text, plain ? value[i] : '?');
    }
    gboolean is_keyword = g_str_equal(value, "(below main)") || g_str_equal(value, "UnknownInlinedFun");
    g_string_append(text, length > LONGEST_VALUE || !length || is_keyword ? "*\n" : "\n");
}

static void append_frame(GString *text, const LsSymbols *symbols, const LsFrame *frame)
{
    const LsModule *module = ls_frame_module(symbols, frame);
    if (frame->function) {
        append_line(text, "fun:", frame->symbol ? frame->symbol : frame->function);
    } else if (module) {
        const char *slash = strrchr(module->path, '/');
        append_line(text, "obj:*", slash ? slash : module->path);
    } else {
        append_line(text, "obj:", "*");
    }
}

char *ls_suppression_write(const LsSymbols *symbols, const LsBlame *blame, const GPtrArray *frames,
                           LsCall call)
{
    guint site = ls_blame_find_site(blame, frames);
    g_autofree char *label = ls_frame_label(symbols, g_ptr_array_index(frames, site));
    guint first = ls_count_operator_new_frames(symbols, frames, &call);
    GString *text = g_string_new("{\n");
    append_line(text, "leak in ", label);
    append_line(text, "Memcheck:", "Leak");
    append_line(text, "fun:", ls_call_symbol(call));
    for (guint i = first; i < frames->len && i <= site + WRITTEN_CALLERS; i++) {
        const LsFrame *frame = g_ptr_array_index(frames, i);
        if (i < MOST_WRITTEN_BEFORE_SITE || i >= site)
            append_frame(text, symbols, frame);
        else if (i == MOST_WRITTEN_BEFORE_SITE)
            append_line(text, "", "...");
        /* The frames beyond main differ from one C library to the next. */
        if (i >= site && g_strcmp0(frame->function, "main") == 0)
            break;
    }
    g_string_append(text, "}\n");
    return g_string_free(text, FALSE);
}
