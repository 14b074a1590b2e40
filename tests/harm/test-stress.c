/* Everything at once. STRESS_RUNS sets the number of seeds. */
#include "harm.h"

static void test_stress(gconstpointer data)
{
    g_autofree char *seed = g_strdup_printf("%d", GPOINTER_TO_INT(data));
    g_autoptr(CliRun) run = cli_run(ARGS("--check-every", "0.1"), ARGS(PROGRAM("stress"), seed));
    cli_assert_status(run, 0);
    g_autofree char *recorded = g_strdup_printf(
        "%ld allocations, %ld bytes in %ld blocks\n", sum_sites(run->process, "obtain", "allocations"),
        sum_sites(run->process, "obtain", "live_bytes"), sum_sites(run->process, "obtain", "live_blocks"));
    g_assert_cmpstr(recorded, ==, run->out);
    g_assert_cmpint(cli_int(run->process, "heap.unknown_frees"), ==, 0);
    g_autoptr(GPtrArray) processes = processes_named(run, "stress");
    g_ptr_array_foreach(processes, (GFunc)(void (*)(void))cli_assert_clean, NULL);
}

static void assert_overwriting_noticed(const char *place, const char *seed)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("scribbler"), place, seed));
    cli_assert_contains(run->out, "survived");
    cli_assert_status(run, 125);
    cli_assert_contains(cli_string(run->process, "problem"), "overwrote the memory");
}

static void test_scribbling(gconstpointer data)
{
    const char *places[] = {"header", "slot", "new-events"};
    g_autofree char *seed = g_strdup_printf("%d", GPOINTER_TO_INT(data));
    assert_overwriting_noticed(places[GPOINTER_TO_INT(data) % G_N_ELEMENTS(places)], seed);
}

static void test_overwritten(gconstpointer field)
{
    assert_overwriting_noticed(field, "1");
}

static void test_read_events_overwritten(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("scribbler"), "read-events"));
    cli_assert_contains(run->out, "survived");
    cli_assert_status(run, 23);
    assert_lost_only(run->process, LOST_BYTES);
}

static void add_seeds(const char *name, int count, GTestDataFunc test)
{
    for (int seed = 1; seed <= count; seed++) {
        g_autofree char *path = g_strdup_printf("/%s/%d", name, seed);
        g_test_add_data_func(path, GINT_TO_POINTER(seed), test);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    const char *setting = g_getenv("STRESS_RUNS");
    int runs = setting ? (int)g_ascii_strtoll(setting, NULL, 10) : 4;
    add_seeds("stress", runs, test_stress);
    add_seeds("scribbling", 3 * runs, test_scribbling);
    g_test_add_data_func("/overwritten/slots", "slots", test_overwritten);
    g_test_add_data_func("/overwritten/no-slots", "no-slots", test_overwritten);
    g_test_add_data_func("/overwritten/request", "request", test_overwritten);
    g_test_add_data_func("/overwritten/gate", "gate", test_overwritten);
    g_test_add_data_func("/overwritten/recording", "recording", test_overwritten);
    g_test_add_data_func("/overwritten/slowly", "slowly", test_overwritten);
    g_test_add_func("/overwritten/read-events", test_read_events_overwritten);
    return g_test_run();
}
