#include "snapshot/capture-reader.h"

#include "base/error.h"
#include "base/text-safe.h"

#include <errno.h>
#include <glib/gi18n.h>

void ls_capture_set_damaged(GError **error, const char *where)
{
    g_set_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                _("The capture is damaged (%s). Copy it again, or record a new one."), where);
}

void ls_reader_refuse(LsCaptureReader *reader, const char *where)
{
    if (!reader->error)
        ls_capture_set_damaged(&reader->error, where);
    reader->at = reader->end;
}

static void refuse_short(LsCaptureReader *reader)
{
    if (ferror(reader->stream))
        g_set_error(&reader->error, LS_ERROR, LS_ERROR_FAILED, "%s.", g_strerror(errno));
    else
        g_set_error_literal(&reader->error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                            _("The capture is cut short. Copy it again, or record a new one."));
}

/* Gives `size` bytes, unless the frame ends or something fails. */
static gsize unpack(LsCaptureReader *reader, gsize size)
{
    ZSTD_outBuffer out = {reader->plain, size, 0};
    while (out.pos < size && !reader->at_end && !reader->error) {
        size_t result = ZSTD_decompressStream(reader->unpacker, &out, &reader->in);
        reader->at_end = result == 0;
        if (ZSTD_isError(result)) {
            ls_reader_refuse(reader, ZSTD_getErrorName(result));
        } else if (!reader->at_end && out.pos < size && reader->in.pos == reader->in.size) {
            gsize length = fread(reader->packed, 1, sizeof reader->packed, reader->stream);
            reader->in = (ZSTD_inBuffer){reader->packed, length, 0};
            if (!length)
                refuse_short(reader);
        }
    }
    return reader->error ? 0 : out.pos;
}

gboolean ls_reader_refill(LsCaptureReader *reader)
{
    gsize size = unpack(reader, MIN(sizeof reader->plain, reader->left));
    reader->left -= size;
    reader->at = reader->plain;
    reader->end = reader->plain + size;
    if (!size)
        ls_reader_refuse(reader, "length");
    return size > 0;
}

static guint32 read_header(LsCaptureReader *reader)
{
    LsCaptureHeader header = {0};
    size_t length = fread(&header, 1, sizeof header, reader->stream);
    guint32 version = GUINT32_FROM_LE(header.version);
    reader->left = GUINT64_FROM_LE(header.unpacked_size);
    guint64 size = MAX(reader->left, GUINT32_FROM_LE(header.megabytes) * G_GUINT64_CONSTANT(1000000));
    if (memcmp(header.magic, LS_CAPTURE_MAGIC, MIN(length, sizeof header.magic)) != 0) {
        g_set_error_literal(
            &reader->error, LS_ERROR, LS_ERROR_INVALID_INPUT,
            _("This is not a Leakscope capture. “leakscope-cli run --output” and the window’s "
              "Save make one."));
    } else if (length < sizeof header) {
        refuse_short(reader);
    } else if (version > LS_CAPTURE_VERSION) {
        g_set_error(&reader->error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                    _("The capture has format %u, and this Leakscope reads format %u. Open it with a newer "
                      "Leakscope."),
                    version, LS_CAPTURE_VERSION);
    } else if (!version) {
        ls_reader_refuse(reader, "header");
    } else if (size > LS_CAPTURE_LIMIT) {
        g_autofree char *found = ls_format_size(size), *limit = ls_format_size(LS_CAPTURE_LIMIT);
        g_set_error(&reader->error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                    _("The capture would unpack to %s, and the limit is %s. Record fewer processes, or use a "
                      "lower --max-depth."),
                    found, limit);
    }
    /* Above the limit, since our rows may be larger than the writer's were. */
    reader->budget = LS_CAPTURE_LIMIT + size;
    return version;
}

LsCaptureReader *ls_reader_open(FILE *stream, LsSymbols *symbols, guint32 *version)
{
    LsCaptureReader *reader = g_new0(LsCaptureReader, 1);
    reader->stream = stream;
    reader->symbols = symbols;
    reader->strings = g_ptr_array_new_with_free_func(g_free);
    reader->kept = g_ptr_array_new();
    reader->unpacker = ZSTD_createDCtx();
    *version = read_header(reader);
    return reader;
}

gboolean ls_reader_close(LsCaptureReader *reader, GError **error)
{
    if (reader->at != reader->end || unpack(reader, 1) || reader->left)
        ls_reader_refuse(reader, "length");
    gboolean succeeded = !reader->error;
    if (!succeeded)
        g_propagate_error(error, reader->error);
    ZSTD_freeDCtx(reader->unpacker);
    g_ptr_array_unref(reader->strings);
    g_ptr_array_unref(reader->kept);
    g_free(reader);
    return succeeded;
}

