/* What a scan takes for roots and pointers, in made-up images. */
#include "graph/marker.h"
#include "scan/scan.h"
#include "support/made-up-image.h"

#define HEAP G_GUINT64_CONSTANT(0x550000000000)
#define MAPPED G_GUINT64_CONSTANT(0x7f0000000000)
#define STACK G_GUINT64_CONSTANT(0x7ffc00000000)
#define PAGE ((guint64)LS_PAGE_SIZE)

/* The block under test, and the middle of the stack. */
#define BLOCK (HEAP + 0x100)
#define SP (STACK + 8 * PAGE)
enum { BLOCK_SIZE = 77, MOST_BLOCKS = 16 };

typedef struct {
    MadeUpImage *image;
    LsStoppedThread *thread;
    LsMapping *mapped;
    LsBlockList *blocks;
    LsHints *hints;
} Fixture;

static void add_block(Fixture *fixture, guint64 address, guint64 size)
{
    ls_block_list_add(fixture->blocks, (LsGraphBlock){address, size},
                      LS_FIRST_STACK + fixture->blocks->n_blocks, 0);
}

static void set_up(Fixture *fixture, gconstpointer unused)
{
    MadeUpImage *image = fixture->image = made_up_image();
    made_up_mapping(image, HEAP, 16 * PAGE, "rw-p", "[heap]");
    made_up_mapping(image, MAPPED, 128 * PAGE, "rw-p", "");
    made_up_mapping(image, STACK, 16 * PAGE, "rw-p", "[stack]");
    fixture->mapped = &g_array_index(image->mappings, LsMapping, 1);
    fixture->thread = &g_array_index(image->image.threads, LsStoppedThread, 0);
    fixture->thread->sp = SP;
    fixture->thread->live_bottom = SP - 128;
    fixture->hints = ls_hints_new();
    fixture->hints->layout.stack_end = STACK + 15 * PAGE;
    fixture->blocks = ls_block_list_new(MOST_BLOCKS);
    add_block(fixture, BLOCK, BLOCK_SIZE);
}

static void tear_down(Fixture *fixture, gconstpointer unused)
{
    ls_image_free(&fixture->image->image);
    ls_block_list_unref(fixture->blocks);
    g_clear_pointer(&fixture->hints, ls_hints_unref);
}

static LsScan *scan_image(const Fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    LsScan *scan = ls_scan_read(&fixture->image->image, fixture->blocks, fixture->hints, NULL, &error);
    g_assert_no_error(error);
    ls_scan_link(scan);
    return scan;
}

/* A letter for each block: reachable, possible, lost or indirect. */
static const char *verdicts_of(const Fixture *fixture)
{
    static const char letters[] = {[LS_VERDICT_REACHABLE] = 'r',
                                   [LS_VERDICT_POSSIBLE] = 'p',
                                   [LS_VERDICT_LOST] = 'l',
                                   [LS_VERDICT_INDIRECT] = 'i'};
    static char text[MOST_BLOCKS + 1];
    g_autoptr(LsScan) scan = scan_image(fixture);
    g_autoptr(LsCheck) check = ls_check_new();
    g_autofree guint8 *verdicts = ls_mark_and_sweep(scan->graph, NULL, NULL, NULL, check);
    for (guint32 i = 0; i < scan->graph->n_blocks; i++)
        text[i] = letters[verdicts[i]];
    text[scan->graph->n_blocks] = '\0';
    return text;
}

/* The verdicts while that word is at that address. */
static const char *verdicts_with(const Fixture *fixture, guint64 address, guint64 word)
{
    made_up_store(fixture->image, address, word);
    const char *verdicts = verdicts_of(fixture);
    made_up_store(fixture->image, address, 0);
    return verdicts;
}

#define assert_verdicts(fixture, expected) g_assert_cmpstr(verdicts_of(fixture), ==, expected)
#define assert_with(fixture, address, word, expected)                                                        \
    g_assert_cmpstr(verdicts_with(fixture, address, word), ==, expected)
#define assert_root(fixture, address) assert_with(fixture, address, BLOCK, "r")
#define assert_no_root(fixture, address) assert_with(fixture, address, BLOCK, "l")

static guint64 count_unreadable(const Fixture *fixture)
{
    g_autoptr(LsScan) scan = scan_image(fixture);
    return scan->bytes_unreadable;
}

static void test_stack(Fixture *fixture, gconstpointer unused)
{
    assert_root(fixture, SP + PAGE);
    assert_root(fixture, SP - 128);
    assert_no_root(fixture, SP - 136);
}

