/* Reads the captures of Leakscope 0.1. The layouts below are fixed for good, and reach today's structs only
 * through the names of capture-schema.c.
 *
 * The body is a GVariant, the description, and then tables of fixed-size records. */
#include "snapshot/capture-reader.h"

#define HOLDER "(uuut)"
#define CHECK "((uuddddbutt)aua(tt)a(uba" HOLDER ")a(u" HOLDER "(tt)(tt)))"
#define PROCESS "(((uiiuibbbdd)(tttttttd)(tutuu)at)au(uubt)a" CHECK "a(u(tt)da(dt)a" HOLDER "))"
#define DESCRIPTION "(aay((uubxubi)aua(uuxub)a" PROCESS "))"

#define AMOUNT(name) " " name ".bytes " name ".blocks"
#define RESIDENT " rss rss.heap rss.allocator rss.mappings rss.files rss.stacks rss.helper"
#define SITE "stack:s thread:2 call:1 -:1 count bytes temporaries live_bytes peak_bytes live_blocks:4 -:4"

/* The fields of each kind of record, in order. In a table, a field is 8 bytes unless a code follows:
 *
 *   1, 2, 4  that many bytes; a string is its number, in 4      i  4 bytes, signed
 *   s        4 bytes, to add to those of the record before      c  a string in 16 bytes
 *   b        4 bytes, to take from the record's own index       *N  N records, without a count
 *   t        a table: a count in 8 bytes, and that many records
 *
 * "-" is padding. In the description, the GVariant's type says how each is stored. */
static const char *const layouts[][2] = {
    {"run", "profile rate leak_check started directory finished exit_status skip modules processes"},
    {"modules", "path build_id modified names system"},
    {"processes",
     "id pid parent_pid state status forked bystander paused start_time end_time allocations frees "
     "unknown_frees bytes live_blocks live_bytes peak_bytes peak_time samples n_checks lost_bytes "
     "threads_live threads_total" RESIDENT " command executable problem instrumented stack_table_bytes "
     "checks growth"},
    {"checks", "number trigger time pause_seconds seconds holders_seconds complete threads_stopped "
               "bytes_scanned bytes_unreadable blind_spots" AMOUNT("lost") AMOUNT("indirect")
                   AMOUNT("possible") AMOUNT("reachable") AMOUNT("suppressed") " chains retained"},
    {"chains", "stack cycle holders"},
    {"holders", "kind name stack count"},
    {"retained", "parent kind name stack count" AMOUNT("own") AMOUNT("retained")},
    {"growth", "stack" AMOUNT("gain") " bytes_per_second history holders"},
    {"history", "time bytes"},

    {"symbol tables", "locations:t frames:t"},
    {"locations", "offset module:4 first_frame:4 n_frames:4 -:4"},
    {"frames", "function:4 symbol:4 file:4 line:4 location:4"},
    {"process tables", "size_classes:*48 stacks:t threads:t sites:t mapping_sites:t accesses:t timeline:t "
                       "check_marks:t cohorts:t map:t"},
    {"size_classes", "allocated.bytes allocated.blocks" AMOUNT("live")},
    {"stacks", "parent:b location:4"},
    {"threads", "tid:i name:c"},
    {"sites", SITE},
    {"mapping_sites", SITE},
    {"accesses", "accesses blocks bytes untouched_blocks least_lifetime total_lifetime most_lifetime"},
    {"timeline", "time live_bytes peak_bytes top:*8" RESIDENT},
    {"top", "bytes stack:4 -:4"},
    {"check_marks", "time lost_bytes"},
    {"cohorts", "stack:4 point:4" AMOUNT("live")},
    {"map", "address length used_bytes lost_bytes blocks:4 stack:4"},
    {"check tables", "leaks:t"},
    {"leaks",
     "verdict:4 stack:4 call:4 suppression:4" AMOUNT("own") AMOUNT("indirect") AMOUNT("new") " blocks:t"},
    {"blocks", "address size"},
};

