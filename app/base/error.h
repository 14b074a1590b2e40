/* The errors that Leakscope raises. Each message names the cause and, where there is one, a remedy. */
#pragma once

#include <glib.h>

#define LS_ERROR (ls_error_quark())

typedef enum {
    LS_ERROR_FAILED,
    LS_ERROR_PROGRAM_NOT_FOUND,    /* exit status 127 */
    LS_ERROR_PROGRAM_NOT_RUNNABLE, /* exit status 126 */
    LS_ERROR_PROGRAM_UNSUPPORTED,  /* it would run, but the helper cannot watch it */
    LS_ERROR_INVALID_INPUT,
    LS_ERROR_NOT_RECORDED, /* the process exists, but no Leakscope has it */
    LS_ERROR_BUSY,         /* another try may help */
} LsError;

GQuark ls_error_quark(void);
