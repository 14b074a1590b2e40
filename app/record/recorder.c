#include "record/recorder.h"

#include "analysis/outcome.h"
#include "analysis/shares.h"
#include "base/error.h"
#include "base/shared.h"
#include "process/live-image.h"
#include "process/proc-files.h"
#include "record/accesses.h"
#include "record/follower.h"
#include "record/notices.h"
#include "record/reader-export.h"
#include "record/waits/wait-sampler.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <math.h>

#define LONGEST_SLEEP_SECONDS 0.1

enum { MOST_TASKS = 256, MOST_BLOCKS_TO_CHECK_AT_ONCE = 20000 };

/* How a child waits for the last check of a parent that has announced its end. */
enum { PARENT_POLL_MICROSECONDS = 2000, MOST_PARENT_POLLS = 1000 };

/* A task is the work of another thread that calls the reader, such as a check or a snapshot. */
typedef enum {
    WAITING, /* for the helper's greeting; there is no reader yet */
    RECORDING,
    ENDING,   /* the reader stays until no task is left, and no check begins */
    CLOSING,  /* no task begins; the final snapshot is being made */
    FINISHED, /* and the session has been told */
} Phase;

struct LsRecorder {
    LsRun *run;
    char **command;
    char *executable;
    LsProcessRules *rules;
    LsChecker *checker;
    LsForks *forks;
    LsRecorder *parent;    /* of a forked child, until it has finished; or NULL */
    guint32 declined_fork; /* its number, until the parent has been told */
    gint expects_silent_exec;

    GMutex lock; /* never held for long */
    GCond changed;
    Phase phase;
    LsReader *reader;
    LsFollower *follower; /* along with the reader */
    guint n_tasks;
    LsProcessStatus status; /* but for the counters of the reader and the checker */
    LsProcessState end_state;
    int end_status;
    char *problem;
    LsProcess *final;

    GPtrArray *final_stack_bytes; /* until the first snapshot fills the shares of `final` */
    gsize final_has_shares;
};

#define LOCK_UNTIL_RETURN(recorder)                                                                          \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(recorder)->lock)

LsRecorder *ls_recorder_new(LsRun *run, const LsProcessStatus *identity, char **command,
                            const char *executable)
{
    LsRecorder *recorder = g_atomic_rc_box_new0(LsRecorder);
    recorder->run = run;
    recorder->command = g_strdupv(command);
    recorder->executable = g_strdup(executable);
    recorder->rules = ls_process_rules_new(identity->bystander);
    recorder->checker = ls_checker_new(run, identity->pid, recorder->rules);
    recorder->forks = ls_forks_new();
    recorder->status = *identity;
    recorder->status.start_time = ls_run_now(run);
    return recorder;
}

static void clear_recorder(gpointer data)
{
    LsRecorder *recorder = data;
    g_strfreev(recorder->command);
    g_free(recorder->executable);
    g_free(recorder->problem);
    ls_checker_free(recorder->checker);
    ls_process_rules_free(recorder->rules);
    ls_forks_free(recorder->forks);
    g_clear_pointer(&recorder->parent, ls_recorder_unref);
    g_clear_pointer(&recorder->final, ls_process_unref);
    g_clear_pointer(&recorder->final_stack_bytes, g_ptr_array_unref);
}

LS_DEFINE_REF_AND_UNREF(LsRecorder, ls_recorder, clear_recorder)

/* Returns FALSE unless the phase is from RECORDING up to `last`. */
static gboolean begin_task(LsRecorder *recorder, Phase last)
{
    LOCK_UNTIL_RETURN(recorder);
    gboolean may_begin = recorder->phase >= RECORDING && recorder->phase <= last;
    recorder->n_tasks += may_begin;
    return may_begin;
}

static void end_task(LsRecorder *recorder)
{
    LOCK_UNTIL_RETURN(recorder);
    if (--recorder->n_tasks == 0 && recorder->phase == ENDING)
        ls_stream_wake(ls_reader_get_stream(recorder->reader));
}

void ls_recorder_set_problem(LsRecorder *recorder, const char *problem)
{
    LOCK_UNTIL_RETURN(recorder);
    if (!recorder->problem)
        recorder->problem = g_strdup(problem);
}

