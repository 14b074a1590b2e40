/* Whatever built the program, we give the frames that llvm-symbolizer gives. */
#include "support/cli-run.h"
#include "support/workshop.h"
#include "symbols/symbolizer.h"

typedef struct {
    const char *name;
    const char *compiler; /* with its flags */
    const char *source;
    const char *afterwards; /* a command that alters the program after the reference has seen it, or NULL */
} Toolchain;

#define DISCARD "-ffunction-sections -Wl,--gc-sections -include \"$PROGRAMS/unused.h\""
#define OTHER_UNIT "\"$PROGRAMS/relay.c\""
#define PACKAGE_WITH(tool) tool " -o p.dwp *.dwo; rm *.dwo"

static const Toolchain toolchains[] = {
    {"gcc-O0", "gcc -O0 -gdwarf-5", "leaks.c"},
    {"gcc-O2", "gcc -O2 -gdwarf-5", "leaks.c"},
    {"gcc-dwarf4-no-pie", "gcc -O2 -gdwarf-4 -fno-pie -no-pie", "leaks.c"},
    {"gcc-lto", "gcc -O2 -g -flto", "leaks.c"},
    {"gcc-compressed", "gcc -O2 -g -gz", "leaks.c"},
    {"gcc-compressed-gnu", "gcc -O2 -g -gz=zlib-gnu", "leaks.c"},
    {"gcc-lld", "gcc -O2 -g -fuse-ld=lld", "leaks.c"},
    {"gcc-split-dwarf", "gcc -O2 -g -gsplit-dwarf", "leaks.c"},
    {"gcc-dwp", "gcc -O2 -gdwarf-4 -gsplit-dwarf " OTHER_UNIT, "leaks.c", PACKAGE_WITH("dwp")},
    {"clang-dwp", "clang -O2 -gdwarf-5 -gsplit-dwarf " OTHER_UNIT, "leaks.c", PACKAGE_WITH("llvm-dwp")},
    {"g++-dwp", "g++ -O2 -gdwarf-4 -gsplit-dwarf " OTHER_UNIT, "leaks.cpp", PACKAGE_WITH("dwp")},
    {"clang++-dwp", "clang++ -O2 -g -gsplit-dwarf", "leaks.cpp", PACKAGE_WITH("llvm-dwp")},
    {"gcc-discarded-code", "gcc -O0 -g -gz " DISCARD, "leaks.c"},
    {"clang-discarded-code", "clang -O0 -gdwarf-4 -fuse-ld=lld " DISCARD, "leaks.c"},
    {"clang-O0", "clang -O0 -gdwarf-5", "leaks.c"},
    {"clang-O2", "clang -O2 -gdwarf-5", "leaks.c"},
    {"clang-dwarf4-no-pie", "clang -O2 -gdwarf-4 -fno-pie -no-pie", "leaks.c"},
    {"clang-lto-lld", "clang -O2 -g -flto -fuse-ld=lld", "leaks.c"},
    {"clang-compressed", "clang -O2 -g -gz", "leaks.c"},
    {"clang-line-tables-only", "clang -O2 -gline-tables-only", "leaks.c"},
    /* In C++20 a constrained function has a second symbol, which c++filt cannot read. */
    {"g++-O0", "g++ -std=c++17 -O0 -g", "leaks.cpp"},
    {"g++-O2", "g++ -O2 -g", "leaks.cpp"},
    {"g++-dwarf4-lto", "g++ -O2 -gdwarf-4 -flto", "leaks.cpp"},
    {"g++-dwz", "g++ -O2 -g", "leaks.cpp", "cp p q; dwz -m shared.debug -r p q"},
    {"clang++-O0-lld", "clang++ -O0 -g -fuse-ld=lld", "leaks.cpp"},
    {"clang++-O2", "clang++ -O2 -g", "leaks.cpp"},
    {"clang++-thin-lto", "clang++ -O2 -g -flto=thin -fuse-ld=lld", "leaks.cpp"},
};

/* In the form of llvm-symbolizer: function and place of each frame, and a blank line after each address. */
static char *describe_locations(const LsSymbols *symbols)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < symbols->frames->len; i++) {
        const LsFrame *frame = ls_symbols_frame(symbols, i);
        g_autofree char *file = g_path_get_basename(frame->file ? frame->file : "??");
        g_string_append_printf(text, "%s\n%s:%u\n%s", frame->symbol ? frame->symbol : "??", file, frame->line,
                               ls_frame_is_inlined(symbols, frame) ? "" : "\n");
    }
    return g_string_free(text, FALSE);
}

