/* The symbolizer on real files, which change under it. */
#include "base/range-index.h"
#include "support/workshop.h"
#include "symbols/symbolizer.h"

#include <sys/resource.h>

#define BUILD "gcc -g \"$PROGRAMS/leaks.c\" "

static guint64 address_of(const char *file, const char *symbol)
{
    g_autofree char *line = workshop_output("nm %s | grep ' %s$'", file, symbol);
    return g_ascii_strtoull(line, NULL, 16);
}

static guint32 add_file(LsSymbolizer *symbolizer, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, NULL);
    return ls_symbolizer_add_module(symbolizer, path, NULL, NULL);
}

static void assert_named(LsSymbolizer *symbolizer, guint32 module, guint64 offset, const char *function,
                         LsNameQuality quality)
{
    guint32 location = ls_symbolizer_add_location(symbolizer, module, offset);
    g_autoptr(LsSymbols) symbols = ls_symbolizer_name_all(symbolizer);
    const LsFrame *frame = ls_symbols_frame(symbols, ls_symbols_location(symbols, location)->first_frame);
    g_assert_cmpstr(frame->function, ==, function);
    g_assert_cmpint(ls_frame_module(symbols, frame)->names, ==, quality);
    g_assert_cmpint(frame->line > 0, ==, quality == LS_NAMES_LINES);
}

typedef struct {
    const char *name;
    const char *flags;
    const char *before; /* a command, run before the module is added */
    const char *after;  /* and one between that and its naming */
    LsNameQuality quality;
} Fate;

#define NO_ID "-Wl,--build-id=none"
#define SPLIT "objcopy --only-keep-debug p p.dbg; strip p; objcopy --add-gnu-debuglink=p.dbg p; "

static const Fate fates[] = {
    {"deleted", "", ":", "rm p", LS_NAMES_LINES},
    {"replaced", "", ":", "mv other p", LS_NAMES_LINES},
    {"touched", "", ":", "touch -d yesterday p", LS_NAMES_LINES},
    {"overwritten", "", ":", "cat other >p", LS_NAMES_MISMATCH},
    {"overwritten-without-build-id", NO_ID, "touch -d yesterday p", "cat other >p", LS_NAMES_MISMATCH},
    {"truncated", "", ":", "truncate -s 5000 p", LS_NAMES_MISMATCH},
    {"emptied", "", ":", ": >p", LS_NAMES_MISMATCH},
    {"missing", "", "rm p", ":", LS_NAMES_MISSING},
    {"fifo", "", "rm p; mkfifo p", ":", LS_NAMES_MISSING},
    {"without-lines", "", "strip -g p", ":", LS_NAMES_FUNCTIONS},
    {"stripped", "-rdynamic", "strip p", ":", LS_NAMES_EXPORTS},
    {"link", "", SPLIT, ":", LS_NAMES_LINES},
    {"link-in-subfolder", NO_ID, SPLIT "mkdir .debug; mv p.dbg .debug", ":", LS_NAMES_LINES},
    {"stale-link", "", SPLIT "cp other p.dbg", ":", LS_NAMES_EXPORTS},
    {"stale-link-without-build-id", NO_ID, SPLIT "cp other p.dbg", ":", LS_NAMES_EXPORTS},
};

static void test_fate(gconstpointer data)
{
    const Fate *fate = data;
    workshop_run(BUILD "%s -o p; " BUILD "%s -DPARSE=other -o other", fate->flags, fate->flags);
    guint64 parse = address_of("p", "parse");
    workshop_run("%s", fate->before);
    g_autoptr(LsSymbolizer) symbolizer = ls_symbolizer_new(NULL);
    guint32 module = add_file(symbolizer, "p");
    workshop_run("%s", fate->after);
    assert_named(symbolizer, module, parse, fate->quality <= LS_NAMES_FUNCTIONS ? "parse" : NULL,
                 fate->quality);
}

static void test_emptied_after_reading(gconstpointer unused)
{
    workshop_run(BUILD "-o p");
    guint64 greet = address_of("p", "greet");
    g_autoptr(LsSymbolizer) symbolizer = ls_symbolizer_new(NULL);
    guint32 module = add_file(symbolizer, "p");
    assert_named(symbolizer, module, address_of("p", "parse"), "parse", LS_NAMES_LINES);
    workshop_run(": >p");
    assert_named(symbolizer, module, greet, "greet", LS_NAMES_LINES);
}

static void test_build_id_in_memory(gconstpointer unused)
{
    workshop_run(BUILD "-Wl,--build-id=0xaaaaaaaa -o p; " BUILD "-DPARSE=other -o other");
    guint64 parse = address_of("p", "parse");
    g_autoptr(LsSymbolizer) symbolizer = ls_symbolizer_new(NULL);
    assert_named(symbolizer, ls_symbolizer_add_module(symbolizer, "p", NULL, "bbbbbbbb"), parse, NULL,
                 LS_NAMES_MISMATCH);
    assert_named(symbolizer, ls_symbolizer_add_module(symbolizer, "p", "other", "aaaaaaaa"), parse, "parse",
                 LS_NAMES_LINES);
    assert_named(symbolizer, ls_symbolizer_add_module(symbolizer, "other", "p", "aaaaaaaa"), parse, "parse",
                 LS_NAMES_LINES);
}

