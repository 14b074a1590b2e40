#include "record/waits/remote-stack.h"

#include <dwarf.h>
#include <stdlib.h>

enum { RDX = 1, RSI = 4, RDI, RBP, RSP, R8, R9, R10, RIP = 16 };
enum { WORD = sizeof(guint64), FRAME_ALIGNMENT = 16, PROLOGUE_BYTES = 64, LARGEST_ALLOCA = 256 * 1024 };
enum { MOST_GUESSES = 64, LONGEST_FUNCTION = 64 * 1024 };

typedef struct {
    const LsRemoteStack *stack;
    LsRemoteModules *modules;
    LsRemoteRegisters registers;
    GArray *frames; /* return addresses; the last is that of `registers` */
    guint max_depth;
    guint64 page_start; /* of the last read beyond the copy */
    guint64 page[LS_PAGE_SIZE / WORD];
} Walk;

static void set_register(LsRemoteRegisters *registers, unsigned number, guint64 value)
{
    registers->values[number] = value;
    registers->known |= 1U << number;
}

static gboolean knows(const LsRemoteRegisters *registers, guint64 number)
{
    return number < LS_REMOTE_REGISTERS && registers->known >> number & 1;
}

gboolean ls_remote_stack_copy(LsRemoteStack *stack, const LsImage *memory, const char *where)
{
    /* A call's number is followed by all of these, and the -1 of a page fault by the last two. */
    static const guint8 shown[] = {RDI, RSI, RDX, R10, R8, R9, RSP, RIP};
    char *rest;
    gboolean is_in_call = g_ascii_strtoll(where, &rest, 10) >= 0;
    if (rest == where)
        return FALSE;
    stack->memory = memory;
    stack->registers = (LsRemoteRegisters){0};
    for (gsize i = is_in_call ? 0 : G_N_ELEMENTS(shown) - 2; i < G_N_ELEMENTS(shown); i++)
        set_register(&stack->registers, shown[i], g_ascii_strtoull(rest, &rest, 16));
    stack->registers.values[RIP] += !is_in_call;
    stack->copy_start = stack->registers.values[RSP];
    if (stack->copy_start)
        ls_image_read(memory, stack->copy_start, stack->copy, sizeof stack->copy);
    return stack->copy_start != 0;
}

/* 0 if it cannot be read. */
static guint64 load(Walk *walk, guint64 address)
{
    if (address - walk->stack->copy_start < sizeof walk->stack->copy)
        return walk->stack->copy[(address - walk->stack->copy_start) / WORD];
    if (address - walk->page_start >= sizeof walk->page) {
        walk->page_start = address & -(guint64)LS_PAGE_SIZE;
        ls_image_read(walk->stack->memory, walk->page_start, walk->page, sizeof walk->page);
    }
    return walk->page[(address - walk->page_start) / WORD];
}

/* Knows the expressions of compilers and of libc, which need no stack of operands. */
static gboolean evaluate(Walk *walk, const Dwarf_Op *operations, size_t count, guint64 cfa, guint64 *value)
{
    for (const Dwarf_Op *op = operations; op < operations + count; op++) {
        gboolean is_numbered = op->atom == DW_OP_bregx || op->atom == DW_OP_regx;
        guint64 number = is_numbered ? op->number : (guint64)(op->atom - DW_OP_breg0);
        if (op->atom == DW_OP_call_frame_cfa)
            *value = cfa;
        else if (op->atom == DW_OP_plus_uconst)
            *value += op->number;
        else if (op->atom == DW_OP_deref)
            *value = load(walk, *value);
        else if (knows(&walk->registers, number))
            *value = walk->registers.values[number] + (is_numbered ? op->number2 : op->number);
        else if (op->atom != DW_OP_stack_value)
            return FALSE;
    }
    return count > 0;
}

static gboolean find_cfa(Walk *walk, Dwarf_Frame *rules, guint64 *cfa)
{
    Dwarf_Op *operations;
    size_t count;
    return dwarf_frame_cfa(rules, &operations, &count) == 0 && evaluate(walk, operations, count, 0, cfa);
}

