/* An allocator that is linked into the program is recorded, or else the program is never called free of
 * leaks. `scripts/test linked` runs the verdict and harm suites on such programs. */
#include "support/cli-run.h"
#include "support/workshop.h"

#define SOURCE(name) " \"$PROGRAMS/" name "\" "
#define GCC "gcc -g -w -fno-builtin -o p "
#define LEAKER GCC SOURCE("leaker.c")
#define HOME_MADE LEAKER SOURCE("home-made.c")
#define OPERATORS "g++ -g -o p" SOURCE("operators.cpp")
#define RUST "rustc -g -A warnings -o p" SOURCE("global.rs")
#define JEMALLOC " -l:libjemalloc_pic.a -lm "
#define TCMALLOC " -l:libtcmalloc_minimal.a -lstdc++ -lm "
#define HIDDEN " -Wl,--exclude-libs,ALL "
#define EARLY_LIBRARY "gcc -g -shared -fPIC -o libearly.so" SOURCE("early-library.c") ";"
#define PAST_ENTRY(symbol) GCC "-DINNER='\"" symbol "\"'" SOURCE("inlined-jemalloc.c")
#define SPLIT "; objcopy --only-keep-debug p p.debug; objcopy --strip-all --add-gnu-debuglink=p.debug p"

/* As the crate for Rust builds it. */
#define PREFIXED_JEMALLOC                                                                                    \
    "a=$(gcc -print-file-name=libjemalloc_pic.a);"                                                           \
    "nm -g --defined-only --quiet $a | awk 'NF == 3 { print $3, \"_rjem_\" $3 }' | sort -u >names;"          \
    "objcopy --redefine-syms=names $a librjem.a;"

typedef enum { LOST, INCOMPLETE, REFUSED } Outcome;

typedef struct {
    const char *name;
    const char *build; /* a command that makes ./p */
    Outcome outcome;
    const char *cause; /* unless it is LOST, which is 77 bytes in lose() */
} Case;

