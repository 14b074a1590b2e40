/* Rules that hide known leaks, in LeakSanitizer's or Valgrind's syntax. Threads may share a set, and add
 * any rules but the defaults while it is in use. */
#pragma once

#include "snapshot/check.h"
#include "symbols/blame.h"

typedef struct LsSuppressions LsSuppressions;

LsSuppressions *ls_suppressions_new(void);
LsSuppressions *ls_suppressions_ref(LsSuppressions *suppressions);
void ls_suppressions_unref(LsSuppressions *suppressions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsSuppressions, ls_suppressions_unref)

/* With the default list, what is not the user's is hidden too; see leak-filter.h. */
void ls_suppressions_add_defaults(LsSuppressions *suppressions);
gboolean ls_suppressions_have_defaults(const LsSuppressions *suppressions);

/* An error names the file and the line, and adds no rule. */
gboolean ls_suppressions_add_file(LsSuppressions *suppressions, const char *path, GError **error);

/* Likewise, for the contents of a file. */
gboolean ls_suppressions_add_text(LsSuppressions *suppressions, const char *path, const char *text,
                                  gsize length, GError **error);

/* The name of the first rule that hides a block with this verdict and stack, or NULL. `frames` is as
 * ls_stack_frames() gives it. */
const char *ls_suppressions_match(LsSuppressions *suppressions, const LsSymbols *symbols,
                                  const GPtrArray *frames, LsCall call, LsVerdict verdict);

/* The text of a rule that hides this leak and little else, ready to append to a file. */
char *ls_suppression_write(const LsSymbols *symbols, const LsBlame *blame, const GPtrArray *frames,
                           LsCall call);