gboolean ls_recorder_is_in_doubt(const LsRecorder *recorder)
{
    return recorder->run->options->leak_check ? !ls_process_is_fully_checked(recorder->final)
                                              : recorder->final->problem != NULL;
}

LsProcessStatus ls_recorder_get_status(LsRecorder *recorder)
{
    LOCK_UNTIL_RETURN(recorder);
    if (recorder->final)
        return recorder->final->status;
    LsProcessStatus status = recorder->status;
    if (recorder->phase < ENDING) {
        status.paused = g_atomic_int_get(&recorder->run->paused);
        status.end_time = ls_run_now(recorder->run);
    }
    if (recorder->reader)
        ls_reader_count(recorder->reader, &status);
    ls_checker_count(recorder->checker, &status);
    return status;
}

const char *const *ls_recorder_get_command(const LsRecorder *recorder)
{
    return (const char *const *)recorder->command;
}

const char *ls_recorder_get_executable(const LsRecorder *recorder)
{
    return recorder->executable;
}

void ls_recorder_expect_silent_exec(LsRecorder *recorder)
{
    g_atomic_int_set(&recorder->expects_silent_exec, TRUE);
}

void ls_recorder_beat(LsRecorder *recorder)
{
    LOCK_UNTIL_RETURN(recorder);
    if (recorder->reader)
        ls_stream_beat(ls_reader_get_stream(recorder->reader));
}

/* Returns what ls_shares_fill() needs, or NULL if there is no reader. */
static GPtrArray *fill_process(LsRecorder *recorder, LsReader *reader, gboolean is_final, LsProcess *process)
{
    process->status = ls_recorder_get_status(recorder);
    process->command = g_strdupv(recorder->command);
    process->executable = g_strdup(recorder->executable);
    g_mutex_lock(&recorder->lock);
    process->problem = g_strdup(recorder->problem);
    g_mutex_unlock(&recorder->lock);
    /* Before the heap, so that no check can name a stack that the copy lacks. */
    LsLostBlocks lost = ls_checker_export(recorder->checker, process);
    G_GNUC_UNUSED g_autoptr(GArray) lost_blocks = lost.blocks;
    if (!reader)
        return NULL;
    GPtrArray *stack_bytes = ls_reader_export(reader, is_final, lost, process);
    if (recorder->run->options->profile == LS_PROFILE_ACCESS)
        ls_accesses_export(reader, !is_final || recorder->end_state == LS_PROCESS_DETACHED, process);
    return stack_bytes;
}

/* Takes `stack_bytes`, which may be NULL. */
static void fill_shares(const LsRecorder *recorder, GPtrArray *stack_bytes, LsProcess *process)
{
    if (!stack_bytes)
        return;
    g_autoptr(LsFunctions) functions = ls_early_naming_catch_up(recorder->run->naming);
    ls_shares_fill(functions, stack_bytes, process);
    g_ptr_array_unref(stack_bytes);
}

/* Returns FALSE if the recording has not begun. */
static gboolean wait_for_final(LsRecorder *recorder)
{
    LOCK_UNTIL_RETURN(recorder);
    while (recorder->phase == CLOSING && !recorder->final)
        g_cond_wait(&recorder->changed, &recorder->lock);
    return recorder->final != NULL;
}

LsProcess *ls_recorder_snapshot(LsRecorder *recorder)
{
    gboolean is_live = begin_task(recorder, ENDING);
    if (!is_live && wait_for_final(recorder)) {
        if (g_once_init_enter(&recorder->final_has_shares)) {
            fill_shares(recorder, g_steal_pointer(&recorder->final_stack_bytes), recorder->final);
            g_once_init_leave(&recorder->final_has_shares, TRUE);
        }
        return ls_process_ref(recorder->final);
    }
    LsProcess *process = ls_process_new();
    GPtrArray *stack_bytes = fill_process(recorder, is_live ? recorder->reader : NULL, FALSE, process);
    if (is_live)
        end_task(recorder);
    fill_shares(recorder, stack_bytes, process);
    return process;
}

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
    if (number && begin_task(parent, ENDING)) {
        ls_reader_call(parent->reader, settle_claim, &claim);
        end_task(parent);
    } else if (number && wait_for_final(parent)) {
        if (is_wanted)
            return ls_forks_take(parent->forks, number);
        ls_forks_decline(parent->forks, number);
    }
    return claim.fork;
}

