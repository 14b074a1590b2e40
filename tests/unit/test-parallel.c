#include "base/parallel.h"

static void count_visits(guint32 first, guint32 end, gpointer visits)
{
    for (guint32 i = first; i < end; i++)
        ((guint8 *)visits)[i]++;
}

static void test_each_item_once(void)
{
    const guint32 first = 7, counts[] = {0, 1, 99999, 100000, 100001, 1000003};
    for (gsize i = 0; i < G_N_ELEMENTS(counts); i++) {
        guint32 end = first + counts[i];
        g_autofree guint8 *visits = g_malloc0(end + 1);
        ls_parallel_for(first, end, count_visits, visits);
        for (guint32 item = 0; item <= end; item++)
            g_assert_cmpint(visits[item], ==, item >= first && item < end);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/parallel/each-item-once", test_each_item_once);
    return g_test_run();
}