static const Case cases[] = {
    {"jemalloc/exported", LEAKER JEMALLOC, LOST},
    {"jemalloc/hidden", LEAKER JEMALLOC HIDDEN "-no-pie", LOST},
    {"jemalloc/prefixed", PREFIXED_JEMALLOC LEAKER "-DPREFIX=_rjem_ librjem.a -lm -Wl,--gc-sections", LOST},
    {"jemalloc/debug-file", LEAKER JEMALLOC HIDDEN SPLIT, LOST},
    {"jemalloc/stripped", LEAKER JEMALLOC "-s", REFUSED, "has jemalloc linked in"},
    {"jemalloc/stripped-hidden", LEAKER JEMALLOC HIDDEN "-s", INCOMPLETE, "has jemalloc linked in"},
    {"jemalloc/inlined", PAST_ENTRY("je_free_default") JEMALLOC HIDDEN, INCOMPLETE,
     "main uses the allocator’s inner je_free_default"},
    {"jemalloc/cloned",
     "objcopy --redefine-sym=je_free_default=free.part.0 $(gcc -print-file-name=libjemalloc_pic.a) "
     "libclone.a;" PAST_ENTRY("free.part.0") "libclone.a -lm" HIDDEN,
     INCOMPLETE, "main uses the allocator’s inner free,"},
    {"jemalloc/behind-accounting", PREFIXED_JEMALLOC LEAKER SOURCE("accounting.c") "librjem.a -lm", LOST},
    {"jemalloc/deep-binding", EARLY_LIBRARY GCC SOURCE("deep-binding.c") "-u malloc" JEMALLOC, LOST},
    {"tcmalloc/exported", LEAKER TCMALLOC, LOST},
    {"tcmalloc/hidden", LEAKER TCMALLOC HIDDEN "-fuse-ld=lld -Wl,-z,pack-relative-relocs", LOST},
    {"tcmalloc/stripped-hidden", LEAKER TCMALLOC HIDDEN "-s", INCOMPLETE, "has tcmalloc linked in"},

    {"home-made/array", HOME_MADE, LOST},
    {"home-made/mmap", HOME_MADE "-DMMAP -O2 -fno-pie -no-pie", LOST},
    {"home-made/sbrk", HOME_MADE "-DSBRK -fvisibility=hidden", LOST},
    {"home-made/without-dwarf", HOME_MADE "-g0 -O2", LOST},
    {"home-made/debug-file", HOME_MADE "-fvisibility=hidden" SPLIT, LOST},
    {"home-made/set-up-late", HOME_MADE "-DNEEDS_SETUP", LOST},
    {"home-made/wrapper", LEAKER SOURCE("wrapper.c") "-O2", LOST},
    {"home-made/hooked-wrapper", LEAKER SOURCE("wrapper.c") "-DHOOKED -fvisibility=hidden", LOST},
    {"home-made/kept-registers", GCC "-O2" SOURCE("registers.c"), LOST},
    {"home-made/early-library",
     EARLY_LIBRARY "echo 'int main() {}' >main.c;" GCC
                   "main.c" SOURCE("home-made.c") "-Wl,--no-as-needed ./libearly.so",
     LOST},
    {"home-made/stripped", HOME_MADE "-s", REFUSED, "seems to have its own allocator"},
    {"home-made/stripped-hidden", HOME_MADE "-DMMAP -fvisibility=hidden -s", INCOMPLETE,
     "seems to have its own allocator"},
    {"home-made/without-sections", HOME_MADE "; llvm-objcopy --strip-sections p", INCOMPLETE,
     "could not be redirected"},
    {"home-made/lto", HOME_MADE "-O3 -flto", REFUSED, "has inlined or altered"},
    {"home-made/lto-without-dwarf", HOME_MADE "-O3 -flto -g0", REFUSED, "uses the allocator’s inner"},
    {"home-made/lto-hidden", HOME_MADE "-O3 -flto -finline-limit=9999 -fvisibility=hidden", INCOMPLETE,
     "has inlined or altered"},
    {"home-made/back-door", GCC SOURCE("back-door.c") SOURCE("home-made.c"), REFUSED,
     "main uses the allocator’s inner give_back"},
    {"home-made/inlined-back-door", GCC "-O2" SOURCE("back-door.c") SOURCE("home-made.c"), REFUSED,
     "uses the allocator’s inner give_back"},
    {"home-made/beside-jemalloc", PREFIXED_JEMALLOC HOME_MADE "-u _rjem_malloc librjem.a -lm", REFUSED,
     "more than one allocator"},

    {"new/arena", OPERATORS, LOST},
    {"new/arena-inlined", OPERATORS "-O3 -finline-limit=9999", INCOMPLETE, "has inlined or altered"},
    {"new/counting", OPERATORS "-DCOUNTING -O2", LOST},
    {"new/counting-on-jemalloc", OPERATORS "-DCOUNTING" JEMALLOC, LOST},
    {"new/pool", OPERATORS "-DPOOL", INCOMPLETE, "from a pool of its own"},

    {"rust/arena", RUST, LOST},
    {"rust/arena-lto", RUST "-O -C lto", INCOMPLETE, "so its blocks are unknown"},
    {"rust/arena-stripped", RUST "-C strip=symbols", INCOMPLETE, "seems to have its own allocator"},
    {"rust/counting", RUST "--cfg counting -O", LOST},
    {"rust/jemalloc", PREFIXED_JEMALLOC RUST "--cfg jemalloc -O -L . -l static=rjem -l m", LOST},
};

static void assert_lost_only(JsonObject *process)
{
    cli_assert_leak(process, "lost", 77, 1, "lose", NULL, 0);
    cli_assert_total(process, "lost", 77, 1);
    cli_assert_total(process, "possible", 0, 0);
}

static void test_case(gconstpointer data)
{
    const Case *test = data;
    workshop_run("%s", test->build);
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    cli_assert_status(run, test->outcome == LOST ? 23 : 125);
    g_assert_cmpint(run->json == NULL, ==, test->outcome == REFUSED);
    if (test->cause)
        cli_assert_contains(run->err, test->cause);
    if (test->outcome == REFUSED)
        return;
    g_autofree char *alone = workshop_output("./p");
    g_assert_cmpstr(run->out, ==, alone);
    if (test->outcome == LOST)
        assert_lost_only(run->process);
    else
        g_assert_cmpint(cli_int(run->process, "checks.-1.totals.lost.blocks"), ==, 0);
}