/* The copy takes as long as the parent's heap is large, so a child that goes straight to exec does without.
 * So does a subshell or the like that ends at once. */
static LsFork *claim_fork(gpointer data, const LsStreamPreview *preview, gboolean has_ended)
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
        gboolean is_live = begin_task(parent, ENDING);
        gboolean is_sure =
            ls_checker_confirm_dropped(parent->checker, is_live ? parent->reader : NULL, fork, dropped);
        if (is_live)
            end_task(parent);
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

static void reset_counters(LsRecording *recording, gpointer unused)
{
    ls_heap_reset_counters(recording->heap);
    recording->facts->samples = 0;
    memset(recording->facts->delays, 0, sizeof recording->facts->delays);
    ls_accesses_reset(recording);
}

void ls_recorder_reset_counters(LsRecorder *recorder)
{
    if (!begin_task(recorder, ENDING))
        return;
    ls_reader_call(recorder->reader, reset_counters, NULL);
    end_task(recorder);
}

/* Leaves a size of G_MAXUINT64 if there is no such block. */
static void find_size(LsRecording *recording, gpointer data)
{
    LsListedBlock *wanted = data;
    const LsBlock *block = ls_heap_find(recording->heap, wanted->address);
    wanted->size = block ? block->size : G_MAXUINT64;
}

GBytes *ls_recorder_read_block(LsRecorder *recorder, guint64 address, gsize length, GError **error)
{
    g_autoptr(LsImage) memory = ls_live_image_open(recorder->status.pid, NULL, NULL);
    if (!memory || !begin_task(recorder, ENDING)) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED,
                            _("The program’s memory can no longer be read."));
        return NULL;
    }
    LsListedBlock block = {address};
    ls_reader_call(recorder->reader, find_size, &block);
    end_task(recorder);
    if (block.size == G_MAXUINT64) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED, _("The block has been freed."));
        return NULL;
    }
    gsize size = MIN(length, block.size);
    guint8 *bytes = g_malloc(size);
    ls_image_read(memory, address, bytes, size);
    return g_bytes_new_take(bytes, size);
}

/* Within a task. */
static LsCheck *make_check(LsRecorder *recorder, LsTrigger trigger, LsCheckFlags flags,
                           const LsRequest *request)
{
    LsRun *run = recorder->run;
    if (run->options->keep_graph && !ls_recorder_get_status(recorder).bystander)
        flags |= LS_CHECK_KEEP_GRAPH;
    LsCheck *check = ls_checker_check(recorder->checker, recorder->reader, trigger, flags, request);
    if (check)
        run->tell(recorder, LS_RECORDER_CHECKED, run->data);
    return check;
}

gboolean ls_recorder_check(LsRecorder *recorder, LsTrigger trigger, LsCheckFlags flags)
{
    if (!begin_task(recorder, RECORDING))
        return FALSE;
    g_autoptr(LsCheck) check = make_check(recorder, trigger, flags, NULL);
    end_task(recorder);
    return check != NULL;
}

gboolean ls_recorder_find_holders(LsRecorder *recorder, guint64 address, LsChain *chain, GError **error)
{
    return ls_checker_find_holders(recorder->checker, address, chain, error);
}

void ls_recorder_update_inquiry(LsRecorder *recorder)
{
    LOCK_UNTIL_RETURN(recorder);
    if (recorder->follower)
        ls_follower_update(recorder->follower);
}

gboolean ls_recorder_is_traced(LsRecorder *recorder)
{
    LOCK_UNTIL_RETURN(recorder);
    return recorder->follower && ls_follower_is_tracing(recorder->follower);
}

static void measure(LsRecording *recording, gpointer unused)
{
    ls_recording_measure(recording);
}

