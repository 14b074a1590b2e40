/* What the unwinder reads from instructions, on code as compilers and linkers make it. */
#include "arch/frames.h"

#define CODE(text) ((const guint8 *)(text))
#define PROLOGUE "\xf3\x0f\x1e\xfa\x55\x48\x89\xe5" /* endbr64; push %rbp; mov %rsp, %rbp */
#define TAKE_32 "\x48\x83\xec\x20"                  /* sub $32, %rsp */

#define assert_frame(text, wanted_locals, wanted_is_fixed)                                                   \
    G_STMT_START                                                                                             \
    {                                                                                                        \
        LsFrameSize frame = ls_code_measure_frame(CODE(text), sizeof(text) - 1);                             \
        g_assert_cmpuint(frame.locals, ==, wanted_locals);                                                   \
        g_assert_cmpint(frame.is_fixed, ==, wanted_is_fixed);                                                \
    }                                                                                                        \
    G_STMT_END

static void test_frame_sizes(void)
{
    assert_frame(PROLOGUE, 0, TRUE);
    assert_frame(PROLOGUE TAKE_32 "\x48\x83\xec\x08", 32, TRUE); /* then padding for an argument */
    assert_frame(PROLOGUE "\x48\x81\xec\x00\x10\x00\x00", 4096, TRUE);
    assert_frame(PROLOGUE TAKE_32 "\x48\x29\xc4", 32, FALSE);              /* gcc's alloca: sub %rax, %rsp */
    assert_frame(PROLOGUE TAKE_32 "\x48\x89\xc4", 32, FALSE);              /* clang's: mov %rax, %rsp */
    assert_frame(PROLOGUE "\x48\x83\xe4\xc0" TAKE_32, 32, FALSE);          /* and $-64, %rsp */
    assert_frame(PROLOGUE TAKE_32 "\x48\x89\xec", 32, TRUE);               /* an epilogue: mov %rbp, %rsp */
    assert_frame(PROLOGUE "\xb8" TAKE_32 "\xb8\x48\x29\xc4\x00", 0, TRUE); /* the same bytes as constants */
}

static void test_calls(void)
{
    g_assert_cmphex(ls_code_find_direct_callee(CODE("\x90\x90\xe8\xf0\xff\xff\xff"), 0x1000), ==, 0xff0);
    g_assert_cmphex(ls_code_find_direct_callee(CODE("\x90\x90\xe9\xf0\xff\xff\xff"), 0x1000), ==, 0);
    g_assert_true(ls_code_ends_in_indirect_call(CODE("\x8b\x45\xe8\x89\xc7\xff\xd0")));  /* call *%rax */
    g_assert_true(ls_code_ends_in_indirect_call(CODE("\xff\x94\x24\x00\x01\x00\x00")));  /* call *256(%rsp) */
    g_assert_false(ls_code_ends_in_indirect_call(CODE("\x90\x90\x90\xff\xd0\x89\xc7"))); /* a call, earlier */
}

static void test_stubs(void)
{
    static const guint8 plain[LS_SHORT_CODE] = {0xff, 0x25}; /* jmp *0(%rip) */
    static const guint8 marked[LS_SHORT_CODE] = {0xf3, 0x0f, 0x1e, 0xfa,
                                                 0xf2, 0xff, 0x25}; /* endbr64; bnd jmp */
    static const guint8 function[LS_SHORT_CODE] = {0x55, 0xb8, 0xff, 0x25};
    g_assert_cmphex(ls_code_find_stubs_slot(plain, 0x1000), ==, 0x1006);
    g_assert_cmphex(ls_code_find_stubs_slot(marked, 0x1000), ==, 0x100b);
    g_assert_cmphex(ls_code_find_stubs_slot(function, 0x1000), ==, 0);
}

static void test_signal_return(void)
{
    guint8 code[LS_SHORT_CODE] = {0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05}; /* mov $15, %rax; syscall */
    g_assert_true(ls_code_is_signal_return(code));
    code[3]++;
    g_assert_false(ls_code_is_signal_return(code));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/frames/sizes", test_frame_sizes);
    g_test_add_func("/frames/calls", test_calls);
    g_test_add_func("/frames/stubs", test_stubs);
    g_test_add_func("/frames/signal-return", test_signal_return);
    return g_test_run();
}
