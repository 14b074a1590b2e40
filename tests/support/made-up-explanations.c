#include "support/made-up.h"

LsStackId made_up_step_stack(LsSnapshot *snapshot, LsExplanation *explanation, const char *stack)
{
    return made_up_stack(snapshot, &(LsProcess){.stacks = explanation->stacks}, stack);
}

LsStep *made_up_step(LsSnapshot *snapshot, LsExplanation *explanation, LsStep step, const char *stack)
{
    step.holder = g_strdup(step.holder);
    step.owner = g_strdup(step.owner);
    step.stack = made_up_step_stack(snapshot, explanation, stack);
    if (step.kind >= LS_STEP_OVERWRITTEN) {
        explanation->drop = explanation->history->len;
        explanation->outcome = LS_EXPLAINED;
    }
    g_array_append_val(explanation->history, step);
    return &g_array_index(explanation->history, LsStep, explanation->history->len - 1);
}

void made_up_reference(LsSnapshot *snapshot, LsExplanation *explanation, LsReference reference,
                       const char *stack)
{
    reference.stack = made_up_step_stack(snapshot, explanation, stack);
    g_array_append_val(explanation->references, reference);
    explanation->outcome = LS_EXPLAINED;
}

LsExplanation *made_up_explanation(LsSnapshot *snapshot, const LsProcess *process, LsStackId subject)
{
    LsExplanation *explanation = ls_explanation_new(process->status.id, subject);
    g_ptr_array_add(snapshot->explanations, explanation);
    return explanation;
}

#define SERVE "main@/opt/demo/main.c:41 > serve@/opt/demo/server.c:120 > "

void made_up_explain_sample(LsSnapshot *snapshot)
{
    const LsProcess *server = ls_snapshot_find_process(snapshot, 1);
    const GArray *leaks = ls_process_last_check(server)->leaks;
    LsExplanation *header = made_up_explanation(snapshot, server, g_array_index(leaks, LsLeak, 0).stack);
    made_up_step(snapshot, header, (LsStep){LS_STEP_HELD, LS_KEPT_IN_LOCAL, .holder = "name", "parse_header"},
                 SERVE "parse_header@/opt/demo/http.c:118");
    LsStep member = {LS_STEP_HELD, LS_KEPT_IN_BLOCK, .holder = "name", "struct header",
                     made_up_step_stack(snapshot, header, SERVE "add_header@/opt/demo/http.c:60")};
    made_up_step(snapshot, header, member, SERVE "add_header@/opt/demo/http.c:62");
    member.kind = LS_STEP_HOLDER_FREED;
    member.site = 1;
    made_up_step(snapshot, header, member,
                 SERVE "free_request@/opt/demo/http.c:140 > g_free@?@/usr/lib/libglib-2.0.so.0");

    made_up_explanation(snapshot, server, g_array_index(leaks, LsLeak, 1).stack);

    LsExplanation *entry =
        made_up_explanation(snapshot, server, g_array_index(server->growth, LsGrowth, 0).stack);
    made_up_reference(snapshot, entry, (LsReference){1, .site = 1},
                      SERVE "count_hit@/opt/demo/cache.c:70 > +entry_ref@/opt/demo/cache.c:12");
    entry->count = 1;
    entry->n_balanced = 12;

    const LsProcess *tool = ls_snapshot_find_process(snapshot, 5);
    LsExplanation *hostile = made_up_explanation(
        snapshot, tool, g_array_index(ls_process_last_check(tool)->leaks, LsLeak, 0).stack);
    made_up_step(snapshot, hostile,
                 (LsStep){LS_STEP_OUT_OF_SCOPE, LS_KEPT_IN_LOCAL, LS_LEFT_BY_RETURN, LS_AFTER_LINE,
                          MADE_UP_HOSTILE_NAME, MADE_UP_HOSTILE_NAME},
                 MADE_UP_HOSTILE_NAME "@/opt/demo/" MADE_UP_HOSTILE_NAME ".c:5");
    hostile->problem = g_strdup(MADE_UP_HOSTILE_NAME);
}