static void test_side_stack(Fixture *fixture, gconstpointer unused)
{
    fixture->thread->sp = fixture->thread->live_bottom = MAPPED + PAGE;
    assert_root(fixture, STACK);
}

static void test_block_as_stack(Fixture *fixture, gconstpointer unused)
{
    fixture->thread->sp = fixture->thread->live_bottom = BLOCK + 64;
    assert_verdicts(fixture, "r");
}

static void test_ended_main_thread(Fixture *fixture, gconstpointer unused)
{
    *fixture->thread = (LsStoppedThread){.tid = MADE_UP_PID + 1, .sp = MAPPED, .live_bottom = MAPPED};
    assert_no_root(fixture, SP + PAGE);
    assert_root(fixture, fixture->hints->layout.stack_end);
}

static void test_registers(Fixture *fixture, gconstpointer unused)
{
    fixture->thread->words[2] = BLOCK;
    fixture->thread->n_words = 2;
    assert_verdicts(fixture, "l");
    fixture->thread->n_words = 3;
    assert_verdicts(fixture, "r");
}

static void test_asker(Fixture *fixture, gconstpointer unused)
{
    fixture->thread->descriptor = MAPPED;
    fixture->thread->words[fixture->thread->n_words++] = BLOCK;
    fixture->hints->asker = (LsAsker){MAPPED, {.stack_pointer = SP + PAGE, .registers = {SP, SP + 16}}};
    assert_no_root(fixture, SP + 16);
    assert_root(fixture, SP + 8);
    assert_root(fixture, SP + PAGE);
    g_assert_cmphex(fixture->thread->sp, ==, SP);
}

static void test_allocators_memory(Fixture *fixture, gconstpointer unused)
{
    assert_no_root(fixture, HEAP + PAGE);
    ls_range_map_set(fixture->hints->mappers, HEAP + PAGE, HEAP + 2 * PAGE, LS_MAPPED_BY_UNKNOWN);
    assert_root(fixture, HEAP + PAGE);

    ls_range_map_set(fixture->hints->mappers, MAPPED, MAPPED + PAGE, LS_MAPPED_BY_ALLOCATOR);
    fixture->hints->layout.dedicated[0] = (LsRange){LS_PAGE_SIZE, 2 * LS_PAGE_SIZE};
    assert_no_root(fixture, MAPPED);
    assert_root(fixture, MAPPED + PAGE);
}

static void test_helpers_memory(Fixture *fixture, gconstpointer unused)
{
    g_array_append_vals(fixture->hints->helper_ranges, &(LsRange){MAPPED + PAGE, MAPPED + 2 * PAGE}, 1);
    assert_root(fixture, MAPPED + PAGE - 8);
    assert_no_root(fixture, MAPPED + PAGE);
    assert_root(fixture, MAPPED + 2 * PAGE);
}

static void test_block_in_mapping(Fixture *fixture, gconstpointer unused)
{
    add_block(fixture, MAPPED + 16, LS_LARGE_BLOCK);
    assert_with(fixture, MAPPED + 16, BLOCK, "il");
    assert_with(fixture, MAPPED + 16 + LS_LARGE_BLOCK, BLOCK, "rl");
}

static void test_declared_root(Fixture *fixture, gconstpointer unused)
{
    ls_range_map_set(fixture->hints->declared_roots, HEAP + PAGE, HEAP + PAGE + 8, 0);
    assert_root(fixture, HEAP + PAGE);
    assert_no_root(fixture, HEAP + PAGE + 8);
}

static void test_page_states(Fixture *fixture, gconstpointer unused)
{
    made_up_page(fixture->image, MAPPED, LS_PAGE_SWAPPED, TRUE);
    assert_root(fixture, MAPPED);
    made_up_page(fixture->image, MAPPED, LS_PAGE_RESIDENT | LS_PAGE_OF_FILE, TRUE);
    assert_no_root(fixture, MAPPED);
    fixture->mapped->shared = TRUE;
    assert_root(fixture, MAPPED);
    fixture->mapped->is_device = TRUE;
    assert_no_root(fixture, MAPPED);
}

static void test_kernel_pointer(Fixture *fixture, gconstpointer unused)
{
    g_array_append_vals(fixture->image->kernel_pointers, &(guint64){BLOCK}, 1);
    assert_verdicts(fixture, "r");
}

static void test_no_hints(Fixture *fixture, gconstpointer unused)
{
    g_clear_pointer(&fixture->hints, ls_hints_unref);
    assert_root(fixture, SP);
    assert_root(fixture, MAPPED);
    assert_no_root(fixture, HEAP + PAGE);
}