static void test_numbers(gconstpointer unused)
{
    workshop_run(BUILD "-o p");
    g_autoptr(LsSymbolizer) symbolizer = ls_symbolizer_new(NULL);
    g_assert_cmpuint(add_file(symbolizer, "p"), ==, 0);
    g_assert_cmpuint(add_file(symbolizer, "p"), ==, 0);
    g_assert_cmpuint(ls_symbolizer_add_location(symbolizer, 0, 7), ==, 0);
    g_assert_cmpuint(ls_symbolizer_add_location(symbolizer, LS_NO_MODULE, 7), ==, 1);
    g_assert_cmpuint(ls_symbolizer_add_location(symbolizer, 0, 7), ==, 0);
    g_autoptr(LsSymbols) first = ls_symbolizer_name_all(symbolizer);
    g_autoptr(LsSymbols) same = ls_symbolizer_name_all(symbolizer);
    g_assert_true(first == same);

    workshop_run(BUILD "-DPARSE=other -o p");
    g_assert_cmpuint(add_file(symbolizer, "p"), ==, 1);
    assert_named(symbolizer, 1, address_of("p", "other"), "other", LS_NAMES_LINES);
    g_assert_cmpuint(first->locations->len, ==, 2);
}

static void test_variables(gconstpointer unused)
{
    workshop_run(BUILD "-o p");
    g_autoptr(LsSymbolizer) symbolizer = ls_symbolizer_new(NULL);
    guint32 module = add_file(symbolizer, "p");
    g_autofree char *inside = ls_symbolizer_name_variable(symbolizer, module, address_of("p", "table") + 63);
    g_autofree char *beyond = ls_symbolizer_name_variable(symbolizer, module, address_of("p", "_end") + 8);
    g_assert_cmpstr(inside, ==, "table");
    g_assert_null(beyond);
}

static void test_many_modules(gconstpointer unused)
{
    enum { MODULES = 2000, DESCRIPTORS = 64 };
    workshop_run(BUILD
                 "-o p; mkdir m; python3 -c 'import os\nfor i in range(%d): os.link(\"p\", f\"m/{i}\")'",
                 MODULES);
    guint64 parse = address_of("p", "parse");
    struct rlimit before;
    g_assert_no_errno(getrlimit(RLIMIT_NOFILE, &before));
    g_assert_no_errno(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, before.rlim_max}));

    g_autoptr(LsSymbolizer) symbolizer = ls_symbolizer_new(NULL);
    for (int i = 0; i < MODULES; i++) {
        g_autofree char *name = g_strdup_printf("m/%d", i);
        add_file(symbolizer, name);
    }
    workshop_run("rm m/0");
    for (guint32 i = 0; i < MODULES; i++)
        assert_named(symbolizer, i, parse, "parse", LS_NAMES_LINES);
    g_assert_no_errno(setrlimit(RLIMIT_NOFILE, &before));
}

static void test_public_alias(gconstpointer unused)
{
    g_autofree char *libc = g_strchomp(workshop_output("realpath $(gcc -print-file-name=libc.so.6)"));
    g_autofree char *line = workshop_output("nm -D %s | grep ' strdup@'", libc);
    g_autoptr(LsSymbolizer) symbolizer = ls_symbolizer_new(NULL);
    assert_named(symbolizer, add_file(symbolizer, libc), g_ascii_strtoull(line, NULL, 16), "strdup",
                 LS_NAMES_LINES);
}

static void test_range_index(void)
{
    enum { RANGES = 200, SPACE = 2000 };
    struct {
        guint64 start, end;
    } ranges[RANGES];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) index = ls_range_index_new();
    for (int i = 0; i < RANGES; i++) {
        ranges[i].start = g_rand_int_range(random, 0, SPACE);
        ranges[i].end = ranges[i].start + g_rand_int_range(random, 0, i % 20 ? 8 : 200);
        ls_range_index_add(index, ranges[i].start, ranges[i].end, &ranges[i]);
    }
    ls_range_index_seal(index);
    for (guint64 address = 0; address < SPACE; address++) {
        int best = -1;
        for (int i = 0; i < RANGES; i++) {
            if (ranges[i].start <= address && address < ranges[i].end &&
                (best < 0 || ranges[i].start > ranges[best].start))
                best = i;
        }
        g_assert_true(ls_range_index_find(index, address, NULL) == (best < 0 ? NULL : &ranges[best]));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(fates); i++) {
        g_autofree char *path = g_strconcat("/symbolizer/file/", fates[i].name, NULL);
        scratch_add_data_test(path, test_fate, &fates[i]);
    }
    scratch_add_data_test("/symbolizer/emptied-after-reading", test_emptied_after_reading, NULL);
    scratch_add_data_test("/symbolizer/build-id-in-memory", test_build_id_in_memory, NULL);
    scratch_add_data_test("/symbolizer/numbers", test_numbers, NULL);
    scratch_add_data_test("/symbolizer/variables", test_variables, NULL);
    scratch_add_data_test("/symbolizer/many-modules", test_many_modules, NULL);
    scratch_add_data_test("/symbolizer/public-alias", test_public_alias, NULL);
    g_test_add_func("/symbolizer/range-index", test_range_index);
    return g_test_run();
}
