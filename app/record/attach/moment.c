#include "record/attach/moment.h"

#include "arch/call-kinds.h"
#include "process/glibc-threads.h"
#include "process/proc-files.h"
#include "process/unwinder.h"

#include <glib/gi18n.h>
#include <linux/futex.h>
#include <pthread.h>
#include <string.h>

enum {
    DEEPEST_STACK = 512,
    START_FRAMES = 3, /* the outermost ones of a thread, which libc's are among */
    USUAL_STACK_SIZE = 8 << 20,
    LEAST_ROOM = 1024,
    LARGEST_LOADER_DATA = 64 * 1024,
};

/* What makes a thread a better choice, from the least to the most important. */
enum { IS_SAFE = 1, IS_AWAKE = 2, IS_NOT_SENDING = 4, HAS_WHOLE_STACK = 8 };

typedef struct {
    const LsSurvey *survey;
    GArray *frames;
    gboolean is_whole;
    guint n_libc_frames; /* innermost ones */
    gboolean is_in_call;
    LsSystemCallKind call;
    guint64 futex_operation;
} Stack;

static guint64 pc_at(const Stack *stack, guint depth)
{
    return g_array_index(stack->frames, LsUnwoundFrame, depth).pc;
}

static gboolean is_in(const Stack *stack, guint depth, const char *function)
{
    return ls_range_contains(ls_exports_find_range(&stack->survey->libc, function), pc_at(stack, depth));
}

static void read_stack(Stack *stack, const LsStoppedThread *thread)
{
    const LsSurvey *survey = stack->survey;
    LsFrameRegisters registers = ls_frame_of_thread(thread);
    g_autoptr(LsStackCopy) copy = ls_stack_copy_new(&registers, survey->image);
    stack->frames =
        ls_unwind(survey->tables, copy, (LsUnwindLimits){DEEPEST_STACK, .guesses = TRUE}, &stack->is_whole);
    while (stack->n_libc_frames < stack->frames->len &&
           ls_range_contains(survey->layout.libc, pc_at(stack, stack->n_libc_frames)))
        stack->n_libc_frames++;

    stack->is_in_call = thread->is_in_call;
    if (stack->is_in_call) {
        stack->call = ls_classify_system_call(thread->call_number);
        stack->futex_operation = thread->second_argument & FUTEX_CMD_MASK;
    }
}

static gboolean has_frame_in(const Stack *stack, LsRange code)
{
    for (guint depth = 0; depth < stack->frames->len; depth++) {
        if (ls_range_contains(code, pc_at(stack, depth)))
            return TRUE;
    }
    return FALSE;
}

/* For a thread that is in libc. */
static gboolean waits_plainly(const Stack *stack)
{
    guint entry = stack->n_libc_frames - 1;
    /* libc's own locks use the plain operations, and conditions, semaphores and joins this one. */
    if (stack->call == LS_SYSTEM_CALL_FUTEX)
        return stack->futex_operation == FUTEX_WAIT_BITSET || is_in(stack, entry, "syscall") ||
               is_in(stack, entry, "pthread_mutex_lock");
    /* malloc reads from /proc with an arena locked. */
    return stack->call != LS_SYSTEM_CALL_OTHER && !is_in(stack, 0, "__read_nocancel");
}

/* A frame's pc may be that of its return address, less one. */
static gboolean returns_from_signal(const Stack *stack, guint depth)
{
    guint8 code[1 + LS_SHORT_CODE];
    return !ls_image_read(stack->survey->image, pc_at(stack, depth), code, sizeof code) &&
           (ls_code_is_signal_return(code) || ls_code_is_signal_return(code + 1));
}

static gboolean is_safe(const Stack *stack)
{
    const LsLayout *layout = &stack->survey->layout;
    if (stack->n_libc_frames ? !waits_plainly(stack)
                             : !ls_ranges_find(stack->survey->modules, pc_at(stack, 0)))
        return FALSE;
    /* A frame of libc's further out has called the program back, or may be that of a signal. */
    guint n_start_frames = stack->is_whole ? START_FRAMES : 1;
    for (guint depth = stack->n_libc_frames; depth < stack->frames->len; depth++) {
        guint64 pc = pc_at(stack, depth);
        if (ls_range_contains(layout->libc, pc)
                ? depth + n_start_frames < stack->frames->len
                : ls_range_contains(layout->allocator, pc) || ls_range_contains(layout->loader, pc) ||
                      ls_range_contains(layout->helper, pc) || returns_from_signal(stack, depth))
            return FALSE;
    }
    return TRUE;
}

gboolean ls_thread_has_room(const LsStoppedThread *thread, const LsImage *image, const LsLayout *layout)
{
    if (ls_range_contains(layout->libc, thread->pc))
        return TRUE;
    LsThreadMemory own = {0};
    ls_glibc_read_thread(image, &layout->threads, thread->thread_pointer, &own);
    return own.stack.end
               ? ls_range_contains((LsRange){own.stack.start + LEAST_ROOM, own.stack.end}, thread->sp)
               : layout->stack_end - thread->sp < USUAL_STACK_SIZE;
}

static const char *explain_sending(void)
{
    return _("One of its threads stayed in the middle of a write, which attaching could cut short. Try again "
             "later, or use “leakscope-cli check”.");
}

/* Why a thread that is at a safe place must not be borrowed all the same, or NULL. */
static const char *find_risk(const Stack *stack, const LsStoppedThread *thread)
{
    const LsSurvey *survey = stack->survey;
    if (!ls_thread_has_room(thread, survey->image, &survey->layout))
        return _(
            "It stayed on a fiber’s or a goroutine’s stack, which may have no room for loading Leakscope’s "
            "helper. Try again later, or use “leakscope-cli check”.");
    /* Should the helper not get loaded, nothing would do the rest. */
    if (stack->call == LS_SYSTEM_CALL_SENDS && thread->lacks_registers && !survey->layout.transfer_finisher)
        return explain_sending();
    return NULL;
}

