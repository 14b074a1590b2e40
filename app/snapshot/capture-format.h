/* The layout of a capture, which its writer and its reader share. docs/formats.md describes it. */
#pragma once

#include "snapshot/snapshot.h"

#define LS_CAPTURE_MAGIC "\x89LSCOPE\n"
#define LS_CAPTURE_LIMIT (G_GUINT64_CONSTANT(4) * 1000 * 1000 * 1000) /* unpacked bytes */

enum { LS_CAPTURE_VERSION = 1 };

typedef struct {
    char magic[8];
    guint32 version;
    guint32 reserved;
    guint64 unpacked_size;
} LsCaptureHeader;

/* The GVariant types of the description. A string is a "u": 0 for none, else its place among the strings,
 * from 1. */
#define LS_VARIANT_HOLDER "(uuut)"
#define LS_VARIANT_CHAIN "(uba" LS_VARIANT_HOLDER ")"
#define LS_VARIANT_RETAINED "(u" LS_VARIANT_HOLDER "(tt)(tt))"
#define LS_VARIANT_CHECK "((uuddddbutt)aua(tt)a" LS_VARIANT_CHAIN "a" LS_VARIANT_RETAINED ")"
#define LS_VARIANT_GROWTH "(u(tt)da(dt)a" LS_VARIANT_HOLDER ")"
#define LS_VARIANT_STATUS "((uiiuibbbdd)(tttttttd)(tutuu)at)"
#define LS_VARIANT_PROCESS "(" LS_VARIANT_STATUS "au(uubt)a" LS_VARIANT_CHECK "a" LS_VARIANT_GROWTH ")"
#define LS_VARIANT_MODULE "(uuxub)"
#define LS_VARIANT_RUN "((uubxubi)aua" LS_VARIANT_MODULE "a" LS_VARIANT_PROCESS ")"
#define LS_VARIANT_DESCRIPTION "(aay" LS_VARIANT_RUN ")"

typedef struct {
    guint32 function, symbol, file;
    guint32 line;
    guint32 location;
} LsFrameRecord;

/* A table of its listed blocks follows each. */
typedef struct {
    guint32 verdict;
    guint32 stack;
    guint32 call;
    guint32 suppression;
    LsAmount amount, indirect, fresh;
} LsLeakRecord;

/* These are stored as they lie in memory, so a change to any of them is a new version of the format. */
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);
G_STATIC_ASSERT(sizeof(LsCaptureHeader) == 24);
G_STATIC_ASSERT(sizeof(LsLocation) == 24);
G_STATIC_ASSERT(sizeof(LsFrameRecord) == 20);
G_STATIC_ASSERT(sizeof(LsStackNode) == 8);
G_STATIC_ASSERT(sizeof(LsThread) == 20);
G_STATIC_ASSERT(sizeof(LsSite) == 56);
G_STATIC_ASSERT(sizeof(LsAccess) == 56);
G_STATIC_ASSERT(sizeof(LsSizeClass) * LS_N_SIZE_CLASSES == 1536);
G_STATIC_ASSERT(sizeof(LsTimelinePoint) == 208);
G_STATIC_ASSERT(sizeof(LsCheckMark) == 16);
G_STATIC_ASSERT(sizeof(LsCohort) == 24);
G_STATIC_ASSERT(sizeof(LsMapRun) == 40);
G_STATIC_ASSERT(sizeof(LsLeakRecord) == 64);
G_STATIC_ASSERT(sizeof(LsListedBlock) == 16);

typedef struct {
    GHashTable *numbers; /* by string */
    GPtrArray *list;     /* the snapshot's own strings */
} LsStringTable;

guint32 ls_string_table_number(LsStringTable *strings, const char *text);

/* A floating variant of LS_VARIANT_RUN. */
GVariant *ls_capture_describe(const LsSnapshot *snapshot, LsStringTable *strings);

/* The strings of a capture that is being read. */
typedef struct {
    const char **list;
    const char **kept; /* those that the symbols already own */
    gsize count;
    guint64 budget;   /* bytes that copies may still take: many records can name one long string */
    gboolean damaged; /* a number was out of range, or the budget ran out */
} LsStringSource;

char *ls_string_source_copy(LsStringSource *strings, guint32 number);
const char *ls_string_source_keep(LsStringSource *strings, guint32 number, LsSymbols *symbols);

/* These make what ls_capture_describe() described, with empty tables. The snapshot has no processes yet. */
LsSnapshot *ls_capture_restore_run(GVariant *run, LsStringSource *strings);
LsProcess *ls_capture_restore_process(GVariant *description, LsStringSource *strings);

/* NULL if every index, enum and time is in range; else the untranslated name of the table where one is not.
 */
const char *ls_snapshot_find_fault(const LsSnapshot *snapshot);
