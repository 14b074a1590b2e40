#include "record/attach/detours.h"

#include "arch/detour.h"
#include "base/error.h"
#include "preload/attach/interface.h"

#include <glib/gi18n.h>
#include <sys/mman.h>

enum { ISLAND_SIZE = LS_MOST_DETOURS * LS_DETOUR_CODE_SIZE, LONGEST_FUNCTION = 1 << 20 };

#define FIELD_OF(table, index, field)                                                                        \
    ((table) + offsetof(LsDetourTable, detours) + (index) * sizeof(LsDetour) + offsetof(LsDetour, field))

static void read_table(const LsImage *image, guint64 address, LsDetourTable *table)
{
    ls_image_read(image, address, table, sizeof *table);
    table->n_detours = MIN(table->n_detours, LS_MOST_DETOURS);
}

static guint64 read_first_word(const LsImage *image, const LsDetour *detour)
{
    guint64 word;
    ls_image_read(image, detour->function.start, &word, sizeof word);
    return word;
}

static gboolean refuse_function(const LsSurvey *survey, const LsDetour *detour, GError **error)
{
    const LsMappedModule *module = ls_ranges_find(survey->modules, detour->function.start);
    g_autofree char *name = g_filename_display_basename(module ? module->path : "?");
    g_set_error(error, LS_ERROR, LS_ERROR_PROGRAM_UNSUPPORTED,
                _("The function at %s+%#lx begins with code that Leakscope cannot move, such as another "
                  "tool’s breakpoint. Start the program with “leakscope-cli run”."),
                name, detour->function.start - (module ? module->bias : 0));
    return FALSE;
}

static gboolean make_code(const LsImage *image, LsRange function, guint64 place, guint64 target,
                          LsDetourCode *code)
{
    gsize size = MAX(function.end - function.start, sizeof(guint64));
    g_autofree guint8 *bytes = size <= LONGEST_FUNCTION ? g_malloc(size) : NULL;
    return bytes && !ls_image_read(image, function.start, bytes, size) &&
           ls_detour_make(bytes, function, place, target, FALSE, code);
}

/* A jump has only so much reach. */
static guint64 find_room_near(const LsImage *image, guint64 address)
{
    g_autoptr(GArray) mappings = ls_image_list_mappings(image) ?: ls_mapping_array_new();
    guint64 size = (ISLAND_SIZE + LS_PAGE_SIZE - 1) & -(guint64)LS_PAGE_SIZE, nearest = 0;
    for (guint i = 1; i < mappings->len; i++) {
        LsRange gap = {g_array_index(mappings, LsMapping, i - 1).range.end,
                       g_array_index(mappings, LsMapping, i).range.start};
        guint64 place = gap.start > address ? gap.start : gap.end - size;
        if (gap.end - gap.start >= size && ABS((gint64)(place - address)) < ABS((gint64)(nearest - address)))
            nearest = place;
    }
    return nearest;
}

static gboolean build_island(LsLoan *loan, const LsSurvey *survey, guint64 address,
                             const LsDetourTable *table, GError **error)
{
    guint64 island = ls_loan_call(loan, ls_survey_libc(survey, "mmap"),
                                  find_room_near(survey->image, survey->layout.libc.start), ISLAND_SIZE,
                                  PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (island == (guint64)MAP_FAILED)
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED,
                            _("It could not map memory for code. Raise its limit on address space, or lift "
                              "the policy that forbids that."));
    if (island == (guint64)MAP_FAILED || loan->error)
        return FALSE;
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(LsWrittenWord));
    for (gsize i = 0; i < table->n_detours; i++) {
        const LsDetour *detour = &table->detours[i];
        guint64 place = island + i * LS_DETOUR_CODE_SIZE;
        LsDetourCode code;
        if (!make_code(survey->image, detour->function, place, FIELD_OF(address, i, target), &code)) {
            if (detour->is_optional)
                continue;
            ls_loan_call(loan, ls_survey_libc(survey, "munmap"), island, ISLAND_SIZE);
            return refuse_function(survey, detour, error);
        }
        for (gsize j = 0; j < G_N_ELEMENTS(code.words); j++)
            ls_words_add(words, place + j * sizeof(guint64), code.words[j]);
        ls_words_add(words, FIELD_OF(address, i, resume), code.resume);
        ls_words_add(words, FIELD_OF(address, i, target), code.resume);
        ls_words_add(words, FIELD_OF(address, i, original), code.original);
        ls_words_add(words, FIELD_OF(address, i, jumping), code.jumping);
    }
    ls_words_add(words, address + offsetof(LsDetourTable, island), island);
    ls_loan_write(loan, words, FALSE);
    return !loan->error;
}

static gboolean is_under_jump(const GArray *places, const LsDetour *detour)
{
    LsRange jump = {detour->function.start + 1, detour->function.start + LS_DETOUR_JUMP_SIZE};
    for (guint i = 0; i < places->len; i++) {
        if (ls_range_contains(jump, g_array_index(places, guint64, i)))
            return TRUE;
    }
    return FALSE;
}

gboolean ls_detours_lay(LsLoan *loan, const LsSurvey *survey, guint64 address, const GArray *places,
                        GError **error)
{
    LsDetourTable table;
    read_table(survey->image, address, &table);
    if (!table.island && !build_island(loan, survey, address, &table, error))
        return FALSE;
    read_table(survey->image, address, &table);
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(LsWrittenWord));
    for (const LsDetour *detour = table.detours; detour < table.detours + table.n_detours; detour++) {
        guint64 word = read_first_word(survey->image, detour);
        if (!detour->resume || word == detour->jumping)
            continue;
        if (word != detour->original)
            return refuse_function(survey, detour, error);
        if (is_under_jump(places, detour)) {
            g_set_error_literal(error, LS_ERROR, LS_ERROR_BUSY,
                                _("Its threads were never all outside the allocator. Try again."));
            return FALSE;
        }
        ls_words_add(words, detour->function.start, detour->jumping);
    }
    ls_loan_write(loan, words, TRUE);
    return !loan->error;
}

void ls_detours_lift(LsLoan *loan, const LsImage *image, guint64 address)
{
    LsDetourTable table;
    read_table(image, address, &table);
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(LsWrittenWord));
    for (const LsDetour *detour = table.detours; detour < table.detours + table.n_detours; detour++) {
        if (detour->resume && read_first_word(image, detour) == detour->jumping)
            ls_words_add(words, detour->function.start, detour->original);
    }
    ls_loan_write(loan, words, TRUE);
}
