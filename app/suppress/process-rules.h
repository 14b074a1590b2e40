/* What one process adds to a run's suppressions: its settings for LeakSanitizer, and the libraries that it
 * has unloaded. Any thread may call any function. */
#pragma once

#include "suppress/suppressions.h"

/* The blocks from one stack that a module's data pointed to when it was unloaded. */
typedef struct {
    guint32 module;
    guint32 times; /* that an unloading has left such blocks */
} LsOrphans;

typedef struct LsProcessRules LsProcessRules;

/* `is_system_tool`: the process is one that the program merely started. */
LsProcessRules *ls_process_rules_new(gboolean is_system_tool);
void ls_process_rules_free(LsProcessRules *rules);

/* For a forked child, before any other call. */
void ls_process_rules_inherit(LsProcessRules *rules, LsProcessRules *parent);

gboolean ls_process_rules_is_system_tool(const LsProcessRules *rules);

/* What __lsan_default_suppressions returned. */
void ls_process_rules_add_text(LsProcessRules *rules, const char *text);

/* Reads the file that "suppressions=" names in options such as LSAN_OPTIONS, in place of an earlier one. A
 * relative name is tried in each of `folders`. */
void ls_process_rules_add_options(LsProcessRules *rules, const char *options, const char *const *folders);

/* What __lsan_is_turned_off returned. */
void ls_process_rules_turn_off(LsProcessRules *rules, gboolean is_off);

/* Appends a sentence for each set of rules that could not be read. */
void ls_process_rules_list_errors(LsProcessRules *rules, GPtrArray *sentences);

/* As ls_suppressions_match(), but the caller frees the name. */
char *ls_process_rules_match(LsProcessRules *rules, const LsSymbols *symbols, const GPtrArray *frames,
                             LsCall call, LsVerdict verdict);

/* `stacks` is a set of the LsStackId of the blocks that the module's data points to. */
void ls_process_rules_note_unload(LsProcessRules *rules, guint32 module, GHashTable *stacks);
guint ls_process_rules_count_unloads(LsProcessRules *rules, guint32 module);

/* Its `times` is 0 if there are none. */
LsOrphans ls_process_rules_find_orphans(LsProcessRules *rules, LsStackId stack);
