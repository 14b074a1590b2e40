/* The parts of a snapshot as text for people, as safe as that of text-safe.h. */
#pragma once

#include "base/text-safe.h"
#include "snapshot/snapshot.h"

/* "1.2 MB in 3 blocks" */
char *ls_format_amount(LsAmount amount);

/* "parse_header", or "libfoo.so+0x1a2b" */
char *ls_format_function(const LsSymbols *symbols, const LsFrame *frame);

/* "http.c:118", or else the module's name, or else "". With `whole_path`, folders are kept. */
char *ls_format_place(const LsSymbols *symbols, const LsFrame *frame, gboolean whole_path);

/* "parse_header (http.c:118)" */
char *ls_format_frame(const LsSymbols *symbols, const LsFrame *frame);

/* A root's name, or a block's site: "3 blocks from add_entry (cache.c:40)". `site` is NULL for a root. */
char *ls_format_holder(const LsSymbols *symbols, const LsHolder *holder, const LsFrame *site);

/* "running", "exited with status 1", "killed by SIGSEGV" and so on */
char *ls_format_process_state(const LsProcessStatus *status);
char *ls_format_bookkeeping(const LsProcess *process);

/* These are translated: "Possibly lost", "at exit", "Live heap". */
const char *ls_verdict_name(LsVerdict verdict);
const char *ls_trigger_name(LsTrigger trigger);
const char *ls_resident_part_name(LsResidentPart part);

/* A sentence, for a leak that has an `unloaded_holder`. */
char *ls_explain_unloaded_holder(const LsLeak *leak);

/* "+10 GtkDialog", or "+10 blocks" if `type` is NULL. */
char *ls_format_gained(guint64 blocks, const char *type);

/* "+10 GtkDialog, with 1.2 MB, made in SITE" */
char *ls_format_growth(const LsGrowth *growth, const char *site);
