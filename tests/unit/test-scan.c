/* What a scan takes for roots and pointers, in made-up images. */
#include "arch/abi.h"
#include "graph/holders.h"
#include "graph/marker.h"
#include "scan/scan.h"
#include "scan/unaligned.h"
#include "support/made-up-heap.h"
#include "support/made-up-image.h"

#include <elf.h>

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
    fixture->thread->thread_pointer = MAPPED;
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

/* The loader's segments lie far apart on AArch64. */
static void test_hole_in_module(Fixture *fixture, gconstpointer unused)
{
    const guint64 module = STACK + 32 * PAGE;
    const struct {
        Elf64_Ehdr header;
        Elf64_Phdr segments[2];
    } head = {{ELFMAG, .e_phoff = sizeof head.header, .e_phnum = 2},
              {{PT_LOAD, .p_memsz = 100}, {PT_LOAD, .p_vaddr = 2 * PAGE + 8, .p_memsz = 100}}};
    made_up_mapping(fixture->image, module, PAGE, "r-xp", "/lib/ld.so");
    made_up_mapping(fixture->image, module + PAGE, PAGE, "rw-s", "/memfd:" LS_MEMORY_FILE_NAME);
    made_up_mapping(fixture->image, module + 2 * PAGE, PAGE, "rw-p", "/lib/ld.so");
    for (gsize at = 0; at < sizeof head; at += sizeof(guint64)) {
        guint64 word;
        memcpy(&word, (const char *)&head + at, sizeof word);
        made_up_store(fixture->image, module + at, word);
    }
    assert_no_root(fixture, module + PAGE);
    assert_root(fixture, module + 2 * PAGE + 8);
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
    g_assert_cmpuint(count_unreadable(fixture), ==, PAGE + (BLOCK_SIZE + 7) / 8 * 8UL);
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

static void test_paged_out(Fixture *fixture, gconstpointer unused)
{
    made_up_page(fixture->image, MAPPED, 0, TRUE);
    assert_no_root(fixture, MAPPED);
    fixture->mapped->shared = TRUE;
    assert_root(fixture, MAPPED);
}

static void test_unseen_requests(Fixture *fixture, gconstpointer unused)
{
    for (guint i = 1; i <= 3; i++)
        ls_block_list_add(fixture->blocks, (LsGraphBlock){BLOCK + i * 0x100UL, 16}, LS_FIRST_STACK + 1, 0);
    made_up_store(fixture->image, BLOCK, BLOCK + 0x100);
    assert_verdicts(fixture, "lill");
    fixture->image->n_unseen_requests = 1;
    assert_verdicts(fixture, "ppll");

    g_autoptr(LsScan) scan = scan_image(fixture);
    LsChain chain;
    ls_find_block_holders(scan->graph, 1, made_up_root_name, NULL, &chain);
    g_assert_cmpuint(chain.steps->len, ==, 2);
    g_array_unref(chain.steps);

    fixture->image->n_unseen_requests = 2;
    assert_verdicts(fixture, "pppp");
}

/* At each byte of a root, of a block's end, and of the seam between two reads of a large block. */
static void test_unaligned(Fixture *fixture, gconstpointer unused)
{
    const guint64 small = HEAP + PAGE, large = MAPPED + PAGE, size = 100 * PAGE;
    add_block(fixture, small, 21);
    add_block(fixture, large, size);
    for (guint64 at = large; at < large + size; at += PAGE)
        made_up_store(fixture->image, at, 0);
    made_up_store(fixture->image, SP, small);
    made_up_store(fixture->image, SP + 8, large);
    for (guint shift = 1; shift < 8; shift++) {
        assert_with(fixture, MAPPED + shift, BLOCK, "prr");
        assert_with(fixture, MAPPED + shift, BLOCK + 1, "lrr");
        assert_with(fixture, small + 8 + shift, BLOCK, shift <= 5 ? "prr" : "lrr");
        assert_with(fixture, large + 64 * PAGE - shift, BLOCK, "prr");
    }
}

/* The search has a shortcut that depends on the blocks' addresses. */
static void test_unaligned_agrees_with_naive_search(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(LsUnalignedWord));
    for (guint round = 0; round < 2000; round++) {
        g_autoptr(LsBlockList) list = ls_block_list_new(4);
        guint64 address = 0x10000, words[40] = {0};
        for (gint32 i = g_rand_int_range(random, 1, 5); i > 0; i--) {
            address += ((guint64)g_rand_int_range(random, 2, 1 << 10) << g_rand_int_range(random, 4, 35));
            ls_block_list_add(list, (LsGraphBlock){address, 16}, LS_FIRST_STACK, 0);
            memcpy((char *)words + g_rand_int_range(random, 0, sizeof words - 7), &address, sizeof address);
        }
        ls_find_unaligned(list, 0, words, G_N_ELEMENTS(words), found);
        guint count = 0;
        for (guint at = 0; at <= sizeof words - sizeof address; at++) {
            memcpy(&address, (char *)words + at, sizeof address);
            if (at % sizeof address && ls_block_list_may_cover(list, address)) {
                g_assert_cmpuint(count, <, found->len);
                g_assert_cmpuint(g_array_index(found, LsUnalignedWord, count++).source, ==, at);
            }
        }
        g_assert_cmpuint(count, ==, found->len);
        for (guint32 i = 0; i < list->n_blocks; i++)
            g_assert_true(ls_block_list_may_cover(list, list->blocks[i].address + 16));
    }
}

