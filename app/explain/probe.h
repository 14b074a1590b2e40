/* Reads a live process's memory, code and stacks, and names what it finds. Addresses are the process's. */
#pragma once

#include "arch/effects.h"
#include "process/unwinder.h"
#include "symbols/blame.h"
#include "symbols/variables.h"

typedef struct LsProbe LsProbe;

/* NULL if the process has ended. `skip` is as for ls_blame_new(), and must outlive it. */
LsProbe *ls_probe_new(int pid, const LsLayout *layout, LsSymbolizer *symbolizer, const char *const *skip);
void ls_probe_free(LsProbe *probe);

/* An array of LsMappedModule that is newer than what it knows. */
void ls_probe_update_modules(LsProbe *probe, GArray *modules);

/* What cannot be read is 0. */
void ls_probe_read(const LsProbe *probe, guint64 address, gpointer buffer, gsize size);
guint64 ls_probe_read_word(const LsProbe *probe, guint64 address);

/* LsUnwoundFrame, from all of a thread's registers. The outer frames know only those that a call preserves.
 */
GArray *ls_probe_unwind(LsProbe *probe, const guint64 registers[LS_N_DWARF_REGISTERS], guint max_depth);

gboolean ls_probe_decode(const LsProbe *probe, guint64 pc, LsEffect *effect);

/* The call that a frame is in. Returns FALSE if no call ends where `pc` says. */
gboolean ls_probe_decode_call(const LsProbe *probe, guint64 pc, LsEffect *call);

/* The function that a call or jump leads to, past the linker's stubs; or 0 if `registers`, which may be NULL,
 * do not tell. */
guint64 ls_probe_find_target(const LsProbe *probe, const LsEffect *effect, const LsFrameRegisters *registers);

/* The start of the function around `pc`, or 0. */
guint64 ls_probe_find_function(LsProbe *probe, guint64 pc);

/* _Unwind_SetIP, which learns where each exception is to land; or 0. */
guint64 ls_probe_find_landing_hook(LsProbe *probe);

gboolean ls_probe_is_in_helper(const LsProbe *probe, guint64 address);
gboolean ls_probe_is_in_libc(const LsProbe *probe, guint64 address);

/* NULL if its module has none. Sets the link-time address. */
LsDebugInfo *ls_probe_find_debug_info(LsProbe *probe, guint64 address, guint64 *offset);

/* LsLocal, as from ls_debug_info_list_scope(). The array stays the probe's. */
const GArray *ls_probe_list_scope(LsProbe *probe, guint64 pc);

/* The symbol of the variable that covers an address, or NULL. */
char *ls_probe_name_variable(LsProbe *probe, guint64 address);

/* The symbolizer's number. */
guint32 ls_probe_locate(LsProbe *probe, guint64 pc);

/* For one that the symbolizer got from elsewhere. */
void ls_probe_include_location(LsProbe *probe, guint32 location);

/* These cover every location so far, and last until a later one is named. */
LsSymbols *ls_probe_get_symbols(LsProbe *probe);
const LsBlame *ls_probe_get_blame(LsProbe *probe);

/* The frame at `pc` of the function that is inlined that deep; 0 is the one that owns the code. */
const LsFrame *ls_probe_name_frame(LsProbe *probe, guint64 pc, guint inline_depth);

/* Whether that function is the user's own. */
gboolean ls_probe_is_own(LsProbe *probe, guint64 pc, guint inline_depth);

/* What a function returns. */
typedef struct {
    gboolean is_known;
    gboolean may_be_pointer;
    const char *type; /* or NULL */
} LsResult;

/* Of the function that is inlined that deep at `pc`; and of a frame of the probe's symbols. */
LsResult ls_probe_find_result(LsProbe *probe, guint64 pc, guint inline_depth);
LsResult ls_probe_find_frames_result(const LsProbe *probe, const LsFrame *frame);
