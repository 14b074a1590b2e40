/* Linked into the app for -Dsanitize=thread. GLib's locks are futexes in code that is not instrumented, so
 * these stand in front of its functions and tell ThreadSanitizer what order they give. A report of a race
 * between two accesses that some other GLib call does order means that the call belongs here. */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name)                                                                                           \
    ({                                                                                                       \
        static void *found;                                                                                  \
        void *function = __atomic_load_n(&found, __ATOMIC_RELAXED);                                          \
        if (!function)                                                                                       \
            __atomic_store_n(&found, function = dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);                  \
        (__typeof__(&name))function;                                                                         \
    })

const char *__tsan_default_options(void);
const char *__tsan_default_suppressions(void);

const char *__tsan_default_options(void)
{
    return "exitcode=99:halt_on_error=1:report_thread_leaks=0";
}

/* What GLib itself does through libc, it does under locks that cannot be seen from here. */
const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:libglib-2.0.so\n"
           "called_from_lib:libgobject-2.0.so\n"
           "called_from_lib:libgio-2.0.so\n";
}

void g_mutex_lock(GMutex *mutex)
{
    REAL(g_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

gboolean g_mutex_trylock(GMutex *mutex)
{
    gboolean is_locked = REAL(g_mutex_trylock)(mutex);
    if (is_locked)
        __tsan_acquire(mutex);
    return is_locked;
}

void g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_cond_wait)(cond, mutex);
    __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 deadline)
{
    __tsan_release(mutex);
    gboolean was_signalled = REAL(g_cond_wait_until)(cond, mutex, deadline);
    __tsan_acquire(mutex);
    return was_signalled;
}

void g_async_queue_push(GAsyncQueue *queue, gpointer item)
{
    __tsan_release(queue);
    REAL(g_async_queue_push)(queue, item);
}

static gpointer popped(GAsyncQueue *queue, gpointer item)
{
    if (item)
        __tsan_acquire(queue);
    return item;
}

gpointer g_async_queue_pop(GAsyncQueue *queue)
{
    return popped(queue, REAL(g_async_queue_pop)(queue));
}

gpointer g_async_queue_try_pop(GAsyncQueue *queue)
{
    return popped(queue, REAL(g_async_queue_try_pop)(queue));
}

gpointer g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout)
{
    return popped(queue, REAL(g_async_queue_timeout_pop)(queue, timeout));
}

gboolean(g_once_init_enter)(volatile void *location)
{
    gboolean is_first = REAL(g_once_init_enter)(location);
    __tsan_acquire((void *)location);
    return is_first;
}

void(g_once_init_leave)(volatile void *location, gsize result)
{
    __tsan_release((void *)location);
    REAL(g_once_init_leave)(location, result);
}

typedef struct {
    GOnce *once;
    GThreadFunc function;
    gpointer data;
} OnceCall;

static gpointer call_and_release(gpointer data)
{
    const OnceCall *call = data;
    gpointer result = call->function(call->data);
    __tsan_release((void *)&call->once->status);
    return result;
}

gpointer g_once_impl(GOnce *once, GThreadFunc initialise, gpointer data)
{
    gpointer result = REAL(g_once_impl)(once, call_and_release, &(OnceCall){once, initialise, data});
    __tsan_acquire((void *)&once->status);
    return result;
}

/* The lock, which ThreadSanitizer does not see, makes whoever drops the last reference the last to acquire.
 */
void g_array_unref(GArray *array)
{
    static GRecMutex lock;
    g_rec_mutex_lock(&lock);
    __tsan_release(array);
    __tsan_acquire(array);
    REAL(g_array_unref)(array);
    g_rec_mutex_unlock(&lock);
}

/* GLib passes no data to the function that clears a box. */
static _Thread_local GDestroyNotify clear_box;

static void acquire_and_clear(gpointer box)
{
    __tsan_acquire(box);
    if (clear_box)
        clear_box(box);
}

void g_atomic_rc_box_release_full(gpointer box, GDestroyNotify clear)
{
    __tsan_release(box);
    clear_box = clear;
    REAL(g_atomic_rc_box_release_full)(box, acquire_and_clear);
}

typedef struct {
    GSourceFunc function;
    gpointer data;
    GDestroyNotify free_data;
} Callback;

static void ref_callback(gpointer callback)
{
    g_atomic_rc_box_acquire(callback);
}

static void clear_callback(gpointer data)
{
    const Callback *callback = data;
    if (callback->free_data)
        callback->free_data(callback->data);
}

static void unref_callback(gpointer callback)
{
    g_atomic_rc_box_release_full(callback, clear_callback);
}

/* Called on the thread that is about to dispatch the source. */
static void get_callback(gpointer data, GSource *source, GSourceFunc *function, gpointer *function_data)
{
    __tsan_acquire(data);
    const Callback *callback = data;
    *function = callback->function;
    *function_data = callback->data;
}

void g_source_set_callback(GSource *source, GSourceFunc function, gpointer data, GDestroyNotify free_data)
{
    static GSourceCallbackFuncs functions = {ref_callback, unref_callback, get_callback};
    Callback *callback = g_atomic_rc_box_new(Callback);
    *callback = (Callback){function, data, free_data};
    __tsan_release(callback);
    g_source_set_callback_indirect(source, callback, &functions);
}
