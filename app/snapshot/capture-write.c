/* Writes a capture. The body passes through one small buffer, since the tables can be most of our memory. */
#include "snapshot/capture.h"

#include "base/error.h"
#include "snapshot/capture-format.h"

#include <zstd.h>

enum { BUFFER_SIZE = 128 * 1024, LONGEST_NUMBER = 10, COMPRESSION_LEVEL = 1 };

typedef struct {
    GHashTable *strings; /* the index of each that was written */
    guint64 body_bytes, row_bytes;
    ZSTD_CCtx *packer;
    size_t failure;     /* a zstd error code, or 0 */
    GByteArray *packed; /* kept until the header's sizes are known */
    gsize used;
    guint8 plain[BUFFER_SIZE + LONGEST_NUMBER];
    guint8 output[BUFFER_SIZE];
} Writer;

static void pack(Writer *writer, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer in = {writer->plain, writer->used, 0};
    size_t pending = 1;
    while (!writer->failure && (directive == ZSTD_e_end ? pending > 0 : in.pos < in.size)) {
        ZSTD_outBuffer out = {writer->output, sizeof writer->output, 0};
        pending = ZSTD_compressStream2(writer->packer, &out, &in, directive);
        writer->failure = ZSTD_isError(pending) ? pending : 0;
        g_byte_array_append(writer->packed, out.dst, out.pos);
    }
    writer->body_bytes += writer->used;
    writer->used = 0;
}

static void put_bytes(Writer *writer, gconstpointer data, gsize size)
{
    for (gsize i = 0; i < size; i++) {
        writer->plain[writer->used++] = ((const guint8 *)data)[i];
        if (writer->used >= BUFFER_SIZE)
            pack(writer, ZSTD_e_continue);
    }
}

/* LEB128. */
static inline void put_number(Writer *writer, guint64 number)
{
    gsize used = writer->used;
    for (; number >= 0x80; number >>= 7)
        writer->plain[used++] = number | 0x80;
    writer->plain[used++] = number;
    writer->used = used;
    if (used >= BUFFER_SIZE)
        pack(writer, ZSTD_e_continue);
}

static inline void put_signed(Writer *writer, guint64 number)
{
    put_number(writer, number << 1 ^ -(number >> 63));
}

static void put_string(Writer *writer, const char *text)
{
    gpointer index = NULL;
    if (!text) {
        put_number(writer, LS_STRING_NONE);
    } else if (g_hash_table_lookup_extended(writer->strings, text, NULL, &index)) {
        put_number(writer, LS_STRING_FIRST + GPOINTER_TO_UINT(index));
    } else {
        index = GUINT_TO_POINTER(g_hash_table_size(writer->strings));
        g_hash_table_insert(writer->strings, (gpointer)text, index);
        put_number(writer, LS_STRING_NEW);
        put_bytes(writer, text, strlen(text) + 1);
    }
}

static void put_strings(Writer *writer, const LsField *field, gconstpointer row)
{
    const GPtrArray *list =
        field->member == LS_MEMBER_STRINGS ? LS_FIELD_VALUE(GPtrArray *, field, row) : NULL;
    char **texts = field->member == LS_MEMBER_STRV ? LS_FIELD_VALUE(char **, field, row) : NULL;
    guint count = list ? list->len : texts ? g_strv_length(texts) : 0;
    put_number(writer, count);
    for (guint i = 0; i < count; i++)
        put_string(writer, list ? list->pdata[i] : texts[i]);
}

static void put_numbers(Writer *writer, LsField field, LsRows rows, guint first, guint end)
{
    guint64 previous = 0;
    for (guint i = first; i < end; i++) {
        guint64 number = ls_field_number(&field, ls_rows_at(rows, i));
        if (field.coding == LS_CODING_NUMBER)
            put_number(writer, number);
        else if (field.coding == LS_CODING_BACK)
            put_signed(writer, i - number);
        else if (field.coding == LS_CODING_REAL)
            put_bytes(writer, &(guint64){GUINT64_TO_LE(number)}, sizeof number);
        else
            put_signed(writer, field.coding == LS_CODING_STEP ? number - previous : number);
        previous = number;
    }
}

static void put_table(Writer *writer, const LsSchema *table, LsRows rows);

static void put_column(Writer *writer, const LsField *field, LsRows rows, guint first, guint end)
{
    put_string(writer, field->name);
    put_number(writer, field->coding);
    if (field->member == LS_MEMBER_NUMBER) {
        put_numbers(writer, *field, rows, first, end);
        return;
    }
    for (guint i = first; i < end; i++) {
        const char *row = ls_rows_at(rows, i);
        if (field->coding == LS_CODING_TABLE)
            put_table(writer, field->table, ls_field_rows(field, row));
        else if (field->coding == LS_CODING_STRINGS)
            put_strings(writer, field, row);
        else if (field->member == LS_MEMBER_CHARS)
            put_string(writer, row + field->offset);
        else
            put_string(writer, LS_FIELD_VALUE(char *, field, row));
    }
}

/* In batches, so that the rows stay in the cache from one column to the next. */
static void put_table(Writer *writer, const LsSchema *table, LsRows rows)
{
    for (guint first = 0; first < rows.count; first += LS_MOST_ROWS_IN_BATCH) {
        guint count = MIN(rows.count - first, LS_MOST_ROWS_IN_BATCH);
        put_number(writer, count);
        for (guint i = 0; i < table->n_fields; i++)
            put_column(writer, &table->fields[i], rows, first, first + count);
        put_string(writer, NULL);
    }
    put_number(writer, 0);
    writer->row_bytes += rows.count * table->row_size;
}

gboolean ls_capture_write(const LsSnapshot *snapshot, FILE *stream, GError **error)
{
    g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GByteArray) packed = g_byte_array_new();
    g_autofree Writer *writer = g_new0(Writer, 1);
    writer->strings = strings;
    writer->packed = packed;
    writer->packer = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(writer->packer, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(writer->packer, ZSTD_c_checksumFlag, 1);
    put_table(writer, &ls_symbols_schema, ls_one_row(snapshot->symbols));
    put_table(writer, &ls_run_schema, ls_one_row(snapshot));
    pack(writer, ZSTD_e_end);
    ZSTD_freeCCtx(writer->packer);
    if (writer->failure) {
        g_set_error(error, LS_ERROR, LS_ERROR_FAILED, "%s.", ZSTD_getErrorName(writer->failure));
        return FALSE;
    }

    LsCaptureHeader header = {LS_CAPTURE_MAGIC, GUINT32_TO_LE(LS_CAPTURE_VERSION),
                              GUINT32_TO_LE(writer->row_bytes / 1000000), GUINT64_TO_LE(writer->body_bytes)};
    fwrite(&header, sizeof header, 1, stream);
    fwrite(packed->data, 1, packed->len, stream);
    return ls_output_flush(stream, error);
}

static gboolean write_capture(FILE *stream, gconstpointer snapshot, GError **error)
{
    return ls_capture_write(snapshot, stream, error);
}

gboolean ls_capture_save(const LsSnapshot *snapshot, const char *path, GError **error)
{
    return ls_output_save(path, write_capture, snapshot, error);
}
