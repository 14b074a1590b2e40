/* What a process tells that bears on its suppressions: a module is being unloaded, or it has settings for
 * LeakSanitizer. */
#pragma once

#include "record/reader.h"
#include "suppress/process-rules.h"

/* An executable seldom exports the functions that LeakSanitizer would call, so this looks for them in the
 * symbol table of the one that the process runs. */
void ls_find_sanitizer_functions(int pid, LsSettings *settings);

/* For an LS_REQUEST_NOTICE, while its thread waits. */
void ls_take_notice(LsReader *reader, int pid, const LsRequestEvent *notice, LsProcessRules *rules);
