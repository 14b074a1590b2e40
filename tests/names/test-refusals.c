/* A program that cannot be run or watched gets its cause and a remedy, and never a verdict. */
#include "record/program-file.h"
#include "support/cli-run.h"
#include "support/workshop.h"

#define SOURCE " \"$PROGRAMS/leaks.c\" -o p"
#define SCRIPT(line) "printf '" line "\\n' >p; chmod +x p"

typedef struct {
    const char *name;
    const char *build; /* a command that makes ./p */
    int status;
    const char *cause;
    const char *remedy;
} Refusal;

static const Refusal refusals[] = {
    {"missing", ":", 127, "does not exist", "Check the path"},
    {"folder", "mkdir p", 126, "is a folder", "Choose an executable"},
    {"not-executable", "gcc" SOURCE "; chmod -x p", 126, "not executable", "chmod +x"},
    {"object-file", "gcc -c" SOURCE "; chmod +x p", 126, "object file", "complete program"},
    {"missing-loader", "gcc -Wl,-I/nowhere/ld.so" SOURCE, 126, "/nowhere/ld.so", "for this system"},
    {"missing-interpreter", SCRIPT("#! /nowhere/sh -e"), 126, "“/nowhere/sh”", "Install it"},
    {"windows-script", SCRIPT("#!/bin/sh\\r"), 126, "Windows line endings", "Unix line endings"},
    {"circular-script", "echo \"#!$PWD/p\" >p; chmod +x p", 126, "too many scripts", "name a program"},
    {"static", "gcc -static" SOURCE, 125, "statically linked", "-static"},
    {"static-pie", "gcc -static-pie" SOURCE, 125, "statically linked", "-static"},
    {"static-interpreter", "gcc -static" SOURCE "; mv p i; echo \"#!$PWD/i\" >p; chmod +x p", 125,
     "/i” is statically", "-static"},
    {"setuid", "gcc" SOURCE "; chmod u+s p", 125, "setuid", "Run a copy"},
#ifdef __x86_64__
    {"32-bit", "gcc -m32" SOURCE, 125, "32-bit", "64 bits"},
    {"llvm-memprof", "clang -fmemory-profile" SOURCE, 125, "memory profiler", "leakscope-access"},
#endif
    {"other-libc", "touch ld-musl.so; gcc -Wl,-I\"$PWD/ld-musl.so\"" SOURCE, 125, "another C library",
     "glibc"},
    {"gcc-asan", "gcc -fsanitize=address" SOURCE, 125, "sanitizer", "-fsanitize"},
    {"gcc-lsan", "gcc -fsanitize=leak" SOURCE, 125, "sanitizer", "-fsanitize"},
    {"gcc-static-asan", "gcc -fsanitize=address -static-libasan" SOURCE, 125, "sanitizer", "-fsanitize"},
    {"clang-asan", "clang -s -fsanitize=address" SOURCE, 125, "sanitizer", "-fsanitize"},
    {"clang-tsan", "clang -fsanitize=thread" SOURCE, 125, "sanitizer", "-fsanitize"},
    {"stripped-malloc", "gcc -s \"$PROGRAMS/own-malloc.c\"" SOURCE, 125, "own malloc", "debug file"},
};

static void test_refusal(gconstpointer data)
{
    const Refusal *refusal = data;
    workshop_run("%s", refusal->build);
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    cli_assert_status(run, refusal->status);
    cli_assert_contains(run->err, refusal->cause);
    cli_assert_contains(run->err, refusal->remedy);
    g_assert_null(run->json);
}

static void test_accepted(gconstpointer build)
{
    workshop_run("%s", (const char *)build);
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    cli_assert_status(run, 23);
    cli_assert_total(run->process, "lost", 107, 2);
}

static void test_search_path(gconstpointer unused)
{
    workshop_run("mkdir -p folder/tool plain bin; touch plain/tool bin/tool; chmod +x bin/tool");
    g_autofree char *expected = g_canonicalize_filename("bin/tool", NULL);
    g_autofree char *found = ls_program_find("tool", NULL, "none:folder:plain:bin", NULL);
    g_autofree char *by_empty_entry = ls_program_find("tool", "bin", "/none:", NULL);
    g_autofree char *by_path = ls_program_find("./tool", "bin", NULL, NULL);
    g_assert_cmpstr(found, ==, expected);
    g_assert_cmpstr(by_empty_entry, ==, expected);
    g_assert_cmpstr(by_path, ==, expected);

    g_autoptr(GError) error = NULL;
    g_assert_null(ls_program_find("tool", NULL, "plain", &error));
    cli_assert_contains(error->message, "not executable");
    g_clear_error(&error);
    g_assert_null(ls_program_find("tool", "bin", NULL, &error));
    cli_assert_contains(error->message, "put “./” before");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autofree char *path = g_strconcat("/refusals/", refusals[i].name, NULL);
        scratch_add_data_test(path, test_refusal, &refusals[i]);
    }
    scratch_add_data_test("/accepted/gcc-ubsan", test_accepted, "gcc -fsanitize=undefined" SOURCE);
    scratch_add_data_test("/accepted/clang-ubsan", test_accepted, "clang -fsanitize=undefined" SOURCE);
    scratch_add_data_test("/accepted/memprof-without-runtime", test_accepted,
                          "clang -c -fmemory-profile -mllvm -memprof-use-callbacks" SOURCE ".o;"
                          "clang -rdynamic p.o \"$PROGRAMS/memprof-stub.c\" -o p");
    scratch_add_data_test("/search-path", test_search_path, NULL);
    return g_test_run();
}