/* What the prologue puts between the frame pointer and the stack pointer: saved registers, then locals. */
static guint64 measure_frame(const Walk *walk, guint64 function)
{
    Dwarf_Frame *rules = ls_remote_modules_find_rules(walk->modules, walk->registers.values[RIP] - 1);
    gint64 pushed = 0;
    for (int number = 0; number < RIP; number++) {
        Dwarf_Op room[3], *operations;
        size_t count = 0;
        dwarf_frame_register(rules, number, room, &operations, &count);
        if (count == 2 && operations[1].atom == DW_OP_plus_uconst)
            pushed = MAX(pushed, -(gint64)operations[1].number - 2 * (gint64)WORD);
    }
    free(rules);
    guint8 code[PROLOGUE_BYTES + 8];
    ls_image_read(walk->stack->memory, function, code, sizeof code);
    for (gsize i = 0; i < MIN(PROLOGUE_BYTES, walk->registers.values[RIP] - function); i++) {
        gint32 wide;
        memcpy(&wide, code + i + 3, sizeof wide);
        if (memcmp(code + i, "\x48\x83\xec", 3) == 0) /* sub $byte, %rsp */
            return pushed + code[i + 3];
        if (memcmp(code + i, "\x48\x81\xec", 3) == 0) /* sub $long, %rsp */
            return pushed + MAX(wide, 0);
    }
    return pushed;
}