static void test_failures(Fixture *fixture, gconstpointer unused)
{
    MadeUpImage *image = fixture->image;
    const struct {
        gboolean *fault;
        const char *word;
    } cases[] = {{&image->lacks_mappings, "mappings"},
                 {&image->lacks_pages, "pages"},
                 {&image->lacks_kernel_pointers, "kernel"},
                 {&image->is_gone, "killed"}};
    made_up_store(image, MAPPED, BLOCK);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        *cases[i].fault = TRUE;
        g_assert_null(ls_scan_read(&image->image, fixture->blocks, fixture->hints, NULL, &error));
        g_assert_nonnull(strstr(error->message, cases[i].word));
        *cases[i].fault = FALSE;
    }
}

static void test_pages_of_block_fail(Fixture *fixture, gconstpointer unused)
{
    add_block(fixture, HEAP + PAGE, 8 * PAGE);
    fixture->image->lacks_pages = TRUE;
    g_assert_null(ls_scan_read(&fixture->image->image, fixture->blocks, fixture->hints, NULL, NULL));
}

static void test_unreadable(Fixture *fixture, gconstpointer unused)
{
    made_up_page(fixture->image, MAPPED, LS_PAGE_RESIDENT, FALSE);
    made_up_page(fixture->image, BLOCK, LS_PAGE_RESIDENT, FALSE);
    g_assert_cmpuint(count_unreadable(fixture), ==, PAGE + BLOCK_SIZE / 8 * 8UL);
}

/* In a root, in a small block and in a large one. Linux 6.13 shows a guard page as merely swapped out. */
static void test_guard_pages(Fixture *fixture, gconstpointer unused)
{
    add_block(fixture, HEAP + PAGE + 16, 2 * PAGE);
    add_block(fixture, HEAP + 4 * PAGE, 8 * PAGE);
    made_up_store(fixture->image, MAPPED + PAGE, HEAP + PAGE + 16);
    made_up_store(fixture->image, HEAP + 3 * PAGE, HEAP + 4 * PAGE);
    made_up_store(fixture->image, HEAP + 6 * PAGE, BLOCK);
    for (guint has_bit = 0; has_bit <= 1; has_bit++) {
        const guint64 guards[] = {MAPPED, HEAP + 2 * PAGE, HEAP + 5 * PAGE};
        for (gsize i = 0; i < G_N_ELEMENTS(guards); i++)
            made_up_page(fixture->image, guards[i], LS_PAGE_SWAPPED | has_bit * LS_PAGE_GUARD, FALSE);
        g_assert_cmpuint(count_unreadable(fixture), ==, 0);
        assert_verdicts(fixture, "rrr");
    }
}

/* Where the kernel lets nobody read protected pages, one that is really swapped out looks the same. */
static void test_protected_swapped_page(Fixture *fixture, gconstpointer unused)
{
    fixture->mapped->readable = fixture->mapped->writable = FALSE;
    made_up_page(fixture->image, MAPPED, LS_PAGE_SWAPPED, FALSE);
    g_assert_cmpuint(count_unreadable(fixture), ==, 0);
    fixture->mapped->swapped_bytes = PAGE;
    g_assert_cmpuint(count_unreadable(fixture), ==, PAGE);
}

static void add(const char *path, void (*test)(Fixture *, gconstpointer))
{
    g_test_add(path, Fixture, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("/scan/roots/stack", test_stack);
    add("/scan/roots/side-stack", test_side_stack);
    add("/scan/roots/block-as-stack", test_block_as_stack);
    add("/scan/roots/ended-main-thread", test_ended_main_thread);
    add("/scan/roots/registers", test_registers);
    add("/scan/roots/asker", test_asker);
    add("/scan/roots/allocators-memory", test_allocators_memory);
    add("/scan/roots/helpers-memory", test_helpers_memory);
    add("/scan/roots/block-in-mapping", test_block_in_mapping);
    add("/scan/roots/declared", test_declared_root);
    add("/scan/roots/page-states", test_page_states);
    add("/scan/roots/kernel", test_kernel_pointer);
    add("/scan/roots/no-hints", test_no_hints);
    add("/scan/failing/image", test_failures);
    add("/scan/failing/pages-of-block", test_pages_of_block_fail);
    add("/scan/failing/memory", test_unreadable);
    add("/scan/guard/pages", test_guard_pages);
    add("/scan/guard/protected-swapped-page", test_protected_swapped_page);
    return g_test_run();
}
