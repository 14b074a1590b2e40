#include "scan/immortals.h"

#include "scan/scan-private.h"

static guint64 type_of(const LsImage *image, guint64 object)
{
    guint64 type;
    ls_image_read(image, object + sizeof(guint64), &type, sizeof type);
    return type;
}

/* A built-in type lies in a module's data. Its own type is "type", whose type is itself. */
static gboolean is_builtin_type(const LsScan *scan, const LsImage *image, guint64 address)
{
    if (!ls_ranges_find(scan->areas->modules, address))
        return FALSE;
    guint64 metatype = type_of(image, address);
    return ls_ranges_find(scan->areas->modules, metatype) && type_of(image, metatype) == metatype;
}

void ls_scan_hold_immortals(LsScan *scan, const LsImage *image, const GArray *candidates)
{
    LsGraph *graph = scan->graph;
    guint64 last_type = 0;
    gboolean is_type = FALSE;
    for (guint i = 0; i < candidates->len; i++) {
        LsImmortal object = g_array_index(candidates, LsImmortal, i);
        if (object.type != last_type) {
            last_type = object.type;
            is_type = is_builtin_type(scan, image, object.type);
            if (is_type)
                g_array_append_vals(graph->roots,
                                    &(LsRoot){LS_HOLDER_GLOBAL, 0, object.type, object.type + 8}, 1);
        }
        if (is_type) {
            g_array_append_vals(graph->root_edges, &(LsRootEdge){object.type, graph->roots->len - 1}, 1);
            g_array_append_vals(scan->notes->root_words, &(LsKeptWord){object.address}, 1);
        }
    }
}
