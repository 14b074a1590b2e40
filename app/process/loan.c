#include "process/loan.h"

#include <errno.h>
#include <string.h>

static guint64 give_order(LsLoan *loan, LsOrder *order)
{
    if (loan->error)
        return 0;
    order->transfer_finisher = loan->transfer_finisher;
    LsReceipt receipt = ls_supervisor_order(loan->supervisor, order);
    /* The hold also ends if we are paused. */
    loan->error = receipt.error == EAGAIN ? EINTR : receipt.error;
    return receipt.value;
}

void ls_loan_begin(LsLoan *loan, const LsStoppedThread *thread, guint64 code, guint64 find_errno)
{
    loan->scratch = give_order(loan, &(LsOrder){LS_ORDER_BORROW, .range = {code, code + LS_LOAN_CODE_SIZE},
                                                .tid = thread->tid, .pc = thread->pc, .sp = thread->sp,
                                                .call = {find_errno}});
}

guint64 ls_loan_make_call(LsLoan *loan, const LsRemoteCall *call)
{
    return give_order(loan, &(LsOrder){LS_ORDER_CALL, .call = *call});
}

guint64 ls_loan_put_text(LsLoan *loan, const char *text)
{
    guint64 address = loan->scratch + loan->scratch_used;
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(LsWrittenWord));
    for (gsize at = 0, size = strlen(text) + 1; at < size; at += sizeof(guint64)) {
        guint64 word = 0;
        memcpy(&word, text + at, MIN(sizeof word, size - at));
        ls_words_add(words, address + at, word);
    }
    loan->scratch_used += words->len * sizeof(guint64);
    if (loan->scratch_used > LS_LOAN_SCRATCH_SIZE && !loan->error)
        loan->error = ENAMETOOLONG;
    ls_loan_write(loan, words, FALSE);
    return address;
}

void ls_loan_write(LsLoan *loan, const GArray *words, gboolean is_in_use)
{
    for (guint first = 0; first < words->len; first += LS_MOST_WRITTEN_WORDS) {
        LsOrder order = {is_in_use ? LS_ORDER_PATCH : LS_ORDER_WRITE,
                         .n_words = MIN(LS_MOST_WRITTEN_WORDS, words->len - first)};
        memcpy(order.words, &g_array_index(words, LsWrittenWord, first), order.n_words * sizeof *order.words);
        give_order(loan, &order);
    }
}