/* A shell starts it twice, and the second one forks. */
static void test_processes(gconstpointer build)
{
    workshop_run("%s; cp p before", (const char *)build);
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("sh", "-c", "./p clean; ./p fork; cmp p before"));
    guint n_clean = 0, n_leaking = 0;
    for (guint i = 0; i < cli_length(run->json, "processes"); i++) {
        g_autofree char *path = g_strdup_printf("processes.%u", i);
        JsonObject *process = cli_object(run->json, path);
        if (!g_str_has_suffix(cli_string(process, "executable"), "/p"))
            continue;
        g_assert_cmpint(cli_int(process, "heap.unknown_frees"), ==, 0);
        if (g_str_equal(cli_string(process, "command.1"), "clean")) {
            cli_assert_clean(process);
            n_clean++;
        } else {
            assert_lost_only(process);
            n_leaking++;
        }
    }
    g_assert_cmpuint(n_clean, ==, 1);
    g_assert_cmpuint(n_leaking, ==, 2);
    cli_assert_status(run, 23);
}

static void test_other_commands(gconstpointer build)
{
    workshop_run("%s", (const char *)build);
    g_autofree char *loader = workshop_output("readelf -l p | sed -n 's/.*interpreter: \\(.*\\)]/\\1/p'");
    g_autoptr(CliRun) loaded = cli_run(NULL, ARGS(g_strchomp(loader), "./p"));
    assert_lost_only(loaded->process);

    g_autoptr(CliRun) explained = cli_call(ARGS("explain", "--", "./p"));
    cli_assert_contains(explained->err, "free((void *)holder);");
    g_autoptr(CliRun) timed = cli_run(ARGS("--profile", "cycles"), ARGS("./p"));
    cli_assert_status(timed, 0);
}

static void test_beside_shared_copy(gconstpointer unused)
{
    workshop_run("%s", LEAKER JEMALLOC HIDDEN);
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("env", "LD_PRELOAD=libjemalloc.so.2", "./p"));
    cli_assert_status(run, 125);
    cli_assert_contains(run->err, "could not be redirected");
}

static void test_running_process(gconstpointer unused)
{
    workshop_run("%s", LEAKER JEMALLOC HIDDEN);
    g_autoptr(GSubprocess) process = g_subprocess_new(
        G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL, "./p", "wait", NULL);
    g_assert_cmpint(g_input_stream_skip(g_subprocess_get_stdout_pipe(process), 1, NULL, NULL), ==, 1);
    for (const char *const *command = ARGS("check", "attach"); *command; command++) {
        g_autoptr(CliRun) run = cli_call(ARGS(*command, g_subprocess_get_identifier(process)));
        g_autofree char *text = g_strconcat(run->out, run->err, NULL);
        cli_assert_status(run, 125);
        cli_assert_contains(text, "allocator of its own linked in");
    }
    g_assert_true(g_subprocess_communicate_utf8(process, "", NULL, NULL, NULL, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/linked/", cases[i].name, NULL);
        scratch_add_data_test(path, test_case, &cases[i]);
    }
    scratch_add_data_test("/linked/processes/jemalloc", test_processes, LEAKER JEMALLOC);
    scratch_add_data_test("/linked/processes/hidden-tcmalloc", test_processes, LEAKER TCMALLOC HIDDEN);
    scratch_add_data_test("/linked/processes/home-made", test_processes, HOME_MADE);
    scratch_add_data_test("/linked/other-commands/jemalloc", test_other_commands, LEAKER JEMALLOC);
    scratch_add_data_test("/linked/other-commands/home-made", test_other_commands, HOME_MADE);
    scratch_add_data_test("/linked/beside-shared-copy", test_beside_shared_copy, NULL);
    scratch_add_data_test("/linked/running-process", test_running_process, NULL);
    return g_test_run();
}