static gboolean charge(LsCaptureReader *reader, guint64 bytes)
{
    if (bytes > reader->budget)
        ls_reader_refuse(reader, "length");
    reader->budget -= MIN(bytes, reader->budget);
    return !reader->error;
}

/* What malloc and a pointer add to each string, at the most. */
enum { STRING_OVERHEAD = 48 };

guint64 ls_reader_add_string(LsCaptureReader *reader, char *text)
{
    charge(reader, STRING_OVERHEAD);
    g_ptr_array_add(reader->strings, text);
    g_ptr_array_add(reader->kept, NULL);
    return reader->strings->len;
}

const char *ls_reader_string(LsCaptureReader *reader, guint64 number)
{
    if (number > reader->strings->len)
        ls_reader_refuse(reader, "strings");
    return number && !reader->error ? reader->strings->pdata[number - 1] : NULL;
}

static char *copy_string(LsCaptureReader *reader, const char *text)
{
    return text && charge(reader, strlen(text) + STRING_OVERHEAD) ? g_strdup(text) : NULL;
}

void ls_reader_set_string(LsCaptureReader *reader, const LsField *field, gpointer row, guint64 number)
{
    const char *text = ls_reader_string(reader, number);
    if (!text)
        return;
    if (field->member == LS_MEMBER_CHARS) {
        snprintf((char *)row + field->offset, field->size, "%.*s", (int)field->size - 1, text);
    } else if (field->member == LS_MEMBER_NAME) {
        gpointer *kept = &reader->kept->pdata[number - 1];
        if (!*kept)
            *kept = (gpointer)ls_symbols_keep_string(reader->symbols, text);
        LS_FIELD_VALUE(const char *, field, row) = *kept;
    } else {
        g_free(LS_FIELD_VALUE(char *, field, row));
        LS_FIELD_VALUE(char *, field, row) = copy_string(reader, text);
    }
}

void ls_reader_set_strings(LsCaptureReader *reader, const LsField *field, gpointer row, const GArray *numbers)
{
    GPtrArray *list =
        field->member == LS_MEMBER_STRV ? g_ptr_array_new() : LS_FIELD_VALUE(GPtrArray *, field, row);
    for (guint i = 0; i < numbers->len && !reader->error; i++) {
        char *text = copy_string(reader, ls_reader_string(reader, g_array_index(numbers, guint64, i)));
        if (text)
            g_ptr_array_add(list, text);
        else
            ls_reader_refuse(reader, field->name);
    }
    if (field->member == LS_MEMBER_STRV) {
        g_ptr_array_add(list, NULL);
        g_strfreev(LS_FIELD_VALUE(char **, field, row));
        LS_FIELD_VALUE(char **, field, row) = (char **)g_ptr_array_free(list, FALSE);
    }
}

/* Gives new rows the empty lists that their constructor did not, so that a missing column leaves no NULL. */
static void add_empty_list(const LsField *field, gpointer row)
{
    gpointer *list = &LS_FIELD_VALUE(gpointer, field, row);
    if (*list)
        return;
    if (field->member == LS_MEMBER_STRV)
        *list = g_new0(char *, 1);
    else if (field->member == LS_MEMBER_STRINGS)
        *list = g_ptr_array_new_with_free_func(g_free);
    else
        *list = field->table->new_array ? field->table->new_array()
                                        : g_array_new(FALSE, TRUE, field->table->row_size);
}

LsRows ls_reader_add_rows(LsCaptureReader *reader, const LsField *field, gpointer parent, guint first,
                          guint count)
{
    const LsSchema *table = field->table;
    if (field->member == LS_MEMBER_INLINE && first + count > field->size / table->row_size)
        ls_reader_refuse(reader, field->name);
    if (!charge(reader, count * table->row_size))
        return (LsRows){0};
    if (field->member == LS_MEMBER_ARRAY) {
        GArray *array = LS_FIELD_VALUE(GArray *, field, parent);
        g_array_set_size(g_array_set_size(array, first), first + count);
    } else if (field->member == LS_MEMBER_OBJECTS) {
        GPtrArray *objects = LS_FIELD_VALUE(GPtrArray *, field, parent);
        g_ptr_array_set_size(objects, (int)first);
        for (guint i = 0; i < count; i++)
            g_ptr_array_add(objects, table->new_object());
    }
    LsRows rows = ls_field_rows(field, parent);
    for (const LsField *own = table->fields; own < table->fields + table->n_fields; own++) {
        gboolean is_list = own->coding == LS_CODING_STRINGS || own->member == LS_MEMBER_ARRAY;
        for (guint i = first; is_list && i < first + count; i++)
            add_empty_list(own, ls_rows_at(rows, i));
    }
    return rows;
}
