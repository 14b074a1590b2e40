/* Types that come from DWARF and from a block's contents, in C and Rust. */
#include "types/types.h"

static void test_c(gconstpointer compiler)
{
    workshop_run("%s -g -fno-builtin \"$PROGRAMS/structs.c\" -o p", (const char *)compiler);
    g_autoptr(CliRun) run = cli_run(ARGS("--holders"), ARGS("./p"));
    g_assert_false(cli_boolean(assert_lost(run, "lose_item", "struct item"), "cycle"));
    assert_lost(run, "lose_wrapped", "Shelf");
    assert_lost(run, "lose_numbers", "double[]");
    assert_lost(run, "lose_flexible", "struct message");
    assert_lost(run, "lose_text", "string");
    assert_lost(run, "lose_person", "struct person");
    g_assert_cmpint(cli_int(assert_lost(run, "lose_counted", "struct counted"), "reference_count"), ==, 3);
    cli_assert_contains(run->err, "Lost: 10 × struct counted, 160 bytes, allocated in lose_counted");

    JsonObject *ring = assert_lost(run, "lose_ring", "struct item");
    g_assert_true(cli_boolean(ring, "cycle"));
    g_assert_cmpint(cli_int(ring, "cycle_members.0.count"), ==, 3);
    cli_assert_contains(run->err, "A cycle: item.next\n");

    assert_held(run, "keep_text", "server.history > struct item.text > string");
    assert_held(run, "keep_on_shelf", "a local of main in thread *.shelf.items[2] > struct item");

    /* What is in doubt has no type. */
    assert_lost(run, "lose_derived", NULL);
    assert_lost(run, "lose_number_like_text", NULL);
    g_assert_cmpint(
        count_of_type(run->process, "struct metre") + count_of_type(run->process, "struct second"), ==, 0);
}

static void test_without_dwarf(void)
{
    workshop_run("gcc -fno-builtin \"$PROGRAMS/structs.c\" -o p");
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    assert_lost(run, "lose_item", NULL);
    assert_lost(run, "lose_text", "string");
    g_assert_true(cli_boolean(assert_lost(run, "lose_ring", NULL), "cycle"));
    cli_assert_contains(run->err,
                        "A cycle, whose last block points back at its first:\n    3 blocks from lose_ring");
}

static void test_change_since_mark(void)
{
    workshop_run("gcc -g -fno-builtin \"$PROGRAMS/structs.c\" -o p");
    g_autoptr(CliRun) run = cli_start(NULL, ARGS("./p"));
    cli_wait_for(run, "ready 0");
    g_autofree char *pid = g_strndup(run->out, strcspn(run->out, "\n"));
    cli_run_free(cli_call(ARGS("check", pid)));
    cli_send(run, "\n");
    cli_wait_for(run, "ready 1");
    cli_run_free(cli_call(ARGS("mark", pid)));
    cli_send(run, "\n\n");
    cli_wait_for(run, "ready 3");

    g_autoptr(CliRun) check = cli_call(ARGS("check", "--format", "json", pid));
    JsonObject *items = cli_search(check->process, "checks.-1.types", "type", "struct item");
    g_assert_cmpint(cli_int(check->process, "checks.-1.types_base"), ==, 2);
    g_assert_cmpint(cli_int(items, "before.blocks"), ==, 61);
    g_assert_cmpint(cli_int(items, "blocks"), ==, 81);
    g_assert_cmpint(cli_int(items, "bytes"), ==, 81L * 16);
    g_autoptr(CliRun) text = cli_call(ARGS("check", pid));
    cli_assert_contains(text->out, "81     +20  struct item\n");
    cli_finish(run);
}

static void test_rust(gconstpointer flags)
{
    g_autofree char *rustc = g_find_program_in_path("rustc");
    if (!rustc) {
        g_test_skip("rustc is not installed.");
        return;
    }
    workshop_run("rustc -g -A dead_code %s \"$PROGRAMS/counted.rs\" -o p", (const char *)flags);
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    g_assert_cmpint(cli_int(assert_lost(run, "counted::lose_shared", "counted::Settings"), "reference_count"),
                    ==, 2);
    assert_lost(run, "counted::lose_numbers", NULL);
    g_assert_cmpint(count_of_type(run->process, "counted::Node"), ==, 20);
    cli_assert_contains(run->err, "A cycle: counted::Node::parent → counted::Node::children\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_data_test("/layouts/gcc", test_c, "gcc");
    scratch_add_data_test("/layouts/gcc-optimised", test_c, "gcc -O2");
    scratch_add_data_test("/layouts/clang", test_c, "clang");
    scratch_add_data_test("/layouts/clang-optimised", test_c, "clang -O2");
    scratch_add_test("/layouts/without-dwarf", test_without_dwarf);
    scratch_add_test("/layouts/change-since-mark", test_change_since_mark);
    scratch_add_data_test("/layouts/rust", test_rust, "");
    scratch_add_data_test("/layouts/rust-optimised", test_rust, "-O");
    return g_test_run();
}
