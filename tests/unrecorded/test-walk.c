/* The walk lists just the blocks that a program has, with their sizes. */
#include "subject.h"

#include "process/heap-walk.h"
#include "process/live-image.h"

typedef struct {
    const char *name, *way, *tunables;
    guint most_others; /* the blocks that libc has for itself */
} Case;

static const Case cases[] = {
    {"one-thread", "plain", "", 0},
    {"empty", "empty", "", 0},
    {"threads", "threads", "", 6},
    {"forked", "forked", "", 6},
    {"large-arena", "large-arena", "", 1},
    {"moved-break", "moved-break", "", 0},
    {"blocked-break", "blocked-break", "", 0},
    {"one-arena", "threads", "glibc.malloc.arena_max=1", 6},
    {"no-cache", "threads", "glibc.malloc.tcache_count=0", 10},
    {"large-cache", "threads", "glibc.malloc.tcache_count=1000:glibc.malloc.tcache_max=100000", 6},
    {"transparent-huge-pages", "threads", "glibc.malloc.hugetlb=1", 6},
    {"huge-pages", "threads", "glibc.malloc.hugetlb=2", 6},
};

/* Returns the process that has them. */
static int read_blocks(char *text, GHashTable *sizes)
{
    for (; *text != '='; text++) {
        char sign = *text;
        gpointer address = GSIZE_TO_POINTER(g_ascii_strtoull(text + 1, &text, 16));
        gpointer size = GSIZE_TO_POINTER(g_ascii_strtoull(text, &text, 16));
        g_assert_true(sign == '+' ? g_hash_table_insert(sizes, address, size)
                                  : g_hash_table_remove(sizes, address));
    }
    return (int)g_ascii_strtoll(text + 1, NULL, 16);
}

static void test_walk(gconstpointer data)
{
    const Case *test = data;
    g_autofree char *setting = g_strconcat("GLIBC_TUNABLES=", test->tunables, NULL);
    g_autoptr(Subject) subject = subject_start(ARGS("env", setting, subject_path("heaps"), test->way));
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(LsImage) image = ls_live_image_open(read_blocks(subject->out, sizes), NULL, &error);
    g_assert_no_error(error);
    g_autoptr(LsHeapWalk) walk = ls_heap_walk(image, &error);
    g_assert_no_error(error);
    g_assert_false(walk->lacks_mapped_chunks);

    guint n_others = 0;
    guint64 end = 0;
    for (guint i = 0; i < walk->blocks->len; i++) {
        LsWalkedBlock block = g_array_index(walk->blocks, LsWalkedBlock, i);
        gsize size = GPOINTER_TO_SIZE(g_hash_table_lookup(sizes, GSIZE_TO_POINTER(block.address)));
        g_assert_cmphex(block.address, >, end);
        end = block.address + block.size;
        g_assert_cmpuint(block.size, ==, size ?: block.size);
        n_others += !size;
    }
    g_assert_cmpuint(walk->blocks->len - n_others, ==, g_hash_table_size(sizes));
    g_assert_cmpuint(n_others, <=, test->most_others);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/walk/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_walk);
    }
    return g_test_run();
}