static void answer_request(LsRecorder *recorder, const LsRequest *request, LsCheckFlags flags)
{
    static const LsTrigger triggers[] = {
        [LS_REQUEST_CHECK] = LS_TRIGGER_PROGRAM,
        [LS_REQUEST_EXIT] = LS_TRIGGER_EXIT,
        [LS_REQUEST_EXEC] = LS_TRIGGER_EXEC,
        [LS_REQUEST_SIGNAL] = LS_TRIGGER_SIGNAL,
    };
    const LsRun *run = recorder->run;
    if (request->kind == LS_REQUEST_NAME_STACK) {
        g_autofree char *text = ls_describe_stack(recorder->reader, run->symbolizer, request->stack);
        ls_stream_answer_with_text(request, text);
        return;
    }
    if (request->kind == LS_REQUEST_OFFER || request->kind == LS_REQUEST_RELEASE) {
        ls_follower_take_request(recorder->follower, request);
        return;
    }
    if (request->kind == LS_REQUEST_NOTICE && request->state.value == LS_NOTICE_ISLAND) {
        ls_stream_answer_with_plan(ls_reader_get_stream(recorder->reader), request);
        return;
    }
    if (request->kind == LS_REQUEST_NOTICE) {
        ls_take_notice(recorder->reader, recorder->status.pid, &request->state, recorder->rules);
        ls_stream_answer(request, 0);
        return;
    }
    gboolean is_final = request->kind != LS_REQUEST_CHECK;
    guint64 purpose = is_final ? LS_PURPOSE_CHECK : request->state.value;
    LsTrigger trigger = purpose == LS_PURPOSE_LAST_CHECK ? LS_TRIGGER_PROGRAM_LAST : triggers[request->kind];
    if (is_final && run->options->profile == LS_PROFILE_ACCESS)
        ls_accesses_keep(recorder->reader);
    if (run->options->leak_check) {
        g_autoptr(LsCheck) check =
            make_check(recorder, trigger, flags | (purpose == LS_PURPOSE_MARK ? LS_CHECK_MARK : 0), request);
        if (!is_final)
            ls_stream_answer(request, check && check->totals[LS_VERDICT_LOST].blocks);
        return;
    }
    if (is_final)
        ls_reader_call(recorder->reader, measure, NULL);
    ls_stream_answer(request, 0);
}

typedef struct {
    LsRecorder *recorder;
    LsRequest *request;
} RequestTask;

static gpointer run_request_task(gpointer data)
{
    g_autofree RequestTask *task = data;
    g_autoptr(LsRecorder) recorder = task->recorder;
    g_autofree LsRequest *request = task->request;
    answer_request(recorder, request, 0);
    end_task(recorder);
    return NULL;
}

/* Each on a thread of its own, as the program's other threads go on sending events meanwhile. */
static void start_request_tasks(LsRecorder *recorder, GQueue *requests)
{
    LOCK_UNTIL_RETURN(recorder);
    for (; requests->length && recorder->phase == RECORDING && recorder->n_tasks < MOST_TASKS;
         recorder->n_tasks++) {
        RequestTask task = {ls_recorder_ref(recorder), g_queue_pop_head(requests)};
        g_thread_unref(g_thread_new("request", run_request_task, g_memdup2(&task, sizeof task)));
    }
}

/* Handing the last check of a small process to another thread would take longer than the check. With its one
 * thread waiting, no events come meanwhile; only the kernel knows of a thread that libc has just started. Nor
 * may a child be about to call this reader for its blocks, as the check may wait for that child's. */
static void try_last_check_at_once(LsRecorder *recorder, LsRecording *recording)
{
    GQueue *requests = &recording->facts->requests;
    const LsRequest *next = g_queue_peek_head(requests);
    if (!next || (next->kind != LS_REQUEST_EXIT && next->kind != LS_REQUEST_EXEC) ||
        recording->facts->target.older_blocks != LS_OLDER_NONE || recording->facts->threads_total > 1 ||
        recording->facts->threads->len > 1 || recording->heap->journal ||
        recording->heap->totals.live_blocks > MOST_BLOCKS_TO_CHECK_AT_ONCE ||
        ls_run_has_inquiry(recorder->run) || ls_count_threads(recorder->status.pid) != 1 ||
        !ls_checker_try_lock(recorder->checker))
        return;
    g_autofree LsRequest *request = g_queue_pop_head(requests);
    answer_request(recorder, request, LS_CHECK_HAS_LOCK | LS_CHECK_IS_ALONE);
    ls_checker_unlock(recorder->checker);
}

