/* Counts memcpy, memmove and memset as one access for each word, as LLVM's runtime does. Only the build with
 * the access profile has these hooks. The helper's own calls come here too, but before a block's counters are
 * cleared or after they are read. */
#undef _FORTIFY_SOURCE

#include "profiles/profile.h"

#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* Until start-up, plain loops serve: another library may call before this one is even relocated. */
static __typeof__(&memmove) next_memmove;
static __typeof__(&memset) next_memset;

void ls_string_hooks_prepare(void)
{
    next_memmove = LS_NEXT(memmove);
    next_memset = LS_NEXT(memset);
}

LS_INLINE void *move(void *to, const void *from, size_t size)
{
    ls_counters_add(from, size);
    ls_counters_add(to, size);
    if (ls_likely(next_memmove))
        return next_memmove(to, from, size);
    for (size_t i = 0; i < size; i++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? i : size - 1 - i;
        ((volatile char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

LS_INLINE void *fill(void *start, int byte, size_t size)
{
    ls_counters_add(start, size);
    if (ls_likely(next_memset))
        return next_memset(start, byte, size);
    for (size_t i = 0; i < size; i++)
        ((volatile char *)start)[i] = (char)byte;
    return start;
}

/* Under other names, as the compiler takes the real ones' arguments to be neither NULL nor overlapping. */
LS_EXPORT void *hook_memmove(void *to, const void *from, size_t size) __asm__("memmove");
LS_EXPORT void *hook_memcpy(void *to, const void *from, size_t size) __asm__("memcpy")
    __attribute__((alias("memmove")));
LS_EXPORT void *hook_memset(void *start, int byte, size_t size) __asm__("memset");

void *hook_memmove(void *to, const void *from, size_t size)
{
    return move(to, from, size);
}

void *hook_memset(void *start, int byte, size_t size)
{
    return fill(start, byte, size);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
_Noreturn void __chk_fail(void);

LS_EXPORT void *__memmove_chk(void *to, const void *from, size_t size, size_t room)
{
    if (size > room)
        __chk_fail();
    return move(to, from, size);
}

LS_EXPORT void *__memcpy_chk(void *, const void *, size_t, size_t) __attribute__((alias("__memmove_chk")));

LS_EXPORT void *__memset_chk(void *start, int byte, size_t size, size_t room)
{
    if (size > room)
        __chk_fail();
    return fill(start, byte, size);
}
// NOLINTEND(bugprone-reserved-identifier)