typedef struct {
    const LsField *field; /* NULL for padding */
    char code;
    guint size;      /* in bytes, or for '*' in records */
    GArray *records; /* the Items of its own records, if it has any */
} Item;

static void clear_item(gpointer item)
{
    g_clear_pointer(&((Item *)item)->records, g_array_unref);
}

static GArray *parse_layout(const char *kind, const LsSchema *table)
{
    guint index = 0;
    while (!g_str_equal(layouts[index][0], kind))
        index++;
    GArray *items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(items, clear_item);
    g_auto(GStrv) words = g_strsplit(layouts[index][1], " ", 0);
    for (char **word = words; *word; word++) {
        char *code = *word;
        const char *name = strsep(&code, ":");
        Item item = {ls_schema_find_field(g_str_equal(name, "modules") ? &ls_symbols_schema : table, name),
                     code ? *code : '8'};
        g_assert(item.field || *name == '-');
        item.size = item.code == '*'             ? g_ascii_strtoull(code + 1, NULL, 10)
                    : g_ascii_isdigit(item.code) ? (guint)g_ascii_digit_value(item.code)
                                                 : sizeof(guint32);
        if (item.field && item.field->table)
            item.records = parse_layout(name, item.field->table);
        g_array_append_val(items, item);
    }
    return items;
}

static inline void set_value(LsCaptureReader *reader, const LsField *field, gpointer row, guint64 value)
{
    if (field->coding == LS_CODING_STRING)
        ls_reader_set_string(reader, field, row, value);
    else
        ls_reader_set_number(reader, field, row, value);
}

static guint64 number_of(GVariant *value)
{
    guint64 wide = 0;
    switch (g_variant_classify(value)) {
    case G_VARIANT_CLASS_BOOLEAN:
        return g_variant_get_boolean(value);
    case G_VARIANT_CLASS_UINT32:
        return g_variant_get_uint32(value);
    case G_VARIANT_CLASS_INT32:
        return g_variant_get_int32(value);
    default:
        g_variant_store(value, &wide);
        return wide;
    }
}

static void restore_record(LsCaptureReader *reader, GVariant *record, const GArray *items, gpointer row);

static void restore_array(LsCaptureReader *reader, GVariant *array, const Item *item, gpointer row)
{
    if (item->field == ls_schema_find_field(&ls_symbols_schema, "modules"))
        row = reader->symbols;
    g_autoptr(GArray) strings = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (gsize i = 0; i < g_variant_n_children(array) && !reader->error; i++) {
        g_autoptr(GVariant) element = g_variant_get_child_value(array, i);
        LsRows rows = item->records ? ls_reader_add_rows(reader, item->field, row, i, 1) : (LsRows){0};
        if (!item->records)
            g_array_append_vals(strings, &(guint64){number_of(element)}, 1);
        else if (!reader->error)
            restore_record(reader, element, item->records, ls_rows_at(rows, i));
    }
    if (!item->records)
        ls_reader_set_strings(reader, item->field, row, strings);
}

/* Gives the leaves of `value` to the items from `*next` on. */
static void restore_value(LsCaptureReader *reader, GVariant *value, const GArray *items, guint *next,
                          gpointer row)
{
    const Item *item = *next < items->len ? &g_array_index(items, Item, *next) : NULL;
    gboolean is_list = item && item->field->coding >= LS_CODING_STRINGS;
    gboolean is_totals = g_variant_is_of_type(value, G_VARIANT_TYPE("a(tt)"));
    gboolean is_resident = g_variant_is_of_type(value, G_VARIANT_TYPE("at"));
    if (!item || (is_totals && g_variant_n_children(value) != 5) ||
        (is_resident && g_variant_n_children(value) != 7)) {
        ls_reader_refuse(reader, "description");
    } else if (is_totals || is_resident || g_variant_is_of_type(value, G_VARIANT_TYPE_TUPLE)) {
        for (gsize i = 0; i < g_variant_n_children(value) && !reader->error; i++) {
            g_autoptr(GVariant) part = g_variant_get_child_value(value, i);
            restore_value(reader, part, items, next, row);
        }
    } else {
        ++*next;
        if (is_list)
            restore_array(reader, value, item, row);
        else
            set_value(reader, item->field, row, number_of(value));
    }
}

