/* Builds snapshots by hand, for tests that need no real program.
 *
 * A stack is written outermost first, as frames between " > ". A frame is "function", "function@file:line" or
 * "function@file:line@module"; "?" stands for a missing function or file. A frame that begins with "+" was
 * inlined into the one before. The module is /opt/demo/server unless given, and those under /usr are the
 * system's. A first frame of "..." makes a cut stack. */
#pragma once

#include "snapshot/explained.h"

/* A finished memory profile with leak checks, and no process yet. */
LsSnapshot *made_up_snapshot(void);

/* One that exited with status 0 and had one thread. The snapshot owns it. */
LsProcess *made_up_process(LsSnapshot *snapshot, const char *command_line);

LsStackId made_up_stack(LsSnapshot *snapshot, LsProcess *process, const char *stack);

/* A site whose blocks are all live, and were at the peak; adds them to the process's totals. The pointer is
 * good until the next site is added. */
LsBucket *made_up_bucket(LsProcess *process, LsStackId stack, guint64 bytes, guint32 blocks);

/* A complete check at exit, which the process owns. */
LsCheck *made_up_check(LsProcess *process);

/* Adds to the last check and its totals; the caller keeps to the order of LsCheck.leaks. The pointer is good
 * until the next leak is added. */
LsLeak *made_up_leak(LsProcess *process, LsVerdict verdict, LsStackId stack, guint64 bytes, guint64 blocks);

/* Has markup, quotes, a semicolon, control characters and bytes that are not UTF-8. */
#define MADE_UP_HOSTILE_NAME "evil<script>alert(1)</script>&\"';\033[31m\n\xff\xfe%s]]>"

/* A server with something in every table: all verdicts, inlined frames, recursion, a timeline, cohorts, a
 * map, growth, chains and a retained tree. Beside it are a forked worker with an incomplete check, a shell
 * that was replaced, a bystander that leaks, and a crashed process with hostile names. With a sampled profile
 * it has samples instead, and with an access profile accesses as well. */
LsSnapshot *made_up_sample(LsProfile profile);

/* One process with 2^levels sites on about 2^(levels + 2) stack nodes. */
LsSnapshot *made_up_large(guint levels);

/* An empty one, which the snapshot owns. */
LsExplanation *made_up_explanation(LsSnapshot *snapshot, const LsProcess *process, LsStackId subject);
LsStackId made_up_step_stack(LsSnapshot *snapshot, LsExplanation *explanation, const char *stack);

/* Copies the step's names. A step that lets go of the block becomes the drop. */
LsStep *made_up_step(LsSnapshot *snapshot, LsExplanation *explanation, LsStep step, const char *stack);
void made_up_reference(LsSnapshot *snapshot, LsExplanation *explanation, LsReference reference,
                       const char *stack);

/* For the sample of a memory profile: a drop, a leak that did not repeat, a reference, and hostile names. */
void made_up_explain_sample(LsSnapshot *snapshot);
