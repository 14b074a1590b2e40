/* Holds the heap that a child inherits against a plain copy from the time of its fork, on seeded random
 * events. */
#include "heap/forks.h"

enum { N_PLACES = 3000, N_SITES = 5, N_FORKS = 60 };

/* The last tenth are a pool's. */
static gboolean is_pooled(guint place)
{
    return place >= N_PLACES / 10 * 9;
}

static guint64 address_of(guint place)
{
    return 0x10000 + 64 * (guint64)place + is_pooled(place);
}

/* A size of 0 stands for no block. A site's one frame is at the location with its number. */
typedef struct {
    guint8 sizes[N_PLACES], sites[N_PLACES];
} Expected;

typedef struct {
    GRand *random;
    LsHeap *heap;
    LsForks *forks;
    Expected expected;
} Parent;

static void set_up(Parent *parent, gconstpointer unused)
{
    *parent = (Parent){g_rand_new_with_seed(3), ls_heap_new(), ls_forks_new()};
    for (guint32 i = 0; i < N_SITES; i++)
        ls_bucket_table_find(&parent->heap->buckets,
                             &(LsBucket){ls_stack_tree_child(&parent->heap->stacks, LS_STACK_ROOT, i)});
}

static void tear_down(Parent *parent, gconstpointer unused)
{
    g_rand_free(parent->random);
    ls_forks_free(parent->forks);
    ls_heap_free(parent->heap);
}

static void change(Parent *parent, guint count)
{
    for (guint i = 0; i < count; i++) {
        guint place = g_rand_int_range(parent->random, 0, N_PLACES);
        guint8 size = parent->expected.sizes[place] =
            g_rand_boolean(parent->random) * g_rand_int_range(parent->random, 1, 60);
        guint8 site = parent->expected.sites[place] = g_rand_int_range(parent->random, 0, N_SITES);
        if (size)
            (is_pooled(place) ? ls_heap_allocate_in_pool : ls_heap_allocate)(parent->heap, address_of(place),
                                                                             size, site);
        else if (is_pooled(place))
            ls_heap_release_in_pool(parent->heap, address_of(place));
        else
            ls_heap_release(parent->heap, address_of(place), FALSE);
    }
    ls_forks_trim(parent->forks);
    parent->heap->now += 0.01f;
}

static void begin_fork(Parent *parent, guint number)
{
    g_autoptr(LsRangeMap) roots = ls_range_map_new();
    ls_forks_begin(parent->forks, parent->heap, ls_fork_new(&(LsForkEvent){number}, parent->heap, roots));
}

static void assert_inherits(const Parent *parent, guint number, const Expected *expected)
{
    LsFork *fork = ls_forks_take(parent->forks, number);
    g_assert_nonnull(fork);
    guint64 bytes = 0;
    for (guint place = 0; place < N_PLACES; place++) {
        const LsBlock *block = ls_heap_find(fork->heap, address_of(place));
        g_assert_cmpuint(block ? block->size : 0, ==, expected->sizes[place]);
        if (!block)
            continue;
        LsStackId stack = ls_heap_bucket(fork->heap, block->bucket)->stack;
        g_assert_cmpuint(g_array_index(fork->heap->stacks.nodes, LsStackNode, stack).location, ==,
                         expected->sites[place]);
        g_assert_cmpuint(stack, ==, LS_FIRST_STACK + expected->sites[place]);
        bytes += block->size;
    }
    g_assert_cmpuint(fork->heap->totals.live_bytes, ==, bytes);
    g_assert_cmpuint(fork->heap->totals.allocations, ==, 0);
    ls_fork_free(fork);
}

static void test_random_forks(Parent *parent, gconstpointer unused)
{
    g_autofree Expected *at_fork = g_new(Expected, N_FORKS);
    const guint late = 6;
    for (guint number = 0; number < N_FORKS; number++) {
        /* Now and then, so much that the heap is copied unasked. */
        change(parent, number % 17 == 16 ? 100000 : g_rand_int_range(parent->random, 0, 2000));
        begin_fork(parent, number);
        ls_forks_end(parent->forks, number);
        at_fork[number] = parent->expected;
        if (number >= late && number % 3)
            assert_inherits(parent, number - late, &at_fork[number - late]);
        else if (number >= late)
            ls_forks_decline(parent->forks, number - late);
    }
    ls_forks_close(parent->forks);
    for (guint number = N_FORKS - late; number < N_FORKS; number++)
        assert_inherits(parent, number, &at_fork[number]);
    g_assert_null(ls_forks_take(parent->forks, 0));
}

static void test_nothing_is_kept_for_a_declined_fork(Parent *parent, gconstpointer unused)
{
    change(parent, 10000);
    begin_fork(parent, 1);
    ls_forks_end(parent->forks, 1);
    change(parent, 10);
    g_assert_cmpuint(parent->heap->journal->len, <=, 20);
    ls_forks_decline(parent->forks, 1);
    change(parent, 10);
    g_assert_null(parent->heap->journal);
}

static void test_changes_during_the_fork(Parent *parent, gconstpointer unused)
{
    ls_heap_allocate(parent->heap, 0x1000, 8, 0);
    ls_heap_allocate(parent->heap, 0x2000, 8, 0);
    begin_fork(parent, 1);
    ls_heap_release(parent->heap, 0x2000, FALSE);
    ls_heap_allocate(parent->heap, 0x3000, 8, 0);
    ls_forks_end(parent->forks, 1);
    ls_heap_release(parent->heap, 0x3000, FALSE);
    ls_heap_allocate(parent->heap, 0x4000, 8, 0);

    LsFork *fork = ls_forks_take(parent->forks, 1);
    for (guint64 address = 0x1000; address <= 0x4000; address += 0x1000) {
        g_assert_cmpint(ls_heap_find(fork->heap, address) != NULL, ==, address == 0x1000);
        g_assert_cmpint(ls_range_map_find(fork->roots, address) != NULL, ==,
                        address == 0x2000 || address == 0x3000);
    }
    ls_fork_free(fork);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/heap-forks/random", Parent, NULL, set_up, test_random_forks, tear_down);
    g_test_add("/heap-forks/declined", Parent, NULL, set_up, test_nothing_is_kept_for_a_declined_fork,
               tear_down);
    g_test_add("/heap-forks/during", Parent, NULL, set_up, test_changes_during_the_fork, tear_down);
    return g_test_run();
}