static void restore_record(LsCaptureReader *reader, GVariant *record, const GArray *items, gpointer row)
{
    restore_value(reader, record, items, &(guint){0}, row);
}

static void get_description(LsCaptureReader *reader, LsSnapshot *snapshot)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (guint64 left = ls_reader_fixed(reader, sizeof left); left && !reader->error; left--)
        g_string_append_c(bytes, (char)ls_reader_byte(reader));
    g_autoptr(GVariant) description = g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE(DESCRIPTION), bytes->str, bytes->len, FALSE, NULL, NULL));
    g_autoptr(GVariant) strings = g_variant_get_child_value(description, 0);
    g_autoptr(GVariant) run = g_variant_get_child_value(description, 1);
    for (gsize i = 0; i < g_variant_n_children(strings) && !reader->error; i++) {
        char *text = NULL;
        g_variant_get_child(strings, i, "^ay", &text);
        ls_reader_add_string(reader, text);
    }
    g_autoptr(GArray) items = parse_layout("run", &ls_run_schema);
    restore_record(reader, run, items, snapshot);
}

static void get_table(LsCaptureReader *reader, const Item *table, gpointer parent);

static void get_record(LsCaptureReader *reader, const GArray *items, gpointer row, guint index, guint32 *sum)
{
    for (const Item *item = (Item *)items->data; item < (Item *)items->data + items->len; item++) {
        if (item->records) {
            get_table(reader, item, row);
        } else if (item->code == 'c') {
            char text[16];
            for (gsize i = 0; i < sizeof text; i++)
                text[i] = (char)ls_reader_byte(reader);
            set_value(reader, item->field, row, ls_reader_add_string(reader, g_strndup(text, sizeof text)));
        } else {
            guint64 value = ls_reader_fixed(reader, item->size);
            value = item->code == 'i'   ? (guint64)(gint32)value
                    : item->code == 'b' ? (guint32)(index - value)
                    : item->code == 's' ? (*sum += value)
                                        : value;
            if (item->field)
                set_value(reader, item->field, row, value);
        }
    }
}

/* The table grows as its records arrive, so a false count costs nothing. */
static void get_table(LsCaptureReader *reader, const Item *table, gpointer parent)
{
    guint64 count = table->code == '*' ? table->size : ls_reader_fixed(reader, sizeof count);
    guint32 sum = 0;
    for (guint done = 0; done < count && !reader->error;) {
        guint end = done + MIN(count - done, LS_MOST_ROWS_IN_BATCH);
        LsRows rows = ls_reader_add_rows(reader, table->field, parent, done, end - done);
        for (; done < end && !reader->error; done++)
            get_record(reader, table->records, ls_rows_at(rows, done), done, &sum);
    }
}

void ls_read_format_1(LsCaptureReader *reader, LsSnapshot *snapshot)
{
    const LsSchema *processes = ls_schema_find_field(&ls_run_schema, "processes")->table;
    g_autoptr(GArray) of_symbols = parse_layout("symbol tables", &ls_symbols_schema);
    g_autoptr(GArray) of_process = parse_layout("process tables", processes);
    g_autoptr(GArray) of_check =
        parse_layout("check tables", ls_schema_find_field(processes, "checks")->table);
    guint32 unused = 0;
    get_description(reader, snapshot);
    get_record(reader, of_symbols, snapshot->symbols, 0, &unused);
    for (guint i = 0; i < snapshot->processes->len; i++) {
        LsProcess *process = snapshot->processes->pdata[i];
        get_record(reader, of_process, process, 0, &unused);
        for (guint j = 0; j < process->checks->len; j++)
            get_record(reader, of_check, process->checks->pdata[j], 0, &unused);
    }
}
