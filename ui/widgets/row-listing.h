/* The rows that a table shows at one moment: sorted, cut to a length that GTK handles at once, and filled
 * only where they are open. It is made off the main thread, and immutable afterwards.
 *
 *   source  what a table shows: some data, and the functions that read it
 *   item    a pointer into that data, which stands for one row
 *   id      tells a row from all others, and is the same in every snapshot */
#pragma once

#include <glib.h>

typedef enum {
    LS_COLUMN_NAME,    /* takes the spare width, the expanders and the dimmed detail */
    LS_COLUMN_WORD,    /* sorted by its value */
    LS_COLUMN_FIGURE,  /* aligned to the right */
    LS_COLUMN_COST,    /* a figure over a bar */
    LS_COLUMN_HISTORY, /* a small chart */
} LsColumnKind;

typedef struct {
    const char *title; /* untranslated, as is the tooltip */
    LsColumnKind kind;
    int chars;
    const char *tooltip; /* or NULL */
} LsColumn;

enum { LS_MAX_COLUMNS = 8, LS_UNSORTED = -1 };

/* Only list() may change the data, and never what an item shows: the others run on two threads at once. */
typedef struct {
    const LsColumn *columns;
    guint n_columns;
    int sort_column;           /* at first; or LS_UNSORTED */
    gboolean opens_costliest;  /* a row opens by itself if it has most of the whole in that column */
    gboolean waits_for_choice; /* no row is selected until the user chooses one */

    /* The items below `parent`, or at the top if that is NULL. The array is the caller's. */
    GPtrArray *(*list)(gpointer data, gpointer parent);
    /* Tells the item from its siblings. */
    guint64 (*key)(gpointer data, gpointer item);
    char *(*text)(gpointer data, gpointer item, guint column);
    double (*value)(gpointer data, gpointer item, guint column);
    GDestroyNotify free_data;

    /* These may be NULL. */
    char *(*detail)(gpointer data, gpointer item);
    gboolean (*has_children)(gpointer data, gpointer item);
    gboolean (*matches)(gpointer data, gpointer item); /* rows at the top that do not are left out */
    double (*whole)(gpointer data);                    /* a full bar; otherwise each column's largest value */
    const GArray *(*history)(gpointer data, gpointer item); /* LsGrowthPoint */
} LsTableKind;

typedef struct {
    const LsTableKind *kind;
    gpointer data;
} LsRowSource;

/* Takes `data`. */
LsRowSource *ls_row_source_new(const LsTableKind *kind, gpointer data);
LsRowSource *ls_row_source_ref(LsRowSource *source);
void ls_row_source_unref(LsRowSource *source);

/* For list(): a pointer to each element. */
GPtrArray *ls_items_of_array(const GArray *array);

/* How the user has arranged a table. */
typedef struct {
    int sort_column;
    gboolean descending;
    GHashTable
        *lengths;   /* the id of a row that was opened to the most children to show; 0 once it is closed */
    guint64 chosen; /* the id of a row that is shown wherever it ranks, or 0 */
} LsArrangement;

enum { LS_TOP_ID = 1, LS_FIRST_ROWS = 200, LS_MORE_ROWS = 400, LS_MOST_ROWS = 1000 };

void ls_arrangement_init(LsArrangement *arrangement, const LsArrangement *copied_or_null);
void ls_arrangement_clear(LsArrangement *arrangement);
void ls_arrangement_set_length(LsArrangement *arrangement, guint64 id, guint length);
guint ls_arrangement_get_length(const LsArrangement *arrangement, guint64 id, guint otherwise);

guint64 ls_row_id(guint64 parent_id, guint64 key);

typedef struct LsRowListing LsRowListing;

typedef struct {
    const LsRowListing *listing;
    guint64 id;
    gpointer item;       /* NULL in a row that stands for those left out, or for children not yet listed */
    guint left_out;      /* in such a row; 0 for children not yet listed */
    gboolean open;       /* its children are listed */
    GPtrArray *children; /* LsRow; NULL if it has none */
} LsRow;

struct LsRowListing {
    LsRowSource *source;
    LsRow top;
    guint depth;
    double whole[LS_MAX_COLUMNS];
};

LsRowListing *ls_row_listing_new(LsRowSource *source, const LsArrangement *arrangement);
void ls_row_listing_free(LsRowListing *listing);