static gboolean has_left_silently(LsRecorder *recorder, const LsRecording *recording)
{
    if (!g_atomic_int_get(&recorder->expects_silent_exec) ||
        recording->facts->exit_request.kind != LS_REQUEST_EXEC)
        return FALSE;
    int pid = recorder->status.pid;
    g_autofree char *maps = ls_read_proc_file(pid, ls_find_live_thread(pid), "maps");
    return maps && maps[0] && !strstr(maps, LS_MEMORY_FILE_NAME);
}

static Phase get_phase(LsRecorder *recorder)
{
    LOCK_UNTIL_RETURN(recorder);
    return recorder->phase;
}

/* Returns the recording as soon as the phase is ENDING. */
static LsRecording *read_until_ending(LsRecorder *recorder)
{
    const LsRunOptions *options = recorder->run->options;
    LsReader *reader = recorder->reader;
    g_autoptr(LsWaitSampler) waits = options->profile == LS_PROFILE_TIME
                                         ? ls_wait_sampler_new(ls_reader_get_stream(reader), options)
                                         : NULL;
    LsRecording *recording;
    while (recording = ls_reader_read(reader), get_phase(recorder) == RECORDING) {
        double now = recording->heap->now;
        if (now >= recording->next_measurement && recording->facts->exit_request.kind == LS_REQUEST_CHECK)
            ls_recording_measure(recording);
        if (now >= recording->next_point)
            ls_recording_add_point(recording);
        try_last_check_at_once(recorder, recording);
        start_request_tasks(recorder, &recording->facts->requests);
        if (ls_recording_find_problem(recording))
            ls_recorder_end(recorder, LS_PROCESS_DETACHED, 0);
        else if (has_left_silently(recorder, recording))
            ls_recorder_end(recorder, LS_PROCESS_REPLACED, 0);
        double sleep = MIN(recording->next_point - now, LONGEST_SLEEP_SECONDS);
        ls_reader_sleep(reader, waits ? fmin(sleep, ls_wait_sampler_poll(waits)) : sleep);
    }
    if (waits && ls_wait_sampler_get_problem(waits))
        ls_recorder_set_problem(recorder, ls_wait_sampler_get_problem(waits));
    return recording;
}

/* Returns FALSE while a task is left. */
static gboolean try_to_close(LsRecorder *recorder)
{
    LOCK_UNTIL_RETURN(recorder);
    if (recorder->n_tasks == 0)
        recorder->phase = CLOSING;
    return recorder->phase == CLOSING;
}

static void apply_exit_request(const LsRequest *request, LsProcessStatus *status)
{
    if (request->kind == LS_REQUEST_EXEC) {
        status->state = LS_PROCESS_REPLACED;
        status->status = 0;
    } else if (status->status < 0 && request->kind != LS_REQUEST_CHECK) {
        status->state = request->kind == LS_REQUEST_SIGNAL ? LS_PROCESS_KILLED : LS_PROCESS_EXITED;
        status->status = (int)(request->state.value & 0xff);
    }
}

static void finish_following(LsRecorder *recorder, const LsProcess *process)
{
    g_mutex_lock(&recorder->lock);
    LsFollower *follower = g_steal_pointer(&recorder->follower);
    g_mutex_unlock(&recorder->lock);
    g_autoptr(GArray) lost = ls_checker_list_lost(recorder->checker);
    if (follower)
        ls_follower_finish(follower, ls_process_last_check(process), lost);
}

/* From CLOSING to FINISHED. `recording` is NULL if there never was one. */
static void finish(LsRecorder *recorder, const LsRecording *recording)
{
    LsProcess *process = ls_process_new();
    LsProcessStatus *status = &process->status;
    recorder->final_stack_bytes = fill_process(recorder, recorder->reader, TRUE, process);
    finish_following(recorder, process);
    ls_checker_close(recorder->checker, ls_forks_have_begun(recorder->forks));
    call_on_parent(recorder->parent, recorder->declined_fork, FALSE);
    g_clear_pointer(&recorder->parent, ls_recorder_unref);
    status->state = recorder->end_state;
    status->status = recorder->end_status;
    if (recording)
        status->end_time = MAX(status->end_time, recording->heap->now);
    if (recording && status->state != LS_PROCESS_DETACHED)
        apply_exit_request(&recording->facts->exit_request, status);
    ls_forks_close(recorder->forks);

    g_mutex_lock(&recorder->lock);
    recorder->final = process;
    LsReader *reader = g_steal_pointer(&recorder->reader);
    g_cond_broadcast(&recorder->changed);
    g_mutex_unlock(&recorder->lock);
    g_clear_pointer(&reader, ls_reader_free);

    recorder->run->tell(recorder, LS_RECORDER_FINISHED, recorder->run->data);
    LOCK_UNTIL_RETURN(recorder);
    recorder->phase = FINISHED;
    g_cond_broadcast(&recorder->changed);
}

