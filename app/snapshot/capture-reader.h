/* What the readers of all formats share: the unpacked body, and the filling of a snapshot's fields. Nothing
 * in the file is trusted. After the first failure every call does nothing, and reads give zeroes. */
#pragma once

#include "snapshot/capture-format.h"

#include <stdio.h>
#include <zstd.h>

enum { LS_READER_BUFFER_SIZE = 128 * 1024 };

typedef struct {
    const guint8 *at, *end; /* in `plain` */
    FILE *stream;
    GError *error;
    guint64 left;   /* bytes that the header promises and that are not yet unpacked */
    guint64 budget; /* bytes that rows and copies may still take: many rows can name one long string */
    LsSymbols *symbols;
    GPtrArray *strings;
    GPtrArray *kept; /* for each of `strings`, the copy that the symbols own, or NULL */
    ZSTD_DCtx *unpacker;
    ZSTD_inBuffer in;
    gboolean at_end; /* of the zstd frame, whose checksum has then been verified */
    guint8 packed[LS_READER_BUFFER_SIZE], plain[LS_READER_BUFFER_SIZE];
} LsCaptureReader;

/* Reads the header, and gives the format's version. */
LsCaptureReader *ls_reader_open(FILE *stream, LsSymbols *symbols, guint32 *version);

/* Makes sure that the body has ended, and frees the reader. */
gboolean ls_reader_close(LsCaptureReader *reader, GError **error);

/* `where` is an untranslated word. */
void ls_capture_set_damaged(GError **error, const char *where);
void ls_reader_refuse(LsCaptureReader *reader, const char *where);

gboolean ls_reader_refill(LsCaptureReader *reader);

static inline guint8 ls_reader_byte(LsCaptureReader *reader)
{
    return G_LIKELY(reader->at < reader->end) || ls_reader_refill(reader) ? *reader->at++ : 0;
}

/* A little-endian number of that many bytes. */
static inline guint64 ls_reader_fixed(LsCaptureReader *reader, guint size)
{
    guint64 number = 0;
    if (reader->end - reader->at >= (gssize)sizeof number) {
        memcpy(&number, reader->at, sizeof number);
        reader->at += size;
        return GUINT64_FROM_LE(number) & G_MAXUINT64 >> (64 - 8 * size);
    }
    for (guint i = 0; i < size; i++)
        number |= (guint64)ls_reader_byte(reader) << 8 * i;
    return number;
}

/* Takes the text. Returns its number, by which the functions below name it; 0 stands for none. */
guint64 ls_reader_add_string(LsCaptureReader *reader, char *text);
const char *ls_reader_string(LsCaptureReader *reader, guint64 number);

void ls_reader_set_string(LsCaptureReader *reader, const LsField *field, gpointer row, guint64 number);

/* `numbers` holds guint64. */
void ls_reader_set_strings(LsCaptureReader *reader, const LsField *field, gpointer row,
                           const GArray *numbers);

static inline void ls_reader_set_number(LsCaptureReader *reader, const LsField *field, gpointer row,
                                        guint64 number)
{
    if (field->size == sizeof(guint64))
        memcpy((char *)row + field->offset, &number, sizeof number);
    else if (field->size == sizeof(guint32))
        LS_FIELD_VALUE(guint32, field, row) = number;
    else if (field->size == sizeof(guint16))
        LS_FIELD_VALUE(guint16, field, row) = number;
    else
        LS_FIELD_VALUE(guint8, field, row) = number;
    if (ls_field_number(field, row) != number)
        ls_reader_refuse(reader, field->name);
}

/* Makes `field` of `parent` hold `first + count` rows, of which the last `count` are blank. */
LsRows ls_reader_add_rows(LsCaptureReader *reader, const LsField *field, gpointer parent, guint first,
                          guint count);

void ls_read_format_1(LsCaptureReader *reader, LsSnapshot *snapshot);
