/* Opens a capture, and reads the tables of the current format. */
#include "snapshot/capture.h"

#include "base/error.h"
#include "base/text-safe.h"
#include "snapshot/capture-reader.h"

#include <errno.h>
#include <glib/gi18n.h>

enum { DEEPEST_TABLE = 32 };

/* Rows `first` up to `end` of a table, which is NULL while they are skipped. */
typedef struct {
    const LsSchema *table;
    LsRows rows;
    guint first, end;
    guint depth;
} Batch;

static guint64 get_long_number(LsCaptureReader *reader)
{
    guint64 number = 0;
    for (guint shift = 0; shift < 64; shift += 7) {
        guint8 byte = ls_reader_byte(reader);
        number |= (guint64)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    ls_reader_refuse(reader, "number");
    return 0;
}

static inline guint64 get_number(LsCaptureReader *reader)
{
    return G_LIKELY(reader->at < reader->end && *reader->at < 0x80) ? *reader->at++ : get_long_number(reader);
}

static inline guint64 get_signed(LsCaptureReader *reader)
{
    guint64 number = get_number(reader);
    return number >> 1 ^ -(number & 1);
}

/* Its number among the reader's strings. */
static guint64 get_string(LsCaptureReader *reader)
{
    guint64 code = get_number(reader);
    if (code != LS_STRING_NEW)
        return code == LS_STRING_NONE ? 0 : code - LS_STRING_FIRST + 1;
    GString *text = g_string_new(NULL);
    for (guint8 byte; (byte = ls_reader_byte(reader));)
        g_string_append_c(text, (char)byte);
    return ls_reader_add_string(reader, g_string_free(text, FALSE));
}

static void get_strings(LsCaptureReader *reader, const LsField *field, gpointer row)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(guint64));
    guint64 count = get_number(reader);
    if (count > LS_CAPTURE_LIMIT / sizeof(guint64))
        ls_reader_refuse(reader, "length");
    while (numbers->len < count && !reader->error)
        g_array_append_vals(numbers, &(guint64){get_string(reader)}, 1);
    if (field)
        ls_reader_set_strings(reader, field, row, numbers);
}

static void get_numbers(LsCaptureReader *reader, const LsField *field, LsCoding coding, Batch batch)
{
    const LsField known = field ? *field : (LsField){0};
    guint64 number = 0;
    for (guint i = batch.first; i < batch.end; i++) {
        if (coding == LS_CODING_NUMBER)
            number = get_number(reader);
        else if (coding == LS_CODING_BACK)
            number = i - get_signed(reader);
        else if (coding == LS_CODING_REAL)
            number = ls_reader_fixed(reader, sizeof number);
        else
            number = (coding == LS_CODING_STEP ? number : 0) + get_signed(reader);
        /* New rows are blank, and most values are 0. */
        if (field && number)
            ls_reader_set_number(reader, &known, ls_rows_at(batch.rows, i), number);
    }
}

static void get_table(LsCaptureReader *reader, const LsField *field, gpointer parent, guint depth);

/* A column that this version does not know is read in the same way, and dropped. */
static void get_column(LsCaptureReader *reader, const char *name, Batch batch)
{
    const LsField *field = batch.table ? ls_schema_find_field(batch.table, name) : NULL;
    guint64 coding = get_number(reader);
    /* Each coding of integers serves for any other. */
    if (coding >= LS_N_CODINGS ||
        (field && MAX(coding, LS_CODING_BACK) != MAX(field->coding, LS_CODING_BACK))) {
        ls_reader_refuse(reader, "column");
    } else if (coding <= LS_CODING_REAL) {
        get_numbers(reader, field, coding, batch);
        return;
    }
    for (guint i = batch.first; i < batch.end && !reader->error; i++) {
        gpointer row = field ? ls_rows_at(batch.rows, i) : NULL;
        if (coding == LS_CODING_TABLE)
            get_table(reader, field, row, batch.depth + 1);
        else if (coding == LS_CODING_STRINGS)
            get_strings(reader, field, row);
        else if (field)
            ls_reader_set_string(reader, field, row, get_string(reader));
        else
            get_string(reader);
    }
}

static void get_table(LsCaptureReader *reader, const LsField *field, gpointer parent, guint depth)
{
    Batch batch = {.table = field ? field->table : NULL, .depth = depth};
    for (guint64 count; (count = get_number(reader));) {
        const char *name = ls_reader_string(reader, get_string(reader));
        if (!name || count > LS_MOST_ROWS_IN_BATCH || depth > DEEPEST_TABLE) {
            ls_reader_refuse(reader, "table");
            return;
        }
        batch.first = batch.end;
        batch.end += count;
        if (field)
            batch.rows = ls_reader_add_rows(reader, field, parent, batch.first, count);
        for (; name && !reader->error; name = ls_reader_string(reader, get_string(reader)))
            get_column(reader, name, batch);
    }
}

static void get_only_row(LsCaptureReader *reader, const LsSchema *table, gpointer row)
{
    LsField whole = {"table", .size = table->row_size, .member = LS_MEMBER_INLINE, .table = table};
    get_table(reader, &whole, row, 0);
}

LsSnapshot *ls_capture_read(FILE *stream, GError **error)
{
    g_autoptr(LsSnapshot) snapshot = ls_snapshot_new(ls_symbols_new());
    guint32 version = 0;
    LsCaptureReader *reader = ls_reader_open(stream, snapshot->symbols, &version);
    if (version == 1) {
        ls_read_format_1(reader, snapshot);
    } else {
        get_only_row(reader, &ls_symbols_schema, snapshot->symbols);
        get_only_row(reader, &ls_run_schema, snapshot);
    }
    if (!ls_reader_close(reader, error))
        return NULL;
    const char *fault = ls_snapshot_find_fault(snapshot);
    if (fault)
        ls_capture_set_damaged(error, fault);
    return fault ? NULL : g_steal_pointer(&snapshot);
}

LsSnapshot *ls_capture_load(const char *path, GError **error)
{
    LsSnapshot *snapshot = NULL;
    FILE *stream = fopen(path, "rbe");
    if (stream) {
        snapshot = ls_capture_read(stream, error);
        fclose(stream);
    } else {
        g_set_error(error, LS_ERROR, LS_ERROR_FAILED, "%s.", g_strerror(errno));
    }
    if (!snapshot) {
        g_autofree char *name = ls_text_safe(path);
        g_prefix_error(error, _("Cannot open “%s”: "), name);
    }
    return snapshot;
}

gboolean ls_capture_recognize(const char *path)
{
    FILE *stream = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!stream)
        return FALSE;
    char magic[sizeof LS_CAPTURE_MAGIC - 1];
    gboolean found =
        fread(magic, sizeof magic, 1, stream) == 1 && memcmp(magic, LS_CAPTURE_MAGIC, sizeof magic) == 0;
    fclose(stream);
    return found;
}
