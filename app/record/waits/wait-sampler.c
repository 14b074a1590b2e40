#include "record/waits/wait-sampler.h"

#include "process/live-image.h"
#include "process/proc-files.h"
#include "process/unwinder.h"

#include <glib/gi18n.h>

/* The time since the last look goes to the stack at which a thread is found. The scheduler's accounts say how
 * long it was blocked in all, and the sum may stray from that by this many seconds. */
#define SLACK 0.005
#define SHORTEST_INTERVAL 0.001

/* Looking takes at most one part in this many of a processor. */
enum { SPACING = 40 };

enum { MOST_GENERATED_PAGES = 1 << 16 };

typedef struct {
    guint64 running, runnable; /* nanoseconds */
    guint64 turns;             /* on a processor */
} Schedule;

typedef struct {
    guint16 label;
    guint64 last_round;
    double first_look, last_look;
    Schedule at_first_look;
    double blocked;                         /* seconds that have been charged */
    guint64 blocked_samples, delay_samples; /* those that have been handed on */
    guint32 bucket;                         /* where it last blocked, or LS_NO_BUCKET */
    guint64 turns_at_bucket;
} Thread;

struct LsWaitSampler {
    LsStream *stream;
    const LsRunOptions *options;
    int pid;
    GHashTable *threads; /* by tid */
    GArray *modules;     /* LsMappedModule, which come and go; NULL before the first stack */
    LsUnwindTables *tables;
    GHashTable *generated_pages; /* pages of generated code, so that each causes only one new listing */
    LsImage *image;              /* for one round, as it reads by way of a thread that may end */
    guint64 round;
    double next_round, last_cost;
    gboolean was_refused;
};

LsWaitSampler *ls_wait_sampler_new(LsStream *stream, const LsRunOptions *options)
{
    LsWaitSampler *sampler = g_new0(LsWaitSampler, 1);
    sampler->stream = stream;
    sampler->options = options;
    sampler->pid = ls_stream_get_facts(stream)->target.pid;
    sampler->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    sampler->generated_pages = g_hash_table_new(NULL, NULL);
    return sampler;
}

void ls_wait_sampler_free(LsWaitSampler *sampler)
{
    g_hash_table_unref(sampler->threads);
    g_hash_table_unref(sampler->generated_pages);
    g_clear_pointer(&sampler->tables, ls_unwind_tables_free);
    g_clear_pointer(&sampler->modules, g_array_unref);
    g_free(sampler);
}

static void list_modules(LsWaitSampler *sampler, const LsImage *image)
{
    g_autoptr(GArray) mappings = ls_image_list_mappings(image);
    if (!mappings)
        mappings = ls_mapping_array_new();
    g_clear_pointer(&sampler->tables, ls_unwind_tables_free);
    g_clear_pointer(&sampler->modules, g_array_unref);
    sampler->modules = ls_mappings_find_modules(mappings, image);
    sampler->tables = ls_unwind_tables_new(sampler->modules);
}

/* Tells `code` of the frames' modules. Returns FALSE at one that is no longer loaded. */
static gboolean confirm_modules(const LsWaitSampler *sampler, const GArray *frames, const LsImage *image,
                                LsCodeMap *code)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < frames->len; i++) {
        const LsMappedModule *module =
            ls_ranges_find(sampler->modules, g_array_index(frames, LsUnwoundFrame, i).pc);
        if (!module || !g_hash_table_add(seen, (gpointer)module))
            continue;
        if (!ls_mapped_module_is_loaded(module, image))
            return FALSE;
        ls_code_map_add_mapped(code, module);
    }
    return TRUE;
}

static gboolean is_new_code(LsWaitSampler *sampler, guint64 pc)
{
    if (g_hash_table_size(sampler->generated_pages) == MOST_GENERATED_PAGES)
        g_hash_table_remove_all(sampler->generated_pages);
    return !ls_ranges_find(sampler->modules, pc) &&
           !g_hash_table_contains(sampler->generated_pages, GSIZE_TO_POINTER(pc / LS_PAGE_SIZE));
}

/* Returns an array of return addresses, innermost first. It tells `code` of their modules, as the helper
 * announces only those that it has met. */
