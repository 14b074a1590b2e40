/* What the capture's writer and readers share. docs/formats.md describes the file. */
#pragma once

#include "snapshot/snapshot.h"

#define LS_CAPTURE_MAGIC "\x89LSCOPE\n"
#define LS_CAPTURE_LIMIT (G_GUINT64_CONSTANT(4) * 1000 * 1000 * 1000) /* unpacked bytes */

enum { LS_CAPTURE_VERSION = 2, LS_MOST_ROWS_IN_BATCH = 16384 };

/* Little-endian. */
typedef struct {
    char magic[8] __attribute__((nonstring));
    guint32 version;
    guint32 megabytes; /* that the rows take in memory, so that a reader can refuse at once */
    guint64 unpacked_size;
} LsCaptureHeader;
G_STATIC_ASSERT(sizeof(LsCaptureHeader) == 24);

/* How a column's values are written. The numbers are part of the format. */
typedef enum {
    LS_CODING_NUMBER,
    LS_CODING_SIGNED,
    LS_CODING_STEP, /* the difference from the row before */
    LS_CODING_BACK, /* the row's own index less the value */
    LS_CODING_REAL,
    LS_CODING_STRING,
    LS_CODING_STRINGS,
    LS_CODING_TABLE,
    LS_N_CODINGS,
} LsCoding;

/* A string is written as one of these, or as LS_STRING_FIRST plus its index among those written before. */
enum { LS_STRING_NONE, LS_STRING_NEW, LS_STRING_FIRST };

/* How a struct holds a field. */
typedef enum {
    LS_MEMBER_NUMBER,  /* an integer, an enum or a double */
    LS_MEMBER_STRING,  /* char *, owned */
    LS_MEMBER_NAME,    /* const char *, kept by the symbols */
    LS_MEMBER_CHARS,   /* char[16] */
    LS_MEMBER_STRV,    /* char ** */
    LS_MEMBER_STRINGS, /* a GPtrArray of strings */
    LS_MEMBER_ARRAY,   /* a GArray of rows */
    LS_MEMBER_OBJECTS, /* a GPtrArray of rows */
    LS_MEMBER_INLINE,  /* a C array of rows */
} LsMember;

/* What a loaded value must be. */
typedef enum {
    LS_RULE_NONE,
    LS_RULE_TIME,
    LS_RULE_STACK,         /* one of its process's or explanation's, with a frame */
    LS_RULE_STACK_OR_ROOT, /* for a stack that may be absent, which a missing column also gives */
} LsValueRule;

/* The fields of a table's rows. */
typedef struct LsSchema LsSchema;

typedef struct {
    const char *name; /* its tag in the file */
    gsize offset, size;
    LsMember member;
    LsCoding coding;
    const LsSchema *table; /* of a member that has rows */
    LsValueRule rule;
    guint32 limit; /* values stay below it; 0 for none */
} LsField;

struct LsSchema {
    const LsField *fields;
    guint n_fields;
    gsize row_size;
    GArray *(*new_array)(void);   /* for rows that own memory, where the parent's constructor makes none */
    gpointer (*new_object)(void); /* for LS_MEMBER_OBJECTS */
};

/* A capture's body is one row of each, in this order. */
extern const LsSchema ls_symbols_schema, ls_run_schema;

/* NULL if the table has no such field. */
const LsField *ls_schema_find_field(const LsSchema *table, const char *name);

typedef struct {
    char *data;
    guint count;
    gsize stride; /* 0 if `data` is an array of pointers to the rows */
} LsRows;

/* The rows that `field` holds in `parent`. */
LsRows ls_field_rows(const LsField *field, gconstpointer parent);

static inline LsRows ls_one_row(gconstpointer row)
{
    return (LsRows){(char *)row, 1, 1};
}

static inline gpointer ls_rows_at(LsRows rows, guint index)
{
    return rows.stride ? rows.data + index * rows.stride : ((gpointer *)rows.data)[index];
}

#define LS_FIELD_VALUE(Type, field, row) (*(Type *)((char *)(row) + (field)->offset))

/* Of a double, its bits. */
static inline guint64 ls_field_number(const LsField *field, gconstpointer row)
{
    guint64 wide = 0;
    switch (field->size) {
    case sizeof(guint8):
        return LS_FIELD_VALUE(const guint8, field, row);
    case sizeof(guint16):
        return LS_FIELD_VALUE(const guint16, field, row);
    case sizeof(guint32):
        return field->coding == LS_CODING_SIGNED ? (guint64)LS_FIELD_VALUE(const gint32, field, row)
                                                 : LS_FIELD_VALUE(const guint32, field, row);
    default:
        memcpy(&wide, (const char *)row + field->offset, sizeof wide);
        return wide;
    }
}

/* NULL if the snapshot keeps the promises of snapshot.h; else the untranslated name of a part that does not.
 */
const char *ls_snapshot_find_fault(const LsSnapshot *snapshot);
