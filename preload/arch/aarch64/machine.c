#include "arch/assembly.h"
#include "arch/finisher.h"
#include "system.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

_Static_assert(LS_FINISHER_MARK == 0x4c65616b73636f70, "as in the code below");

/* Without a PLT, C calls these through a pointer, so they begin with bti c. */
#define BEGIN_CALLABLE(name) LS_BEGIN(name) "hint 34\n"

// clang-format off
__asm__(BEGIN_CALLABLE("ls_registers_capture")
        "stp x19, x20, [x0, 19*8]\n"
        "stp x21, x22, [x0, 21*8]\n"
        "stp x23, x24, [x0, 23*8]\n"
        "stp x25, x26, [x0, 25*8]\n"
        "stp x27, x28, [x0, 27*8]\n"
        "stp x29, x30, [x0, 29*8]\n"
        "mov x1, sp\n"
        "stp x1, x30, [x0, 31*8]\n"
        "ret\n"
        LS_END("ls_registers_capture"));

/* A compiler that runs short of registers may keep pointers in these. */
__asm__(BEGIN_CALLABLE("ls_registers_add_vectors")
        "stp d8, d9, [x0]\n"
        "stp d10, d11, [x0, 16]\n"
        "stp d12, d13, [x0, 32]\n"
        "stp d14, d15, [x0, 48]\n"
        "ret\n"
        LS_END("ls_registers_add_vectors"));

__asm__(BEGIN_CALLABLE("ls_call_on_stack")
        "stp x29, x30, [sp, -16]!\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset x29, -16\n"
        ".cfi_offset x30, -8\n"
        "mov x29, sp\n"
        ".cfi_def_cfa_register x29\n"
        "mov sp, x2\n"
        "mov x2, x0\n"
        "mov x0, x1\n"
        "blr x2\n"
        "mov sp, x29\n"
        "ldp x29, x30, [sp], 16\n"
        ".cfi_def_cfa sp, 0\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
        "ret\n"
        LS_END("ls_call_on_stack"));

/* To an unwinder, it is a signal handler. ptrace does not show x7 at the end of a system call. */
__asm__(".text\n.balign 8\n.quad 0x4c65616b73636f70\n"
        LS_BEGIN("ls_transfer_finisher")
        "adr x30, ls_signal_return\n"
        "str x7, [sp, 312 + 7*8]\n"
        "mov x0, sp\n"
        "stp x29, x30, [sp, -16]!\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset x29, -16\n"
        ".cfi_offset x30, -8\n"
        "bl ls_finish_transfer\n"
        "ldp x29, x30, [sp], 16\n"
        ".cfi_def_cfa_offset 0\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
        "str x0, [sp, 312]\n"
        "ldr x0, ls_transfer_finisher - 8\n"
        "mvn x0, x0\n" /* LS_HANDLER_MARK */
        "ret\n"
        LS_END("ls_transfer_finisher")
        "nop\n" /* so that no unwind rule covers the place before it */
        ".globl ls_signal_return\n.hidden ls_signal_return\n"
        "ls_signal_return: mov x8, 139\n"
        "svc 0\n");

__asm__(LS_BEGIN("ls_trap_restorer")
        ".cfi_undefined x30\n"
        "mov x8, 134\n" /* rt_sigaction */
        "mov x0, 5\n"   /* SIGTRAP */
        "adrp x1, ls_trap_action\n"
        "add x1, x1, :lo12:ls_trap_action\n"
        "mov x2, 0\n"
        "mov x3, 8\n"
        "svc 0\n"
        "b ls_signal_return\n"
        LS_END("ls_trap_restorer"));

/* See LsCopier. These do not touch the stack, which may be a small one. */
__asm__(LS_BEGIN("ls_copier_last_call")
        ".cfi_undefined x30\n"
        "svc 0\n"
        ".Lend_copy: mov x8, 93\n" /* exit */
        "b ls_copier_last_call\n"
        LS_END("ls_copier_last_call")
        LS_BEGIN("ls_copier_call")
        ".cfi_undefined x30\n"
        "svc 0\n"
        "cbz x0, .Lend_copy\n"
        "adrp x0, ls_copier_frame\n"
        "add sp, x0, :lo12:ls_copier_frame\n"
        "b ls_signal_return\n"
        LS_END("ls_copier_call"));
// clang-format on

__attribute__((used)) LsSignalFrame ls_copier_frame;

LsCopier ls_describe_copier(void)
{
    extern const char ls_copier_call[], ls_copier_last_call[];
    return (LsCopier){(uintptr_t)ls_copier_call, (uintptr_t)ls_copier_last_call, (uintptr_t)&ls_copier_frame};
}

