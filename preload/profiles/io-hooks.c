/* Counts the bytes that the kernel or stdio moves for the program, as string-hooks.c counts a copy. Only the
 * access profile's build has these hooks. */
#undef _FORTIFY_SOURCE

#include "profiles/profile.h"

#include <sys/socket.h>
#include <sys/uio.h>

/* All arguments are in registers, so one type serves for passing any of them on. */
#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
typedef long (*Function)(PARAMETERS);

static void count_buffer(uintptr_t buffer, size_t size)
{
    ls_counters_add((const void *)buffer, size);
}

static void count_vectors(uintptr_t vectors, int n_vectors, size_t size)
{
    for (const struct iovec *vector = (const struct iovec *)vectors; size && n_vectors-- > 0; vector++) {
        size_t part = vector->iov_len < size ? vector->iov_len : size;
        ls_counters_add(vector->iov_base, part);
        size -= part;
    }
}

static void count_message(uintptr_t address, size_t size)
{
    const struct msghdr *message = (const struct msghdr *)address;
    count_vectors((uintptr_t)message->msg_iov, (int)message->msg_iovlen, size);
}

/* With MSG_TRUNC, recv returns the length of the whole datagram. */
#define BUFFER count_buffer(b, (size_t)result < c ? (size_t)result : c)
#define VECTORS count_vectors(b, (int)c, result)

#define DEFINE(name, count)                                                                                  \
    LS_EXPORT long hook_##name(PARAMETERS) __asm__(#name);                                                   \
    long hook_##name(PARAMETERS)                                                                             \
    {                                                                                                        \
        long result = LS_NEXT_NAMED(Function, #name)(a, b, c, d, e, f);                                      \
        if (result > 0)                                                                                      \
            count;                                                                                           \
        return result;                                                                                       \
    }

DEFINE(read, BUFFER)
DEFINE(__read_chk, BUFFER)
DEFINE(pread, BUFFER)
DEFINE(__pread_chk, BUFFER)
DEFINE(pread64, BUFFER)
DEFINE(__pread64_chk, BUFFER)
DEFINE(write, BUFFER)
DEFINE(pwrite, BUFFER)
DEFINE(pwrite64, BUFFER)
DEFINE(recv, BUFFER)
DEFINE(__recv_chk, BUFFER)
DEFINE(recvfrom, BUFFER)
DEFINE(__recvfrom_chk, BUFFER)
DEFINE(send, BUFFER)
DEFINE(sendto, BUFFER)

DEFINE(readv, VECTORS)
DEFINE(preadv, VECTORS)
DEFINE(preadv64, VECTORS)
DEFINE(writev, VECTORS)
DEFINE(pwritev, VECTORS)
DEFINE(pwritev64, VECTORS)
DEFINE(recvmsg, count_message(b, result))
DEFINE(sendmsg, count_message(b, result))

DEFINE(fread, count_buffer(a, (b) * (result)))
DEFINE(fread_unlocked, count_buffer(a, (b) * (result)))
DEFINE(__fread_chk, count_buffer(a, (c) * (result)))
DEFINE(__fread_unlocked_chk, count_buffer(a, (c) * (result)))
DEFINE(fwrite, count_buffer(a, (b) * (result)))
DEFINE(fwrite_unlocked, count_buffer(a, (b) * (result)))
