/* Decodes machine code, with Capstone. Each thread has a decoder of its own. */
#pragma once

#include <capstone.h>
#include <glib.h>

/* The calling thread's, for such functions as cs_regs_access(). */
csh ls_decoder_get(void);

/* The first instruction of `code`, which lies at `address`, with its details; or NULL if there is none that
 * Capstone knows. The thread's next call overwrites it. */
const cs_insn *ls_instruction_decode(const guint8 *code, gsize size, guint64 address);
