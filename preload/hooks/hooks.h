/* What the hook files offer to start-up and to each other. */
#pragma once

#include "hooks/real.h"
#include "transport/thread.h"

void ls_malloc_hooks_prepare(void);
void ls_new_hooks_prepare(void);
void ls_allocator_hooks_prepare(void);
void ls_exec_hooks_prepare(void);
void ls_exit_hooks_prepare(void);
void ls_fork_hooks_prepare(void);
void ls_signal_hooks_prepare(void);
void ls_sanitizer_prepare(void);

/* In place of preparing, for a helper that was attached: lists the functions that need a hook, each with the
 * variable through which the hook calls it. The module may lack the function. */
typedef void (*LsAddDetour)(const LsLoadedModule *module, const char *name, void *hook, void **next);
void ls_new_hooks_list(LsAddDetour add);
void ls_allocator_hooks_list(LsAddDetour add);

/* For a function of an allocator that is linked into the program, which a hook is to call through `next`.
 * They give that hook, and return false if the name is not one of theirs. */
bool ls_new_hooks_adopt(const char *name, void *next, void **hook);
bool ls_allocator_hooks_adopt(const char *name, void *next, LsUsableSize usable_size, void **hook);

/* Asks the program's __lsan_is_turned_off, if it has one. */
void ls_sanitizer_before_check(void);

/* Puts back the program's own handlers, and takes the calling thread's signal stack away. */
void ls_signal_hooks_withdraw(void);
void ls_signal_hooks_reinstate(void);

/* From now on SIGTRAP always has a handler, which drops the traps that a killed tracer has left behind.
 * Returns false if that cannot be had. */
bool ls_signal_guard_traps(void);

/* Gives the thread a signal stack unless it has its own, so that a stack overflow still gets its check. */
void ls_signal_offer_stack(void *stack);

/* The registers that are preserved for the program's call into libc or the helper. The others are 0. */
void ls_find_callers_registers(LsRegisters *registers);

/* Has the app act on the process as it was when the program called into libc or the helper. Returns its
 * answer. */
uint32_t ls_request_from_caller(LsRequestKind kind, uint64_t value);

/* Has the app check the process as it was when a fatal signal came. */
void ls_request_from_signal(int signal_number, const ucontext_t *context);

/* The end that was announced did not come, so other threads may end the process again. */
void ls_carry_on(void);

/* The function that serves a call of syscall(), and takes its arguments. */
void *ls_route_syscall(long number, long first, long second);

/* Whether that system call copies the process as fork does, and the function that then serves it. */
bool ls_syscall_forks(long number, long first, long second);
long ls_fork_by_syscall(long number, long first, long second, long third, long fourth, long fifth);

/* `number` is SYS_execve or SYS_execveat. */
long ls_exec_by_syscall(long number, int folder, const char *file, char **arguments, char **environment,
                        int flags);

/* `number` is SYS_seccomp or SYS_prctl. */
long ls_sandbox_by_syscall(long number, long operation, long b, long c, long d, long e);

/* As _exit. */
__attribute__((noreturn)) void ls_exit_now(int status);
