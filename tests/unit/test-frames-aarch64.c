/* What is read from instructions, and how they are moved, on code as compilers and linkers make it. */
#include "arch/bit-getter.h"
#include "arch/detour.h"
#include "arch/effects.h"

#include <sys/mman.h>

#define CODE(...) ((const guint8 *)(const guint32[8]){__VA_ARGS__})
#define PUSH_RECORD 0xa9be7bfd /* stp x29, x30, [sp, -32]! */
#define SET_FP 0x910003fd      /* mov x29, sp */
#define TAKE_32 0xd10083ff     /* sub sp, sp, 32 */
#define BTI 0xd503245f
#define RETURN 0xd65f03c0
#define ADD_1 0x91000400 /* add x0, x0, 1 */

static void assert_frame(const guint8 *code, guint64 locals, gboolean is_fixed)
{
    LsFrameSize frame = ls_code_measure_frame(code, 16);
    g_assert_cmpuint(frame.locals, ==, locals);
    g_assert_cmpint(frame.is_fixed, ==, is_fixed);
}

static void test_frame_sizes(void)
{
    assert_frame(CODE(PUSH_RECORD, SET_FP), 0, TRUE);
    assert_frame(CODE(PUSH_RECORD, SET_FP, TAKE_32), 32, TRUE);
    assert_frame(CODE(TAKE_32, 0xa9017bfd, 0x910043fd), 16, TRUE);   /* clang's: add x29, sp, 16 */
    assert_frame(CODE(PUSH_RECORD, SET_FP, 0xd14007ff), 4096, TRUE); /* sub sp, sp, 1, lsl 12 */
    assert_frame(CODE(PUSH_RECORD, SET_FP, 0xcb2063ff), 0, FALSE);   /* alloca: sub sp, sp, x0 */
}

static void test_calls(void)
{
    g_assert_cmphex(ls_code_find_direct_callee(CODE(0x97fffffc), 0x1004), ==, 0xff0);
    g_assert_cmphex(ls_code_find_direct_callee(CODE(0x17fffffc), 0x1004), ==, 0); /* b */
    g_assert_true(ls_code_ends_in_indirect_call(CODE(0xd63f0020)));               /* blr x1 */
    g_assert_true(ls_code_ends_in_indirect_call(CODE(0xd63f083f)));               /* blraaz x1 */
    g_assert_false(ls_code_ends_in_indirect_call(CODE(0xd61f0020)));              /* br x1 */
}

static void test_stubs(void)
{
    const guint32 page = 0xb0000010, load = 0xf9400a11; /* adrp x16, the next page; ldr x17, [x16, 16] */
    g_assert_cmphex(ls_code_find_stubs_slot(CODE(page, load), 0x1234), ==, 0x2010);
    g_assert_cmphex(ls_code_find_stubs_slot(CODE(BTI, page, load), 0x1ffc), ==, 0x3010);
    g_assert_cmphex(ls_code_find_stubs_slot(CODE(0xb0000000, 0xf9400800), 0x1234), ==, 0); /* with x0 */
}

static LsEffect decode(guint32 instruction)
{
    LsEffect effect;
    g_assert_true(ls_effect_decode(CODE(instruction), 0x1000, &effect));
    return effect;
}