static guint rate(const Stack *stack, const LsStoppedThread *thread)
{
    return IS_SAFE | (thread->lacks_registers ? 0 : IS_AWAKE) |
           (stack->call == LS_SYSTEM_CALL_SENDS ? 0 : IS_NOT_SENDING) |
           (stack->is_whole ? HAS_WHOLE_STACK : 0);
}

const char *ls_moment_judge_waking(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        g_autofree char *text = ls_read_proc_file(pid, (int)g_ascii_strtoll(name, NULL, 10), "syscall");
        if (text && g_ascii_isdigit(*text) &&
            ls_classify_system_call(g_ascii_strtoll(text, NULL, 10)) == LS_SYSTEM_CALL_SENDS)
            return explain_sending();
    }
    return NULL;
}

/* The loader's locks are recursive mutexes, somewhere in its private data. A mistake can only make us wait.
 */
static gboolean is_loader_locked(const LsSurvey *survey)
{
    LsRange data = ls_exports_find_range(&survey->loader, "_rtld_global");
    gsize size = MIN(data.end - data.start, LARGEST_LOADER_DATA);
    g_autofree char *bytes = g_malloc(size);
    ls_image_read(survey->image, data.start, bytes, size);
    for (gsize at = 0; at + sizeof(pthread_mutex_t) <= size; at += sizeof(guint64)) {
        struct __pthread_mutex_s mutex;
        memcpy(&mutex, bytes + at, sizeof mutex);
        if (mutex.__kind == PTHREAD_MUTEX_RECURSIVE_NP && mutex.__nusers == 1 && mutex.__owner > 0 &&
            mutex.__count && (mutex.__lock == 1 || mutex.__lock == 2))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_in_library(const Stack *stack, guint depth)
{
    const LsLayout *layout = &stack->survey->layout;
    return ls_range_contains(layout->libc, pc_at(stack, depth)) ||
           ls_range_contains(layout->allocator, pc_at(stack, depth));
}

/* A garbage collector suspends threads that way, and the borrowed one may be the one to resume them. */
static gboolean handles_signal_in_library(const Stack *stack)
{
    for (guint depth = 0; depth + 1 < stack->frames->len; depth++) {
        if (is_in_library(stack, depth + 1) && returns_from_signal(stack, depth))
            return TRUE;
    }
    return FALSE;
}

static const char *find_obstacle(const Stack *stack)
{
    if (has_frame_in(stack, ls_exports_find_range(&stack->survey->libc, "malloc_stats")) ||
        handles_signal_in_library(stack))
        return _("One of its threads stayed where it may have the allocator locked, as in a signal handler. "
                 "Try again later.");
    if (has_frame_in(stack, ls_exports_find_range(&stack->survey->libc, "fork")))
        return _("One of its threads stayed inside fork. Try again later.");
    if (!stack->is_in_call && ls_range_contains(stack->survey->layout.helper, pc_at(stack, 0)))
        return _("Its threads were never all outside the allocator. Try again.");
    return NULL;
}

static gboolean may_hold_lock(const Stack *stack)
{
    return !stack->is_in_call && is_in_library(stack, 0);
}

void ls_moment_judge(LsMoment *moment, const LsSurvey *survey, const GArray *threads, gboolean is_choosy)
{
    *moment = (LsMoment){.places = g_array_new(FALSE, FALSE, sizeof(guint64))};
    if (is_loader_locked(survey))
        moment->obstacle = _("One of its threads stayed inside the loader, as in dlopen or in a library’s "
                             "constructor. Try again later.");
    guint best = 0;
    const char *last_risk = NULL;
    gboolean has_lock_holder = FALSE;
    for (guint i = 0; i < threads->len && !moment->obstacle; i++) {
        const LsStoppedThread *thread = &g_array_index(threads, LsStoppedThread, i);
        Stack stack = {survey};
        read_stack(&stack, thread);
        for (guint depth = 0; depth < stack.frames->len; depth++)
            g_array_append_vals(moment->places, &(guint64){pc_at(&stack, depth)}, 1);
        moment->obstacle = find_obstacle(&stack);
        has_lock_holder |= may_hold_lock(&stack);
        /* This stop may have cut its transfer short, and only the helper can do the rest. */
        is_choosy &= stack.call != LS_SYSTEM_CALL_SENDS;
        gboolean is_candidate = is_safe(&stack);
        const char *risk = is_candidate ? find_risk(&stack, thread) : NULL;
        last_risk = risk ?: last_risk;
        guint rating = is_candidate && !risk ? rate(&stack, thread) : 0;
        moment->thread = rating > best ? thread : moment->thread;
        best = MAX(best, rating);
        g_array_unref(stack.frames);
    }
    if (!moment->obstacle && is_choosy && has_lock_holder)
        moment->obstacle = _("Its threads were never all outside the allocator. Try again.");
    if (!moment->obstacle && !moment->thread)
        moment->obstacle =
            last_risk
                ?: _("Each of its threads stayed inside the C library, the allocator or a signal handler, "
                     "where "
                     "none can load Leakscope’s helper. Try again later, or use “leakscope-cli check”.");
    if (moment->obstacle)
        moment->thread = NULL;
}

void ls_moment_clear(LsMoment *moment)
{
    g_clear_pointer(&moment->places, g_array_unref);
}
