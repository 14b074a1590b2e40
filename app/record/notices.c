#include "record/notices.h"

#include "process/live-image.h"
#include "process/proc-files.h"
#include "suppress/suppression-reader.h"
#include "symbols/elf-file.h"

void ls_find_sanitizer_functions(int pid, LsSettings *settings)
{
    static const char *const names[LS_N_SANITIZER_FUNCTIONS] = {
        [LS_SANITIZER_SUPPRESSIONS] = "__lsan_default_suppressions",
        [LS_SANITIZER_OPTIONS] = "__lsan_default_options",
        [LS_SANITIZER_IS_TURNED_OFF] = "__lsan_is_turned_off",
    };
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", pid);
    g_autoptr(LsElfFile) file = ls_elf_file_open(path);
    for (int i = 0; file && i < LS_N_SANITIZER_FUNCTIONS; i++)
        settings->sanitizer_functions[i] = ls_elf_file_find_function(file, names[i]);
}

typedef struct {
    LsRange module;
    GArray *words; /* guint64: what its data has that may point to a block */
    LsProcessRules *rules;
} Unload;

static void collect_words(const Unload *unload, const LsImage *image, LsRange pages)
{
    guint64 words[LS_SMALLEST_PAGE / sizeof(guint64)];
    for (guint64 address = pages.start; address < pages.end; address += sizeof words) {
        gsize size = MIN(sizeof words, pages.end - address);
        ls_image_read(image, address, words, size);
        for (gsize i = 0; i < size / sizeof *words; i++) {
            if (words[i] >= LS_PAGE_SIZE && words[i] >> LS_ADDRESS_BITS == 0 &&
                !ls_range_contains(unload->module, words[i]))
                g_array_append_val(unload->words, words[i]);
        }
    }
}

static void flag_orphans(LsRecording *recording, gpointer data)
{
    const Unload *unload = data;
    guint32 module = ls_code_map_find_module(recording->facts->code, unload->module.start);
    g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < unload->words->len; i++) {
        LsBlock *block = ls_heap_find_covering(recording->heap, g_array_index(unload->words, guint64, i));
        if (block && !block->orphaned) {
            block->orphaned = TRUE;
            g_hash_table_add(stacks, GUINT_TO_POINTER(ls_heap_bucket(recording->heap, block->bucket)->stack));
        }
    }
    ls_process_rules_note_unload(unload->rules, module, stacks);
}

static void take_unload(LsReader *reader, const LsImage *image, LsRange module, LsProcessRules *rules)
{
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(guint64));
    Unload unload = {module, words, rules};
    for (LsPageWalk pages = {image, module, LS_PAGES_WRITTEN}; ls_page_walk_next(&pages);)
        collect_words(&unload, image, pages.run);
    ls_reader_call(reader, flag_orphans, &unload);
}

static char *read_text(const LsImage *image, LsRange range)
{
    gsize length = MIN(range.end - range.start, LS_LARGEST_SUPPRESSION_FILE + 1);
    char *text = g_malloc0(length + 1);
    ls_image_read(image, range.start, text, length);
    return text;
}

/* LeakSanitizer looks for a relative name in the current folder, and then beside the executable. */
static void take_options(int pid, const char *options, LsProcessRules *rules)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", pid), *folder = g_file_read_link(link, NULL);
    g_autofree char *executable = ls_read_executable(pid);
    g_autofree char *beside = executable ? g_path_get_dirname(executable) : NULL;
    ls_process_rules_add_options(rules, options, (const char *[]){folder ?: link, beside, NULL});
}

static void note_subreaper(LsRecording *recording, gpointer unused)
{
    g_atomic_int_set(&recording->run->has_subreaper, TRUE);
}

void ls_take_notice(LsReader *reader, int pid, const LsRequestEvent *notice, LsProcessRules *rules)
{
    if (notice->value == LS_NOTICE_SUBREAPER) {
        ls_reader_call(reader, note_subreaper, NULL);
        return;
    }
    if (notice->value == LS_NOTICE_SANITIZER_ON || notice->value == LS_NOTICE_SANITIZER_OFF) {
        ls_process_rules_turn_off(rules, notice->value == LS_NOTICE_SANITIZER_OFF);
        return;
    }
    g_autoptr(LsImage) image = ls_live_image_open(pid, NULL, NULL);
    LsRange range = notice->registers;
    if (!image || range.end - range.start > G_MAXUINT32)
        return;
    g_autofree char *text = notice->value == LS_NOTICE_UNLOAD ? NULL : read_text(image, range);
    if (notice->value == LS_NOTICE_UNLOAD)
        take_unload(reader, image, range, rules);
    else if (notice->value == LS_NOTICE_SANITIZER_RULES)
        ls_process_rules_add_text(rules, text);
    else if (notice->value == LS_NOTICE_SANITIZER_OPTIONS)
        take_options(pid, text, rules);
}
