/* The lines, names and tables that all parts of a page use. */
#include "report/page.h"

#include "snapshot/wording.h"

#include <glib/gi18n.h>

void ls_page_line(LsPage *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    page->style->line(page, text);
}

char *ls_page_name_frame(LsPage *page, const LsFrame *frame)
{
    guint32 module = ls_symbols_location(page->report->symbols, frame->location)->module;
    if (page->lineless && module != LS_NO_MODULE && !frame->file)
        page->lineless[module] = TRUE;
    return ls_format_frame(page->report->symbols, frame);
}

char *ls_page_name_site(LsPage *page, const LsProcess *process, LsStackId stack)
{
    return ls_page_name_frame(page, ls_functions_site(page->report->functions, process->stacks, stack));
}

char *ls_page_name_process(const LsProcess *process)
{
    g_autofree char *command = ls_format_command(process->command);
    g_autofree char *shortened = ls_text_shorten(command, 100);
    g_autofree char *state = ls_format_process_state(&process->status);
    if (!process->status.pid)
        return g_strdup_printf("%s (%s)", shortened, state);
    return g_strdup_printf(_("%s (process %d, %s)"), shortened, process->status.pid, state);
}

LsTable *ls_table_new(const char *alignment, const char *const *header)
{
    LsTable *table = g_new(LsTable, 1);
    *table = (LsTable){alignment, header != NULL, g_ptr_array_new_with_free_func(g_free)};
    for (; header && *header; header++)
        g_ptr_array_add(table->cells, g_strdup(*header));
    return table;
}

void ls_table_free(LsTable *table)
{
    g_ptr_array_unref(table->cells);
    g_free(table);
}

void ls_table_add_row(LsTable *table, ...)
{
    va_list cells;
    va_start(cells, table);
    for (const char *column = table->alignment; *column; column++)
        g_ptr_array_add(table->cells, va_arg(cells, char *));
    va_end(cells);
}