uint64_t ls_trap_action[4];

void ls_registers_drop_scratch(LsRegisters *registers)
{
    const int first_preserved = 19;
    memset(registers->values, 0, first_preserved * sizeof *registers->values);
    registers->values[LS_REGISTER_LINK] = 0;
}

static bool is_instruction(uintptr_t pc, uint32_t instruction)
{
    return pc % LS_INSTRUCTION_SIZE == 0 && ls_is_readable(pc) && *(const uint32_t *)pc == instruction;
}

bool ls_is_signal_return(uintptr_t pc, LsRange libc)
{
    return is_instruction(pc, LS_MOVE_SIGRETURN) && is_instruction(pc + LS_INSTRUCTION_SIZE, LS_SVC);
}

/* The kernel's code for the return has no tables. libunwind knows it by its instructions. */
uintptr_t ls_call_site(uintptr_t return_address)
{
    return ls_is_signal_return(return_address, (LsRange){0}) ? return_address
                                                             : (return_address - 1) & -LS_INSTRUCTION_SIZE;
}

/* Whether it calls, or may change sp, x29 or x30. */
static bool may_change_frame(uint32_t instruction)
{
    const unsigned sp = 31;
    unsigned target = instruction & 31, base = instruction >> 5 & 31;
    if ((instruction & 0x1c000000) == 0x14000000) /* branches and system instructions */
        return (instruction & 0xfc000000) == 0x94000000 || (instruction & 0xfe000000) == 0xd6000000;
    bool is_access = (instruction & 0x0a000000) == 0x08000000;
    bool is_sum = (instruction & 0x3f000000) == 0x11000000 || (instruction & 0x3f200000) == 0x0b200000;
    return target == LS_REGISTER_BP || target == LS_REGISTER_LINK || (is_access && base == sp) ||
           (is_sum && target == sp);
}

/* The linker's stubs and the vDSO have no tables. Any one way to the function's end tells its frame. */
bool ls_is_frameless(uintptr_t return_address)
{
    enum { LONGEST_WAY = 128 };
    const uint32_t *code = (const uint32_t *)(return_address - 1);
    uintptr_t page = 0;
    for (int i = 0; i < LONGEST_WAY && (uintptr_t)code % LS_INSTRUCTION_SIZE == 0; i++) {
        if (ls_page_down((uintptr_t)code) != page && !ls_is_readable((uintptr_t)code))
            return false;
        page = ls_page_down((uintptr_t)code);
        if (*code == 0xd65f03c0 || (*code & ~0x20U) == 0xd61f0200) /* ret, br x16 or br x17 */
            return true;
        if (may_change_frame(*code))
            return false;
        code += (*code & 0xfc000000) == 0x14000000 ? (int32_t)(*code << 6) >> 6 : 1;
    }
    return false;
}

LsRequestEvent ls_interrupted_state(const ucontext_t *context, LsRange libc)
{
    const mcontext_t *saved = &context->uc_mcontext;
    LsRequestEvent state = {
        .stack_pointer = saved->sp,
        .registers = {(uintptr_t)saved->regs, (uintptr_t)&saved->sp},
        .pc = saved->pc,
        .frame_pointer = saved->regs[LS_REGISTER_BP],
        .link_register = saved->regs[LS_REGISTER_LINK],
    };
    /* In one of libc's system calls, the vector registers hold only leftovers. */
    if (ls_range_contains(libc, saved->pc) &&
        (is_instruction(saved->pc, LS_SVC) || is_instruction(saved->pc - LS_INSTRUCTION_SIZE, LS_SVC)))
        return state;
    const struct _aarch64_ctx *record = (const void *)saved->__reserved;
    while (record->size && record->magic != EXTRA_MAGIC)
        record = (const void *)((const char *)record + record->size);
    state.registers.end = (uintptr_t)record;
    return state;
}

/* Linkers put the processor's features first among a module's properties, unless it asks for a stack size. */
int ls_code_protection(const Elf64_Phdr *segments, size_t count, uintptr_t bias)
{
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        const struct {
            Elf64_Nhdr header;
            char owner[sizeof "GNU"];
            uint32_t type, size, features;
        } *note = (const void *)(bias + segment->p_vaddr);
        if (segment->p_type == PT_GNU_PROPERTY && segment->p_memsz >= sizeof *note &&
            note->type == GNU_PROPERTY_AARCH64_FEATURE_1_AND &&
            note->features & GNU_PROPERTY_AARCH64_FEATURE_1_BTI && getauxval(AT_HWCAP2) & HWCAP2_BTI)
            return PROT_BTI;
    }
    return 0;
}
