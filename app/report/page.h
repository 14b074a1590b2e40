/* A report for people. The page-*.c files decide what it says, once; text.c and html.c give it its look.
 * Every string that reaches a style is safe text, and still needs escaping for markup. */
#pragma once

#include "analysis/explanation-text.h"
#include "analysis/measure.h"
#include "report/writers.h"

typedef struct {
    const char *alignment; /* a letter for each column: l or r */
    gboolean has_header;
    GPtrArray *cells; /* row by row */
} LsTable;

typedef struct LsPage LsPage;

typedef struct {
    /* These bound the page's length. */
    guint most_processes, most_leaks, most_rows, most_callers;
    guint longest_list;      /* bytes, of names on one line */
    gboolean shows_contents; /* of blocks, which a page that is passed on must not have */
    gboolean exhaustive;     /* it also has the sections that the diagnosis does not call for */

    void (*heading)(LsPage *page, guint level, const char *text); /* 1 for a process, 2 within it */
    void (*line)(LsPage *page, const char *text);
    void (*warning)(LsPage *page, const char *text);
    void (*table)(LsPage *page, const LsTable *table);
    /* `frames` is as ls_stack_frames() gives it, and `notes` holds strings. `explanation` may be NULL. */
    void (*stack)(LsPage *page, const char *title, const GPtrArray *frames, gboolean cut,
                  const GPtrArray *notes, const LsExplanationText *explanation);
    void (*figures)(LsPage *page, const LsProcess *process); /* or NULL */
} LsPageStyle;

struct LsPage {
    const LsReport *report;
    const LsPageStyle *style;
    gpointer data;    /* the style's own */
    guint8 *lineless; /* for each module, whether the page shows a frame of it without a line */
    gboolean is_full; /* the style has no room for more stacks of leaks */
};

/* All that follows the diagnosis. */
void ls_page_write(const LsReport *report, const LsPageStyle *style, gpointer data);

/* Returns whether there are any. */
gboolean ls_page_add_leaks(LsPage *page);
void ls_page_add_leak(LsPage *page, const LsProcess *process, const LsLeak *leak);
void ls_page_add_suppressed(LsPage *page, gboolean in_one_line);
void ls_page_add_system_tools(LsPage *page);

void ls_page_add_check(LsPage *page, const LsProcess *process);
void ls_page_add_growth(LsPage *page, const LsProcess *process);
void ls_page_add_types(LsPage *page, const LsProcess *process);
void ls_page_add_retained(LsPage *page, const LsProcess *process);

void ls_page_add_resident(LsPage *page, const LsProcess *process);
void ls_page_add_sites(LsPage *page, const LsProcess *process, LsMeasure measure);
void ls_page_add_samples(LsPage *page, const LsProcess *process);
void ls_page_add_accesses(LsPage *page, const LsProcess *process);
void ls_page_add_missing_symbols(LsPage *page);

void ls_page_line(LsPage *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "parse_header (http.c:118)", for a frame or for the site of a stack. */
char *ls_page_name_frame(LsPage *page, const LsFrame *frame);
char *ls_page_name_site(LsPage *page, const LsProcess *process, LsStackId stack);

/* "./server -p 80 (process 4242, running)" */
char *ls_page_name_process(const LsProcess *process);

/* Appends the title and a line for each LsHolder to `notes`. */
void ls_page_note_chain(LsPage *page, const LsProcess *process, const GArray *steps, const char *title,
                        GPtrArray *notes);
void ls_page_add_stack(LsPage *page, const LsProcess *process, LsStackId stack, const char *title,
                       const GPtrArray *notes, const LsExplanation *explanation);

/* `header` is a NULL-terminated list, or NULL. */
LsTable *ls_table_new(const char *alignment, const char *const *header);
void ls_table_free(LsTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsTable, ls_table_free)

/* Takes an allocated string for each column. */
void ls_table_add_row(LsTable *table, ...);

/* These write as the text report does. Unless `whole`, a long stack or name is shortened. The second
 * returns the number of lines. */
void ls_text_write_table(FILE *out, const LsTable *table);
guint ls_text_write_frames(const LsReport *report, const GPtrArray *frames, gboolean cut, gboolean whole);
void ls_text_write_explanation(const LsReport *report, const LsExplanationText *text);

/* One line, if something is lost and nothing is explained. */
void ls_text_suggest_explaining(const LsReport *report);
