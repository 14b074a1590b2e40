/* Does the rest of a transfer that a check has cut short. The supervisor decides which calls come here. The
 * thread may have been anywhere, so this calls nothing but the kernel, and only with the call that the
 * program made, which its seccomp filter allows. */
#include "arch/finisher.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum { NO_ARGUMENT = -1 };

/* Called from ls_transfer_finisher. Returns the result of the whole call. */
int64_t ls_finish_transfer(const LsSystemCall *cut);

/* Adds what the call moves to `done`. Returns whether only a check kept it from moving more. */
LS_GENERAL_REGISTERS_ONLY static bool transfer(LsSystemCall *call, uint64_t *done)
{
    bool was_cut = ls_call_for_finisher(call);
    if (call->result > 0)
        *done += call->number == SYS_sendmmsg ? ((const struct mmsghdr *)call->arguments[1])->msg_len
                                              : call->result;
    return was_cut;
}

/* `buffer` and `size` are the positions of those arguments. The kernel moves a file's offset by itself. */
LS_GENERAL_REGISTERS_ONLY static uint64_t finish_buffer(const LsSystemCall *cut, int buffer, int size)
{
    LsSystemCall call = *cut;
    uint64_t done = cut->result;
    /* An empty pipe would have ended the first call, and must not block this one. */
    if (call.number == SYS_splice)
        call.arguments[5] |= SPLICE_F_NONBLOCK;
    do {
        if (buffer != NO_ARGUMENT)
            call.arguments[buffer] = cut->arguments[buffer] + done;
        call.arguments[size] = cut->arguments[size] - done;
    } while (done < cut->arguments[size] && transfer(&call, &done));
    return done;
}

/* Repeats the call for one part at a time, with no address or control data. Returns whether all is done. */
LS_GENERAL_REGISTERS_ONLY static bool finish_parts(LsSystemCall call, const struct iovec *parts, size_t count,
                                                   uint64_t *done)
{
    struct iovec rest;
    struct mmsghdr message = {{.msg_iov = &rest, .msg_iovlen = 1}};
    bool takes_one_message = call.number == SYS_sendmsg || call.number == SYS_recvmsg;
    call.arguments[1] =
        takes_one_message || call.number == SYS_sendmmsg ? (uintptr_t)&message : (uintptr_t)&rest;
    if (!takes_one_message)
        call.arguments[2] = 1;
    for (uint64_t end = 0; count > 0; count--, parts++) {
        for (end += parts->iov_len; *done < end;) {
            rest = (struct iovec){(char *)parts->iov_base + parts->iov_len - (end - *done), end - *done};
            if (!transfer(&call, done) && *done < end)
                return false;
        }
    }
    return true;
}

/* The last message that sendmmsg counts may have gone in part. */
LS_GENERAL_REGISTERS_ONLY static uint64_t finish_messages(const LsSystemCall *cut)
{
    struct mmsghdr *messages = (struct mmsghdr *)cut->arguments[1];
    LsSystemCall call = *cut;
    for (uint32_t count = cut->result;; count += call.result) {
        struct mmsghdr *last = &messages[count - 1];
        uint64_t done = last->msg_len;
        bool is_whole = finish_parts(call, last->msg_hdr.msg_iov, last->msg_hdr.msg_iovlen, &done);
        last->msg_len = done;
        if (!is_whole || count == (uint32_t)cut->arguments[2])
            return count;
        call.arguments[1] = (uintptr_t)&messages[count];
        call.arguments[2] = (uint32_t)cut->arguments[2] - count;
        ls_call_for_finisher(&call);
        if (call.result <= 0)
            return count;
    }
}

LS_GENERAL_REGISTERS_ONLY int64_t ls_finish_transfer(const LsSystemCall *cut)
{
    const struct msghdr *message = (const struct msghdr *)cut->arguments[1];
    LsSystemCall call = *cut;
    uint64_t done = cut->result;
    switch (cut->number) {
    case SYS_getrandom:
        return (int64_t)finish_buffer(cut, 0, 1);
    case SYS_sendfile:
        return (int64_t)finish_buffer(cut, NO_ARGUMENT, 3);
    case SYS_splice:
    case SYS_copy_file_range:
        return (int64_t)finish_buffer(cut, NO_ARGUMENT, 4);
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_writev:
    case SYS_pwritev2:
        finish_parts(call, (const struct iovec *)cut->arguments[1], (uint32_t)cut->arguments[2], &done);
        return (int64_t)done;
    case SYS_sendmsg:
    case SYS_recvmsg:
        finish_parts(call, message->msg_iov, message->msg_iovlen, &done);
        return (int64_t)done;
    case SYS_sendmmsg:
        return (int64_t)finish_messages(cut);
    case SYS_io_uring_enter:
        /* It has submitted all, and only its wait is left. */
        call.arguments[1] = 0;
        ls_call_for_finisher(&call);
        return cut->result;
    default:
        return (int64_t)finish_buffer(cut, 1, 2);
    }
}