static GArray *unwind(LsWaitSampler *sampler, const LsStackCopy *copy, LsCodeMap *code, gboolean *is_whole)
{
    if (!sampler->modules)
        list_modules(sampler, copy->image);
    LsUnwindLimits limits = {sampler->options->max_depth, .guesses = TRUE};
    g_autoptr(GArray) frames = ls_unwind(sampler->tables, copy, limits, is_whole);
    guint64 last = g_array_index(frames, LsUnwoundFrame, frames->len - 1).pc;
    if (!confirm_modules(sampler, frames, copy->image, code) || is_new_code(sampler, last)) {
        list_modules(sampler, copy->image);
        g_array_unref(frames);
        frames = ls_unwind(sampler->tables, copy, limits, is_whole);
        confirm_modules(sampler, frames, copy->image, code);
        if (!ls_ranges_find(sampler->modules, last))
            g_hash_table_add(sampler->generated_pages, GSIZE_TO_POINTER(last / LS_PAGE_SIZE));
    }
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (guint i = 0; i < frames->len; i++)
        g_array_append_vals(addresses, &(guint64){g_array_index(frames, LsUnwoundFrame, i).pc + 1}, 1);
    return addresses;
}

const char *ls_wait_sampler_get_problem(const LsWaitSampler *sampler)
{
    if (!sampler->was_refused)
        return NULL;
    return _(
        "The system would not show where the program’s threads wait, so that time is missing. Allow ptrace, "
        "run Leakscope with the CAP_SYS_PTRACE capability, or use the cycles profile.");
}

