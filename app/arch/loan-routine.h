/* The part of a loan that each processor has. */
#pragma once

#include "arch/loan.h"

#include <stddef.h>

/* It lies on the thread's own stack, below what the routine needs to return to the program. */
typedef struct {
    uint64_t function; /* the routine zeroes it as it makes the call */
    uint64_t arguments[LS_N_CALL_ARGUMENTS];
    uint64_t result_address, result;
    uint64_t own_mask, loan_mask;
    uint64_t find_errno;
    uint64_t area; /* the scratch bytes, the stack, and any vector registers */
    uint64_t has_xsave;
    int64_t files[LS_LOAN_MOST_FILES];
} LsLoanFrame;

_Static_assert(offsetof(LsLoanFrame, result_address) == 56 && offsetof(LsLoanFrame, own_mask) == 72 &&
                   offsetof(LsLoanFrame, area) == 96 && offsetof(LsLoanFrame, files) == 112 &&
                   sizeof(LsLoanFrame) == 176 && LS_LOAN_CODE_SIZE == 320,
               "as in the routines");

/* The last two each follow a system call. */
extern const uint8_t ls_loan_code[LS_LOAN_CODE_SIZE], ls_loan_pause[], ls_loan_finish[];

/* Saves the thread's state, pushes the frame, and sends it to `code`. Returns the frame's address, or 0. */
uint64_t ls_tracee_enter_loan(pid_t tid, uint64_t code, LsLoanFrame frame);