/* Whether it subtracts a register from rsp before the present call, as alloca does. */
static gboolean may_have_grown(const Walk *walk, guint64 function)
{
    gsize size = MIN(walk->registers.values[RIP] - function, LONGEST_FUNCTION);
    g_autofree guint8 *code = g_malloc(size);
    ls_image_read(walk->stack->memory, function, code, size);
    for (gsize i = 0; i + 2 < size; i++) {
        if ((code[i] & 0xfb) == 0x48 && code[i + 1] == 0x29 && (code[i + 2] & 0xc7) == 0xc4)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_linkage_stub(const Walk *walk, guint64 address)
{
    guint8 code[8];
    ls_image_read(walk->stack->memory, address, code, sizeof code);
    return memmem(code, sizeof code, "\xff\x25", 2) != NULL; /* jmp *offset(%rip), perhaps after endbr64 */
}

/* A signal handler returns to `mov $SYS_rt_sigreturn, %rax; syscall`. */
static gboolean is_signal_return(const Walk *walk, guint64 address)
{
    guint8 code[9];
    ls_image_read(walk->stack->memory, address, code, sizeof code);
    return memcmp(code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", sizeof code) == 0;
}

/* Whether a call ends at the address, and may be one of `function`, or of any if that is 0. */
static gboolean follows_call(const Walk *walk, guint64 address, guint64 function)
{
    guint8 code[7];
    if (!ls_remote_modules_cover(walk->modules, address) ||
        ls_image_read(walk->stack->memory, address - sizeof code, code, sizeof code))
        return FALSE;
    gint32 distance;
    memcpy(&distance, code + 3, sizeof distance);
    if (code[2] == 0xe8 && ls_remote_modules_cover(walk->modules, address + distance))
        return !function || address + distance == function || is_linkage_stub(walk, address + distance);
    for (gsize i = 0; i + 1 < sizeof code; i++) {
        if (code[i] == 0xff && (code[i + 1] & 0x38) == 0x10) /* an indirect call */
            return TRUE;
    }
    return is_signal_return(walk, address);
}

static void restore_register(Walk *walk, Dwarf_Frame *rules, guint64 cfa, int number,
                             LsRemoteRegisters *caller)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    guint64 value = 0;
    if (dwarf_frame_register(rules, number, room, &operations, &count) != 0)
        return;
    if (!operations && knows(&walk->registers, number)) {
        set_register(caller, number, walk->registers.values[number]);
    } else if (operations && evaluate(walk, operations, count, cfa, &value)) {
        guint8 last = operations[count - 1].atom;
        set_register(caller, number,
                     last == DW_OP_stack_value || last == DW_OP_regx ? value : load(walk, value));
    }
}

typedef enum { STEP_ON, STEP_AT_ROOT, STEP_FAILED, STEP_NEEDS_BP } Step;

static Step step(Walk *walk, Dwarf_Frame *rules)
{
    guint64 cfa = 0;
    if (!find_cfa(walk, rules, &cfa))
        return knows(&walk->registers, RBP) ? STEP_FAILED : STEP_NEEDS_BP;
    LsRemoteRegisters caller = {0};
    for (int number = 0; number <= RIP; number++)
        restore_register(walk, rules, cfa, number, &caller);
    if (!knows(&caller, RIP))
        return STEP_AT_ROOT;
    if (!caller.values[RIP])
        return STEP_FAILED;
    bool is_signal = false;
    dwarf_frame_info(rules, NULL, NULL, &is_signal);
    caller.values[RIP] += is_signal;
    set_register(&caller, RSP, cfa);
    walk->registers = caller;
    return STEP_ON;
}

/* libc's clone(), in which posix_spawn() waits, has no rules at its system call, and no frame. */
static Step step_without_rules(Walk *walk)
{
    guint64 sp = walk->registers.values[RSP];
    if (sp != walk->stack->copy_start || !follows_call(walk, load(walk, sp), 0))
        return STEP_FAILED;
    set_register(&walk->registers, RIP, load(walk, sp));
    set_register(&walk->registers, RSP, sp + WORD);
    return STEP_ON;
}

static Step walk_on(Walk *walk)
{
    while (walk->frames->len < walk->max_depth) {
        Dwarf_Frame *rules = ls_remote_modules_find_rules(walk->modules, walk->registers.values[RIP] - 1);
        Step outcome = rules ? step(walk, rules) : step_without_rules(walk);
        free(rules);
        if (outcome != STEP_ON)
            return outcome;
        g_array_append_val(walk->frames, walk->registers.values[RIP]);
    }
    return STEP_FAILED;
}

/* Whether the frame after `callee` is in a call that may be of that frame's function. */
static gboolean is_called_by_next(Walk *walk, guint callee)
{
    const guint64 *frames = &g_array_index(walk->frames, guint64, callee);
    return callee + 1 >= walk->frames->len ||
           follows_call(walk, frames[1], ls_remote_modules_find_function(walk->modules, frames[0] - 1));
}

/* The kernel does not show rbp. If no callee has saved it, it is found by the return address above it. That
 * is where the prologue says, unless an alloca or pushed arguments came after. Those leave room for old
 * return addresses, so one that lies further up must fit its callee and its caller, and lead to the outermost
 * frame. */
static Step guess_frame_pointer(Walk *walk)
{
    const LsRemoteRegisters before = walk->registers;
    const guint depth = walk->frames->len;
    guint64 function = ls_remote_modules_find_function(walk->modules, before.values[RIP] - 1);
    if (!function)
        return STEP_FAILED;
    gboolean is_fixed = !may_have_grown(walk, function);
    guint64 expected = before.values[RSP] + measure_frame(walk, function);
    guint tries = 0;
    for (guint64 bp = expected & -(guint64)FRAME_ALIGNMENT;
         bp < expected + LARGEST_ALLOCA && tries < MOST_GUESSES; bp += FRAME_ALIGNMENT) {
        gboolean is_expected = is_fixed && bp <= expected + WORD;
        if (!follows_call(walk, load(walk, bp + WORD), is_expected ? 0 : function))
            continue;
        set_register(&walk->registers, RBP, bp);
        Step outcome = walk_on(walk);
        gboolean fits = is_called_by_next(walk, depth);
        if (is_expected ? outcome == STEP_AT_ROOT || fits : outcome == STEP_AT_ROOT && fits)
            return outcome;
        walk->registers = before;
        g_array_set_size(walk->frames, depth);
        tries++;
    }
    return STEP_FAILED;
}

gboolean ls_remote_stack_walk(const LsRemoteStack *stack, LsRemoteModules *modules, guint max_depth,
                              GArray *return_addresses)
{
    Walk walk = {stack, modules, stack->registers, return_addresses, max_depth};
    ls_remote_modules_begin(modules, stack->memory);
    g_array_append_val(return_addresses, walk.registers.values[RIP]);
    Step outcome = walk_on(&walk);
    return (outcome == STEP_NEEDS_BP ? guess_frame_pointer(&walk) : outcome) == STEP_AT_ROOT;
}