static double seconds_by(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* NULL if the thread has ended, or keeps it from us. */
static char *read_thread_file(LsWaitSampler *sampler, int tid, const char *name)
{
    char *text = ls_read_proc_file(sampler->pid, tid, name);
    sampler->was_refused |= !text && ls_thread_is_live(sampler->pid, tid);
    return text;
}

static gboolean read_schedule(LsWaitSampler *sampler, int tid, Schedule *schedule)
{
    g_autofree char *text = read_thread_file(sampler, tid, "schedstat");
    char *rest = text;
    if (!text)
        return FALSE;
    schedule->running = g_ascii_strtoull(rest, &rest, 10);
    schedule->runnable = g_ascii_strtoull(rest, &rest, 10);
    schedule->turns = g_ascii_strtoull(rest, &rest, 10);
    return TRUE;
}

static Thread *find_thread(LsWaitSampler *sampler, int tid, const Schedule *schedule, double now)
{
    Thread *thread = g_hash_table_lookup(sampler->threads, GINT_TO_POINTER(tid));
    if (thread && schedule->turns >= thread->turns_at_bucket &&
        schedule->running >= thread->at_first_look.running)
        return thread;
    LsThreadEvent identity = {tid};
    g_autofree char *name = ls_read_proc_file(sampler->pid, tid, "comm");
    g_strlcpy(identity.name, name ? g_strchomp(name) : "", sizeof identity.name);
    thread = g_new(Thread, 1);
    *thread = (Thread){ls_stream_label_thread(sampler->stream, &identity), .first_look = now,
                       .last_look = now, .at_first_look = *schedule, .bucket = LS_NO_BUCKET};
    g_hash_table_insert(sampler->threads, GINT_TO_POINTER(tid), thread);
    return thread;
}

/* NULL unless the thread is blocked. */
static LsStackCopy *copy_stack(LsWaitSampler *sampler, int tid)
{
    g_autofree char *where = read_thread_file(sampler, tid, "syscall");
    LsFrameRegisters registers;
    if (!where || !ls_frame_parse_blocked(&registers, where))
        return NULL;
    if (!sampler->image && !(sampler->image = ls_live_image_open(sampler->pid, NULL, NULL)))
        return NULL;
    guint8 bytes[8192];
    guint64 sp = registers.values[LS_DWARF_SP];
    ls_image_read(sampler->image, sp, bytes, sizeof bytes);
    LsStackCopy *copy = ls_stack_copy_new(&registers, sampler->image);
    ls_stack_copy_add(copy, sp, bytes, sizeof bytes);
    return copy;
}

/* Returns FALSE unless the thread is blocked. If it wakes too soon to be read, its last bucket stands. */
static gboolean find_bucket(LsWaitSampler *sampler, int tid, Thread *thread, const Schedule *schedule)
{
    if (thread->bucket != LS_NO_BUCKET && schedule->turns == thread->turns_at_bucket)
        return TRUE;
    g_autoptr(LsStackCopy) copy = copy_stack(sampler, tid);
    Schedule after;
    if (!copy || !read_schedule(sampler, tid, &after))
        return FALSE;
    if (after.turns == schedule->turns) {
        gboolean is_whole;
        g_autoptr(GArray) frames =
            unwind(sampler, copy, ls_stream_get_facts(sampler->stream)->code, &is_whole);
        thread->bucket = ls_stream_find_bucket(sampler->stream, thread->label, frames, !is_whole);
        thread->turns_at_bucket = schedule->turns;
    }
    return thread->bucket != LS_NO_BUCKET;
}

/* The whole samples that `seconds` in all come to, beyond those handed on before. */
static guint64 take_samples(const LsWaitSampler *sampler, double seconds, guint64 *taken)
{
    guint64 before = *taken;
    *taken = MAX(before, (guint64)(seconds * sampler->options->rate + 0.5));
    return *taken - before;
}

static void look_at(LsWaitSampler *sampler, int tid)
{
    Schedule schedule;
    double now = seconds_by(CLOCK_MONOTONIC);
    if (!read_schedule(sampler, tid, &schedule))
        return;
    Thread *thread = find_thread(sampler, tid, &schedule, now);
    double running = (double)(schedule.running - thread->at_first_look.running) / 1e9;
    double runnable = (double)(schedule.runnable - thread->at_first_look.runnable) / 1e9;
    ls_stream_get_facts(sampler->stream)->delays[thread->label] +=
        take_samples(sampler, runnable, &thread->delay_samples);
    if (find_bucket(sampler, tid, thread, &schedule)) {
        double owed = now - thread->first_look - running - runnable - thread->blocked;
        thread->blocked += MAX(0, CLAMP(now - thread->last_look, owed - SLACK, owed + SLACK));
        ls_stream_add_samples(sampler->stream, thread->bucket,
                              take_samples(sampler, thread->blocked, &thread->blocked_samples));
    }
    thread->last_look = now;
    thread->last_round = sampler->round;
}

static gboolean has_ended(gpointer tid, gpointer thread, gpointer sampler)
{
    return ((const Thread *)thread)->last_round != ((const LsWaitSampler *)sampler)->round;
}

static void look_at_all(LsWaitSampler *sampler)
{
    sampler->round++;
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", sampler->pid);
    g_autoptr(GDir) tasks = g_dir_open(folder, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));)
        look_at(sampler, (int)g_ascii_strtoll(name, NULL, 10));
    g_hash_table_foreach_remove(sampler->threads, has_ended, sampler);
    g_clear_pointer(&sampler->image, ls_image_free);
}

double ls_wait_sampler_poll(LsWaitSampler *sampler)
{
    double now = seconds_by(CLOCK_MONOTONIC);
    if (now < sampler->next_round)
        return sampler->next_round - now;
    const LsStreamFacts *facts = ls_stream_get_facts(sampler->stream);
    double start = seconds_by(CLOCK_THREAD_CPUTIME_ID);
    /* Before its first thread and after its last word, the process waits for us. */
    if (facts->threads->len && facts->exit_request.kind == LS_REQUEST_CHECK)
        look_at_all(sampler);
    /* One costly round, in which a module is opened, delays no others. Chance keeps us out of step with
     * loops. */
    double cost = seconds_by(CLOCK_THREAD_CPUTIME_ID) - start;
    double interval = MAX(1.0 / sampler->options->rate, SPACING * MIN(cost, sampler->last_cost));
    interval = MAX(interval, SHORTEST_INTERVAL) * g_random_double_range(0.5, 1.5);
    sampler->last_cost = cost;
    sampler->next_round = now + interval;
    return interval;
}