/* At every call instruction of the program's own code. */
static void compare_with_reference(const Toolchain *toolchain)
{
    g_autofree char *calls =
        workshop_output("objdump -d -j .text p | awk '/>:$/ { own = $2 !~ /^<(_start>|__)/ }"
                        " own && /\\t(call|blr?\\t)/ { print \"0x\" $1 }' | tr -d : | tee calls");
    /* Its --basenames leaves a name whole if the compiler stored it with its folders. */
    workshop_run("llvm-symbolizer --no-demangle --obj=p <calls | sed -E 's/:[0-9]+$//; s|.*/||' >expected");
    if (toolchain->afterwards)
        workshop_run("%s", toolchain->afterwards);

    g_autoptr(LsSymbolizer) symbolizer = ls_symbolizer_new(NULL);
    guint32 module = ls_symbolizer_add_module(symbolizer, "p", NULL, NULL);
    g_auto(GStrv) addresses = g_strsplit(g_strchomp(calls), "\n", -1);
    g_assert_cmpuint(g_strv_length(addresses), >=, 4);
    for (char **address = addresses; *address; address++)
        ls_symbolizer_add_location(symbolizer, module, g_ascii_strtoull(*address, NULL, 16));
    g_autoptr(LsSymbols) symbols = ls_symbolizer_name_all(symbolizer);
    g_autofree char *actual = describe_locations(symbols);
    g_assert_true(g_file_set_contents("actual", actual, -1, NULL));
    /* A constructor has two symbols for one address, and either is right. */
    workshop_run("c++filt <expected >theirs; c++filt <actual | diff -u theirs - >&2");
}

static void assert_frame(JsonObject *frame, const char *function, const char *source, const char *marker)
{
    g_autofree char *path = workshop_source(source);
    g_autofree char *expected_file = realpath(path, NULL);
    g_autofree char *file = realpath(cli_string(frame, "file"), NULL);
    cli_assert_contains(cli_string(frame, "function"), function);
    g_assert_cmpstr(file, ==, expected_file);
    g_assert_cmpint(cli_int(frame, "line"), ==, workshop_line(source, marker));
}

static void check_c_report(JsonObject *process)
{
    cli_assert_total(process, "lost", 107, 2);
    JsonObject *leak = cli_object(process, "checks.-1.leaks.0");
    assert_frame(cli_object(leak, "stack.0"), "make_buffer", "buffer.h", "make_buffer");
    assert_frame(cli_object(leak, "stack.1"), "parse", "leaks.c", "parse");
    assert_frame(cli_object(leak, "stack.2"), "main", "leaks.c", "main");
    assert_frame(cli_object(process, "checks.-1.leaks.1.site"), "greet", "leaks.c", "greet");
}

static void check_cpp_report(JsonObject *process)
{
    cli_assert_total(process, "lost", 24, 1);
    cli_assert_total(process, "indirect", 100, 1);
    JsonObject *head = cli_search(process, "checks.-1.leaks", "kind", "lost");
    JsonObject *held = cli_search(process, "checks.-1.leaks", "kind", "indirect");
    assert_frame(cli_object(head, "site"), "operator()", "leaks.cpp", "new");
    assert_frame(cli_search(head, "stack", "function", "shop::Basket<int>::fill(int)"), "fill", "leaks.cpp",
                 "fill");
    assert_frame(cli_search(head, "stack", "function", "main"), "main", "leaks.cpp", "main");
    assert_frame(cli_object(held, "site"), "operator()", "leaks.cpp", "reserve");
}

static void test_toolchain(gconstpointer data)
{
    const Toolchain *toolchain = data;
    workshop_run("%s \"$PROGRAMS/%s\" -o p", toolchain->compiler, toolchain->source);
    compare_with_reference(toolchain);
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    cli_assert_status(run, 23);
    if (g_str_has_suffix(toolchain->source, ".c"))
        check_c_report(run->process);
    else
        check_cpp_report(run->process);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(toolchains); i++) {
        g_autofree char *path = g_strconcat("/toolchains/", toolchains[i].name, NULL);
        scratch_add_data_test(path, test_toolchain, &toolchains[i]);
    }
    return g_test_run();
}