static void test_effects(void)
{
    LsEffect store = decode(0xf9000fe0); /* str x0, [sp, 24] */
    g_assert_true(store.may_store && store.is_move && store.source == 0 && !store.written);
    g_assert_true(store.base == LS_DWARF_SP && store.displacement == 24 && store.size == 8);
    LsEffect pop = decode(0xa8c27bfd); /* ldp x29, x30, [sp], 32 */
    g_assert_true(!pop.may_store && pop.size == 16 && pop.displacement == 0);
    g_assert_cmphex(pop.written, ==,
                    LS_REGISTER_BIT(29) | LS_REGISTER_BIT(30) | LS_REGISTER_BIT(LS_DWARF_SP));
    LsEffect element = decode(0xf8227820); /* str x0, [x1, x2, lsl 3] */
    g_assert_true(element.base == 1 && element.index == 2 && element.scale == 8);
    LsEffect move = decode(0xaa0003f3); /* mov x19, x0 */
    g_assert_true(move.is_move && move.source == 0 && move.written == LS_REGISTER_BIT(19));
    g_assert_cmphex(decode(0xeb01001f).written, ==, 0);           /* cmp x0, x1 */
    g_assert_cmpint(decode(0xd65f0bff).flow, ==, LS_FLOW_RETURN); /* retaa */
    g_assert_cmphex(decode(0x36ffffc0).target, ==, 0xff8);        /* tbz w0, 31, back */
}

static void test_returned_bit(void)
{
    const guint32 load = 0x39408000; /* ldrb w0, [x0, 32] */
    g_assert_cmpint(ls_find_returned_bit(CODE(load, 0xd3420800, RETURN), 12), ==, 8 * 32 + 2); /* ubfx */
    g_assert_cmpint(ls_find_returned_bit(CODE(load, 0x12000000, RETURN), 12), ==, 8 * 32);     /* and */
    g_assert_cmpint(ls_find_returned_bit(CODE(load, RETURN), 8), ==, -1);
}

typedef guint64 (*Function)(guint64);

static Function onward;

static guint64 add_1000(guint64 argument)
{
    return onward(argument) + 1000;
}

/* With the detour, the function gives 1000 more than without. */
static void assert_detour(const guint8 *code)
{
    const gsize size = 32, island = 8192;
    guint8 *memory =
        mmap(NULL, 2 * island, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Function function = (Function)memcpy(memory, code, size), hook = add_1000;
    __builtin___clear_cache((char *)memory, (char *)memory + size);
    const guint64 before[] = {function(0), function(5)};
    LsDetourCode detour;
    g_assert_true(ls_detour_make(code, (LsRange){(guintptr)memory, (guintptr)memory + size},
                                 (guintptr)memory + island, (guintptr)&hook, FALSE, &detour));
    memcpy(memory + island, detour.words, sizeof detour.words);
    memcpy(memory, &detour.jumping, sizeof detour.jumping);
    __builtin___clear_cache((char *)memory, (char *)memory + 2 * island);
    onward = (Function)detour.resume;
    g_assert_cmphex(function(0), ==, before[0] + 1000);
    g_assert_cmphex(function(5), ==, before[1] + 1000);
    munmap(memory, 2 * island);
}

static void test_detours(void)
{
    assert_detour(CODE(ADD_1, RETURN));
    assert_detour(CODE(0xb4000040, ADD_1, RETURN));      /* cbz x0, past the next */
    assert_detour(CODE(BTI, 0x36000040, ADD_1, RETURN)); /* tbz w0, 0, likewise */
    assert_detour(CODE(0x14000002, ADD_1, ADD_1, RETURN));
    assert_detour(CODE(BTI, 0xb0000000, RETURN));               /* adrp x0 */
    assert_detour(CODE(0xd503233f, ADD_1, 0xd50323bf, RETURN)); /* paciasp … autiasp */

    LsDetourCode detour;
    const LsRange function = {0x1000, 0x1010};
    g_assert_false(ls_detour_make(CODE(ADD_1, RETURN), function, 0x1000 + (128 << 20), 8, FALSE, &detour));
    g_assert_false(ls_detour_make(CODE(BTI, ADD_1, 0xb4ffffe0, RETURN), function, 0x2000, 8, FALSE,
                                  &detour)); /* a loop */
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/frames/sizes", test_frame_sizes);
    g_test_add_func("/frames/calls", test_calls);
    g_test_add_func("/frames/stubs", test_stubs);
    g_test_add_func("/frames/effects", test_effects);
    g_test_add_func("/frames/returned-bit", test_returned_bit);
    g_test_add_func("/frames/detours", test_detours);
    return g_test_run();
}
