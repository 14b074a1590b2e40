/* The owners among new blocks, in made-up heaps. */
#include "graph/owners.h"
#include "support/made-up-heap.h"

enum { MOST_BLOCKS = 26 };

/* Blocks are the letters from "a" on. Each has a digit in `standings`; `pointers` is like "ab bc". The result
 * has each block's owner, or a dot for an old one. */
static void assert_owners(const char *standings, const char *pointers, const char *expected)
{
    MadeUpHeap *heap = made_up_heap();
    guint8 levels[MOST_BLOCKS], verdicts[MOST_BLOCKS];
    g_autoptr(GArray) newcomers = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 i = 0; standings[i]; i++) {
        made_up_block(heap, LS_FIRST_STACK + i, 16);
        levels[i] = standings[i] - '0';
        verdicts[i] = LS_VERDICT_REACHABLE;
        if (levels[i] != LS_STANDING_OLD)
            g_array_append_val(newcomers, i);
    }
    for (gsize i = 0; i < strlen(pointers); i += 3)
        made_up_pointer(heap, pointers[i] - 'a', pointers[i + 1] - 'a');
    g_autoptr(LsGraph) graph = made_up_graph(heap);
    g_autofree guint32 *owners = ls_find_owners(graph, verdicts, levels, newcomers);
    char found[MOST_BLOCKS + 1] = "";
    for (guint32 i = 0; standings[i]; i++)
        found[i] = (char)(levels[i] == LS_STANDING_OLD ? '.' : 'a' + owners[i]);
    g_assert_cmpstr(found, ==, expected);
}

static void test_holder_is_owner(void)
{
    assert_owners("331", "ba bc", "bbb");
    assert_owners("111", "cb ba", "ccc");
    assert_owners("303", "ab bc", "a.c");
}

static void test_first_of_a_cycle(void)
{
    assert_owners("333", "ab bc ca", "aaa");
    assert_owners("233", "ab bc ca", "bbb");
}

/* Two handlers in one list, each with a closure that leads to another object. */
static void test_links_go_to_their_object(void)
{
    assert_owners("331111", "cd dc ce df ea fb", "ababab");
    assert_owners("3111", "ba bc", "aaad");
    assert_owners("34", "ab", "bb");
}

static void test_shared_object_owns_no_list(void)
{
    g_autoptr(GString) pointers = g_string_new(NULL);
    for (int node = 'b'; node < 'z'; node++)
        g_string_append_printf(pointers, "%ca %c%c ", node, node, node + 1);
    assert_owners("31111111111111111111111111", pointers->str, "aaaaaaaaaaaaaaaaaaaauuuuuu");
}

/* Whatever the heap, each new block has an owner that is new, and is its own. */
static void test_random_heaps(void)
{
    for (guint seed = 0; seed < 500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(LsGraph) graph = made_up_random_graph(random);
        g_autofree guint8 *standings = g_malloc(graph->n_blocks + 1),
                          *verdicts = g_malloc0(graph->n_blocks + 1);
        g_autoptr(GArray) newcomers = g_array_new(FALSE, FALSE, sizeof(guint32));
        for (guint32 i = 0; i < graph->n_blocks; i++) {
            standings[i] = g_rand_int_range(random, LS_STANDING_OLD, LS_STANDING_OWN_OBJECT + 1);
            if (standings[i] != LS_STANDING_OLD)
                g_array_append_val(newcomers, i);
        }
        g_autofree guint32 *owners = ls_find_owners(graph, verdicts, standings, newcomers);
        for (guint i = 0; i < newcomers->len; i++) {
            guint32 block = g_array_index(newcomers, guint32, i), owner = owners[block];
            g_assert_cmpuint(standings[owner], >=, standings[block]);
            g_assert_cmpuint(owners[owner], ==, owner);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/owners/holder-is-owner", test_holder_is_owner);
    g_test_add_func("/owners/first-of-a-cycle", test_first_of_a_cycle);
    g_test_add_func("/owners/links-go-to-their-object", test_links_go_to_their_object);
    g_test_add_func("/owners/shared-object-owns-no-list", test_shared_object_owns_no_list);
    g_test_add_func("/owners/random-heaps", test_random_heaps);
    return g_test_run();
}
