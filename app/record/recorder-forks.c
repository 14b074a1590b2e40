/* What a forked child wants of its parent: the blocks that it inherits, and who has lost one. */
#include "record/recorder-private.h"

/* How a child waits for the last check of a parent that has announced its end. */
enum { PARENT_POLL_MICROSECONDS = 2000, MOST_PARENT_POLLS = 1000 };

typedef struct {
    guint32 number;
    gboolean is_wanted;
    LsFork *fork;
} Claim;

static void settle_claim(LsRecording *recording, gpointer data)
{
    Claim *claim = data;
    LsForks *forks = recording->facts->forks;
    if (forks && !claim->is_wanted)
        ls_forks_decline(forks, claim->number);
    else if (forks && !recording->facts->is_garbled)
        claim->fork = ls_forks_take(forks, claim->number);
}

static LsFork *call_on_parent(LsRecorder *parent, guint32 number, gboolean is_wanted)
{
    Claim claim = {number, is_wanted};
    if (number && ls_recorder_begin_task(parent, LS_PHASE_ENDING)) {
        ls_reader_call(parent->reader, settle_claim, &claim);
        ls_recorder_end_task(parent);
    } else if (number && ls_recorder_wait_for_final(parent)) {
        if (is_wanted)
            return ls_forks_take(parent->forks, number);
        ls_forks_decline(parent->forks, number);
    }
    return claim.fork;
}

/* The copy takes as long as the parent's heap is large, so a child that goes straight to exec does without.
 * So does a subshell or the like that ends at once. */
LsFork *ls_recorder_claim_fork(gpointer data, const LsStreamPreview *preview, gboolean has_ended)
{
    LsRecorder *recorder = data;
    if (!has_ended && !preview->will_exec && !(preview->will_exit && recorder->status.bystander))
        return call_on_parent(recorder->parent, preview->fork_number, TRUE);
    /* The parent is told later, as the child is waiting. */
    recorder->declined_fork = preview->fork_number;
    return NULL;
}

static void ask_parent(gpointer data, const LsFork *fork, GArray *dropped)
{
    LsRecorder *parent = data;
    for (int polls = 0; polls < MOST_PARENT_POLLS; polls++) {
        gboolean is_live = ls_recorder_begin_task(parent, LS_PHASE_ENDING);
        gboolean is_sure =
            ls_checker_confirm_dropped(parent->checker, is_live ? parent->reader : NULL, fork, dropped);
        if (is_live)
            ls_recorder_end_task(parent);
        if (is_sure)
            return;
        if (!is_live)
            break;
        g_usleep(PARENT_POLL_MICROSECONDS);
    }
    g_array_set_size(dropped, 0);
}

LsRecorder *ls_recorder_new_child(LsRecorder *parent, LsProcessStatus identity)
{
    identity.bystander = ls_recorder_get_status(parent).bystander;
    /* Its own command line may be a title by now, which the parent wrote over the arguments. */
    LsRecorder *child = ls_recorder_new(parent->run, &identity, parent->command, parent->executable);
    child->parent = ls_recorder_ref(parent);
    ls_process_rules_inherit(child->rules, parent->rules);
    ls_checker_set_parent(child->checker, ask_parent, parent);
    return child;
}

void ls_recorder_leave_parent(LsRecorder *recorder)
{
    call_on_parent(recorder->parent, recorder->declined_fork, FALSE);
    g_clear_pointer(&recorder->parent, ls_recorder_unref);
}
