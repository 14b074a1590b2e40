#include "symbols/symbols.h"

#include "base/shared.h"
#include "base/text-safe.h"

#include <glib/gi18n.h>

enum { STRING_CHUNK_BYTES = 16384 };

LsSymbols *ls_symbols_new(void)
{
    LsSymbols *symbols = g_atomic_rc_box_new0(LsSymbols);
    symbols->modules = g_array_new(FALSE, TRUE, sizeof(LsModule));
    symbols->locations = g_array_new(FALSE, TRUE, sizeof(LsLocation));
    symbols->frames = g_array_new(FALSE, TRUE, sizeof(LsFrame));
    symbols->strings = g_atomic_rc_box_new(GStringChunk *);
    *symbols->strings = g_string_chunk_new(STRING_CHUNK_BYTES);
    return symbols;
}

LsSymbols *ls_symbols_copy(const LsSymbols *symbols)
{
    LsSymbols *copy = g_atomic_rc_box_new0(LsSymbols);
    copy->modules = g_array_copy(symbols->modules);
    copy->locations = g_array_copy(symbols->locations);
    copy->frames = g_array_copy(symbols->frames);
    copy->strings = g_atomic_rc_box_acquire(symbols->strings);
    return copy;
}

static void clear_strings(gpointer data)
{
    g_string_chunk_free(*(GStringChunk **)data);
}

static void clear_symbols(gpointer data)
{
    LsSymbols *symbols = data;
    g_array_unref(symbols->modules);
    g_array_unref(symbols->locations);
    g_array_unref(symbols->frames);
    g_atomic_rc_box_release_full(symbols->strings, clear_strings);
}

LS_DEFINE_REF_AND_UNREF(LsSymbols, ls_symbols, clear_symbols)

const char *ls_symbols_keep_string(LsSymbols *symbols, const char *text)
{
    return text ? g_string_chunk_insert_const(*symbols->strings, text) : NULL;
}

void ls_symbols_add_module(LsSymbols *symbols, LsModule module)
{
    module.path = ls_symbols_keep_string(symbols, module.path);
    module.real_path = ls_symbols_keep_string(symbols, module.real_path);
    module.needed = ls_symbols_keep_string(symbols, module.needed);
    module.build_id = ls_symbols_keep_string(symbols, module.build_id);
    g_array_append_val(symbols->modules, module);
}

void ls_symbols_add_location(LsSymbols *symbols, const LsSymbols *from, LsLocation location)
{
    guint32 old_first = location.first_frame;
    location.first_frame = symbols->frames->len;
    for (guint32 i = 0; i < location.n_frames; i++) {
        LsFrame frame = *ls_symbols_frame(from, old_first + i);
        frame.function = ls_symbols_keep_string(symbols, frame.function);
        frame.symbol = ls_symbols_keep_string(symbols, frame.symbol);
        frame.aliases = ls_symbols_keep_string(symbols, frame.aliases);
        frame.file = ls_symbols_keep_string(symbols, frame.file);
        frame.location = symbols->locations->len;
        g_array_append_val(symbols->frames, frame);
    }
    g_array_append_val(symbols->locations, location);
}

gboolean ls_symbols_have_own_code(const LsSymbols *symbols)
{
    for (guint i = 0; i < symbols->modules->len; i++) {
        const LsModule *module = &g_array_index(symbols->modules, LsModule, i);
        if (!module->system)
            return TRUE;
    }
    return FALSE;
}

gboolean ls_module_is_glib(const LsModule *module)
{
    return module && (strstr(module->path, "/libglib-2.0.so") || strstr(module->path, "/libgobject-2.0.so"));
}

const LsModule *ls_frame_module(const LsSymbols *symbols, const LsFrame *frame)
{
    guint32 module = ls_symbols_location(symbols, frame->location)->module;
    return module == LS_NO_MODULE ? NULL : &g_array_index(symbols->modules, LsModule, module);
}

gboolean ls_frame_is_inlined(const LsSymbols *symbols, const LsFrame *frame)
{
    const LsLocation *location = ls_symbols_location(symbols, frame->location);
    return frame != ls_symbols_frame(symbols, location->first_frame + location->n_frames - 1);
}

char *ls_module_label(const LsModule *module, guint64 offset)
{
    g_autofree char *name = g_path_get_basename(module->path);
    return g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", name, offset);
}

guint64 ls_frame_unrecorded_size(const LsSymbols *symbols, const LsFrame *frame)
{
    const LsLocation *location = ls_symbols_location(symbols, frame->location);
    return location->module == LS_NO_MODULE && location->offset >> 63 ? location->offset << 1 >> 17 : 0;
}

char *ls_frame_label(const LsSymbols *symbols, const LsFrame *frame)
{
    if (frame->function)
        return g_strdup(frame->function);
    guint64 offset = ls_symbols_location(symbols, frame->location)->offset;
    const LsModule *module = ls_frame_module(symbols, frame);
    guint64 size = ls_frame_unrecorded_size(symbols, frame);
    if (size) {
        g_autofree char *most = ls_format_size(size);
        /* Translators: this stands in for a function's name, as after "from" and "allocated in". */
        return g_strdup_printf(_("an unrecorded call for up to %s"), most);
    }
    if (!module)
        return g_strdup_printf("0x%" G_GINT64_MODIFIER "x", offset);
    return ls_module_label(module, offset);
}