static void test_tagged(Fixture *fixture, gconstpointer unused)
{
    for (guint bit = LS_ADDRESS_BITS; bit < 64; bit++) {
        guint64 tag = G_GUINT64_CONSTANT(1) << bit;
        gboolean is_ignored = !ls_untag(tag); /* by the processor */
        assert_with(fixture, MAPPED, tag | BLOCK | !is_ignored, is_ignored ? "r" : "p");
        assert_with(fixture, MAPPED, tag | (BLOCK + 8), is_ignored ? "p" : "l");
    }
}

static void test_past_the_end(Fixture *fixture, gconstpointer unused)
{
    add_block(fixture, BLOCK + 0x100, 32);
    assert_with(fixture, SP, BLOCK + BLOCK_SIZE, "pl");
    assert_with(fixture, MAPPED, BLOCK + BLOCK_SIZE + 1, "ll");
    assert_with(fixture, MAPPED, BLOCK + 0x120, "lp");
    assert_with(fixture, SP, BLOCK + 0x120, "lp");
    fixture->hints->layout.allocator = (LsRange){PAGE, 2 * PAGE};
    assert_with(fixture, MAPPED, BLOCK + 0x120, "ll");
    assert_with(fixture, MAPPED, BLOCK + BLOCK_SIZE, "pl");
    /* Under glibc's malloc, that is also where the next chunk begins. */
    fixture->hints->layout.libc = fixture->hints->layout.allocator;
    made_up_store(fixture->image, BLOCK - 8, 96 | 1);
    made_up_store(fixture->image, BLOCK + 88, 160 | 1);
    assert_with(fixture, SP, BLOCK + 0x120, "ll");
    add_block(fixture, BLOCK + 0x120, 32);
    assert_with(fixture, MAPPED, BLOCK + 0x120, "llr");
}

/* The list's head lies in a block. Only a pointer to a link holds the list surely. */
static void test_list_links(Fixture *fixture, gconstpointer unused)
{
    const guint64 first = BLOCK + 0x100, second = BLOCK + 0x200;
    add_block(fixture, first, 64);
    add_block(fixture, second, 64);
    made_up_store(fixture->image, MAPPED, BLOCK);
    assert_with(fixture, BLOCK, first + 40, "rpl");
    made_up_store(fixture->image, first + 40, second + 40);
    assert_with(fixture, BLOCK, first + 40, "rrr");
    assert_with(fixture, BLOCK, first + 24, "rpp");
    assert_with(fixture, SP, first + 40, "rrr");
    assert_with(fixture, SP, first + 41, "rpp");
}

static void test_lone_link(Fixture *fixture, gconstpointer unused)
{
    add_block(fixture, BLOCK + 0x100, 64);
    made_up_store(fixture->image, MAPPED, BLOCK);
    made_up_store(fixture->image, BLOCK, BLOCK + 0x128);
    assert_with(fixture, BLOCK + 8, BLOCK + 0x128, "rr");
    assert_with(fixture, BLOCK + 16, BLOCK + 0x128, "rp");
}

/* 16 buckets of 24 bytes, and 32 control bytes. */
static void test_hash_table(Fixture *fixture, gconstpointer unused)
{
    const guint64 table = BLOCK + 0x100, control = table + 384;
    add_block(fixture, table, 384 + 16 + LS_HASH_GROUP);
    assert_with(fixture, MAPPED, control, "lp");
    made_up_store(fixture->image, control + 8 + LS_HASH_GROUP, 0xff12ff80ffff00ff);
    assert_with(fixture, MAPPED, control, "lr");
    assert_with(fixture, MAPPED, control - 32, "lp");
    made_up_store(fixture->image, control + 8 + LS_HASH_GROUP, 0xff12ff81ffff00ff);
    assert_with(fixture, MAPPED, control, "lp");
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
    add("/scan/roots/hole-in-module", test_hole_in_module);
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
    add("/scan/roots/paged-out", test_paged_out);
    add("/scan/roots/unseen-requests", test_unseen_requests);
    add("/scan/pointers/unaligned", test_unaligned);
    g_test_add_func("/scan/pointers/unaligned-naively", test_unaligned_agrees_with_naive_search);
    add("/scan/pointers/tagged", test_tagged);
    add("/scan/pointers/past-the-end", test_past_the_end);
    add("/scan/pointers/list-links", test_list_links);
    add("/scan/pointers/lone-link", test_lone_link);
    add("/scan/pointers/hash-table", test_hash_table);
    add("/scan/failing/image", test_failures);
    add("/scan/failing/pages-of-block", test_pages_of_block_fail);
    add("/scan/failing/memory", test_unreadable);
    add("/scan/guard/pages", test_guard_pages);
    add("/scan/guard/protected-swapped-page", test_protected_swapped_page);
    return g_test_run();
}
