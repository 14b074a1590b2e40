/* Turns calls of leakscope.h into calls of LeakSanitizer's interface, as a program makes them that may run
 * without it. */
#pragma once

#include <stddef.h>

#define WEAK __attribute__((weak))

WEAK void __lsan_do_leak_check(void);
WEAK int __lsan_do_recoverable_leak_check(void);
WEAK void __lsan_ignore_object(const void *pointer);
WEAK void __lsan_register_root_region(const void *start, size_t size);
WEAK void __lsan_unregister_root_region(const void *start, size_t size);
WEAK void __lsan_disable(void);
WEAK void __lsan_enable(void);

#define IF_PRESENT(function, ...) ((function) ? (function)(__VA_ARGS__) : (void)0)

#define leakscope_check_now() (__lsan_do_recoverable_leak_check ? __lsan_do_recoverable_leak_check() : 0)
#define leakscope_ignore_block(pointer) IF_PRESENT(__lsan_ignore_object, pointer)
#define leakscope_add_root(start, size) IF_PRESENT(__lsan_register_root_region, start, size)
#define leakscope_remove_root(start, size) IF_PRESENT(__lsan_unregister_root_region, start, size)
#define leakscope_pause_reporting() IF_PRESENT(__lsan_disable)
#define leakscope_resume_reporting() IF_PRESENT(__lsan_enable)
