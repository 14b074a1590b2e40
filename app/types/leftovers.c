#include "types/leftovers.h"

enum { ALL_FIELDS = G_MAXUINT32 };

/* CPython's numbers and strings have padding, and may end short of their blocks. A class written in Python
 * has the collector's header, whatever its name. Returns a bit for each of the first words that may be a
 * pointer. */
static guint32 find_pointer_fields(const LsBlockType *type)
{
    const guint32 its_type = 1 << 1, other_encodings = 0x1f << 5;
    if (type->shape != LS_SHAPE_PYTHON || type->count_offset || !type->name)
        return ALL_FIELDS;
    if (g_str_equal(type->name, "str"))
        return its_type | other_encodings;
    return g_strv_contains((const char *[]){"complex", "float", "int", NULL}, type->name) ? its_type
                                                                                          : ALL_FIELDS;
}

void ls_drop_leftover_edges(LsGraph *graph)
{
    const GArray *table = graph->types->table;
    g_autofree guint32 *pointer_fields = g_new(guint32, table->len);
    gboolean has_plain_values = FALSE;
    for (guint i = 0; i < table->len; i++) {
        pointer_fields[i] = find_pointer_fields(&g_array_index(table, LsBlockType, i));
        has_plain_values |= pointer_fields[i] != ALL_FIELDS;
    }
    if (!has_plain_values)
        return;
    guint32 read = 0, written = 0;
    for (guint32 block = 0; block < graph->n_blocks; block++) {
        guint32 fields = pointer_fields[graph->types->numbers[block]];
        graph->first_edge[block] = written;
        for (; read < graph->first_edge[block + 1]; read++) {
            LsEdge edge = graph->edges[written] = graph->edges[read];
            guint field = graph->edge_fields[written] = graph->edge_fields[read];
            written +=
                fields == ALL_FIELDS || (field < 32 && fields >> field & 1 && !(edge & LS_EDGE_INTERIOR));
        }
    }
    graph->first_edge[graph->n_blocks] = written;
}