static void record(gpointer data, gpointer unused)
{
    g_autoptr(LsRecorder) recorder = data;
    /* Waits until whoever started it has let go of the lock. */
    get_phase(recorder);
    g_atomic_int_inc(&recorder->run->n_recording);
    LsRecording *recording = read_until_ending(recorder);
    g_atomic_int_add(&recorder->run->n_recording, -1);

    ls_stream_detach(recording->stream);
    ls_recorder_update_inquiry(recorder);
    while (ls_reader_read(recorder->reader), !try_to_close(recorder))
        ls_reader_sleep(recorder->reader, LONGEST_SLEEP_SECONDS);
    const char *problem = ls_recording_find_problem(recording);
    if (problem) {
        ls_recorder_set_problem(recorder, problem);
        /* What it starts from now on goes unseen, so even a shell's trouble puts the result in doubt. Under a
         * seccomp filter, it still lists what it starts. */
        LOCK_UNTIL_RETURN(recorder);
        recorder->status.bystander &= ls_stream_get_header(recording->stream)->trouble == LS_TROUBLE_SECCOMP;
    }
    finish(recorder, recording);
}

/* A new thread, with its stack and its caches of memory, would cost a short process a twentieth more. */
static gpointer new_pool(gpointer unused)
{
    return g_thread_pool_new(record, NULL, -1, FALSE, NULL);
}

gboolean ls_recorder_start_with(LsRecorder *recorder, LsStream *stream)
{
    LOCK_UNTIL_RETURN(recorder);
    if (recorder->phase != WAITING) {
        ls_stream_free(stream);
        return FALSE;
    }
    ls_stream_get_facts(stream)->forks = recorder->run->options->follow_fork ? recorder->forks : NULL;
    recorder->reader = ls_reader_new(recorder->run, stream, recorder->parent ? claim_fork : NULL, recorder);
    recorder->follower = ls_follower_new(recorder->run, recorder->reader, recorder->status.pid);
    recorder->phase = RECORDING;
    static GOnce pool = G_ONCE_INIT;
    g_autoptr(GError) error = NULL;
    if (!g_thread_pool_push(g_once(&pool, new_pool, NULL), ls_recorder_ref(recorder), &error))
        g_error("%s", error->message);
    return TRUE;
}

int ls_recorder_start(LsRecorder *recorder, const LsSettings *settings, const LsLinkedAllocator *linked)
{
    g_autoptr(GError) error = NULL;
    LsStream *stream = ls_stream_new(recorder->status.pid, recorder->status.forked, recorder->executable,
                                     settings, recorder->run->symbolizer, &error);
    if (!stream) {
        ls_recorder_set_problem(recorder, error->message);
        return -1;
    }
    ls_stream_set_linked_allocator(stream, linked);
    int file = fcntl(ls_stream_get_facts(stream)->file, F_DUPFD_CLOEXEC, 0);
    if (ls_recorder_start_with(recorder, stream))
        return file;
    close(file);
    return -1;
}

void ls_recorder_end(LsRecorder *recorder, LsProcessState state, int status)
{
    g_mutex_lock(&recorder->lock);
    Phase before = recorder->phase;
    if (before < ENDING) {
        recorder->phase = before == WAITING ? CLOSING : ENDING;
        recorder->end_state = state;
        recorder->end_status = status;
        recorder->status.end_time = ls_run_now(recorder->run);
    }
    if (before == RECORDING) {
        ls_stream_wake(ls_reader_get_stream(recorder->reader));
        ls_follower_close(recorder->follower);
    }
    g_mutex_unlock(&recorder->lock);
    if (before == WAITING)
        finish(recorder, NULL);
}

void ls_recorder_join(LsRecorder *recorder)
{
    LOCK_UNTIL_RETURN(recorder);
    while (recorder->phase != FINISHED)
        g_cond_wait(&recorder->changed, &recorder->lock);
}
