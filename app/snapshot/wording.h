/* The parts of a snapshot as text for people, as safe as that of text-safe.h. */
#pragma once

#include "base/text-safe.h"
#include "snapshot/snapshot.h"

/* "1.2 MB in 3 blocks" */
char *ls_format_amount(LsAmount amount);

/* "parse_header", or "libfoo.so+0x1a2b" */
char *ls_format_function(const LsSymbols *symbols, const LsFrame *frame);

/* The same with its parameters and all its template arguments. */
char *ls_format_whole_function(const LsSymbols *symbols, const LsFrame *frame);

/* "http.c:118", or else the module's name, or else "". With `whole_path`, folders are kept. */
char *ls_format_place(const LsSymbols *symbols, const LsFrame *frame, gboolean whole_path);

/* "parse_header (http.c:118)" */
char *ls_format_frame(const LsSymbols *symbols, const LsFrame *frame);

/* "+6 inner frames", for a call into the standard library. */
char *ls_format_folded_frames(guint count);

/* `name` may be NULL, for blocks of unknown type. */
char *ls_format_type(const char *name);

/* "10 × GtkListStore" */
char *ls_format_objects(guint64 count, const char *type);

/* Not NULL, nor an array of bytes or untyped pointers, which says no more than its size does. */
gboolean ls_type_is_worth_a_title(const char *name);

/* "10 × GtkListStore, 1.2 kB", and without a type "1.2 kB in 10 blocks" */
char *ls_format_leak(const LsLeak *leak);

/* "Lost: 10 × GtkListStore, 1.2 kB, allocated in SITE". `site` is NULL for blocks without a stack. */
char *ls_format_leak_title(const LsLeak *leak, const char *site);

/* A sentence on the count of references that a leak's objects have, or NULL if that is not known. */
char *ls_format_references(const LsLeak *leak);

/* "Session::room → Room::members", for an array of LsHolder; NULL if they have neither members nor types. */
char *ls_format_cycle(const GArray *steps);

/* A root: "server.history". Or blocks and their site, which is NULL for a root: "3 × entry.next, from
 * add_entry (cache.c:40)", and without a type "3 blocks from add_entry (cache.c:40)". */
char *ls_format_holder(const LsSymbols *symbols, const LsHolder *holder, const LsFrame *site);

/* Its command, from the program on if that was started through ld.so. May be NULL or empty. */
char *const *ls_process_command(const LsProcess *process);

/* The program's name, without its folder. */
char *ls_format_program(const LsProcess *process);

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

/* "+10 GtkDialog (1.2 MB in all), allocated in SITE" */
char *ls_format_growth(const LsGrowth *growth, const char *site);

/* The most telling holder of a finding: the last of GLib's on its chain, or else the root. NULL if unknown.
 */
char *ls_format_growth_holder(const LsGrowth *growth);

/* A sentence, for a leak that `is_weakly_held`. */
const char *ls_explain_weak_hold(void);

/* Two sentences, for a process that `is_walked`. */
const char *ls_explain_walk(void);

/* Sentences, or NULL for a process that was not attached to. */
const char *ls_explain_older_blocks(LsOlderBlocks older);
