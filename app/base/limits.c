#include "base/limits.h"

#include "base/error.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { USUAL_STACK = 8 << 20, SMALL_STACK = 2 << 20, LEAST_ROOM = 8 << 20 };

/* Translated early, as that takes memory. */
static const char *no_memory, *no_resource;
static int failure_status;

static struct rlimit files_at_start;

__attribute__((constructor)) static void remember_start(void)
{
    getrlimit(RLIMIT_NOFILE, &files_at_start);
}

static rlim_t limit_of(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

G_GNUC_NORETURN static void give_up(const char *remedy, const char *cause)
{
    for (const char *const *part = (const char *[]){g_get_prgname() ?: "", ": ", remedy, cause ? " (" : "",
                                                    cause ?: "", cause ? ")\n" : "\n", NULL};
         *part; part++) {
        if (write(STDERR_FILENO, *part, strlen(*part)) < 0)
            break;
    }
    _exit(failure_status);
}

static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message, gpointer unused)
{
    give_up(no_resource, message);
}

/* Libraries abort, or follow a null pointer, when malloc fails. Any other crash stays one. */
static void on_crash(int number)
{
    if (mmap(NULL, LEAST_ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        give_up(no_memory, NULL);
    raise(number);
}

void ls_limits_prepare(int exit_status)
{
    failure_status = exit_status;
    no_memory = _("Leakscope ran out of memory. Raise its limits (ulimit -v and -d).");
    no_resource =
        _("Leakscope ran out of memory, threads or open files. Raise its limits (ulimit -v, -d, -u and -n).");
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);
    signal(SIGXFSZ, SIG_IGN);

    gboolean is_tight = limit_of(RLIMIT_AS) != RLIM_INFINITY || limit_of(RLIMIT_DATA) != RLIM_INFINITY;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, is_tight ? SMALL_STACK : USUAL_STACK);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    if (!is_tight)
        return;
    /* Each further arena would reserve 64 MB. */
    mallopt(M_ARENA_MAX, 1);
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_RESETHAND};
    sigaction(SIGABRT, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
}

gpointer ls_call_with_full_stack(GThreadFunc function, gpointer data)
{
    return limit_of(RLIMIT_STACK) < USUAL_STACK ? g_thread_join(g_thread_new("main", function, data))
                                                : function(data);
}

gulong ls_limits_descriptors_at_start(void)
{
    return files_at_start.rlim_cur;
}

gboolean ls_limits_check_descriptors(guint count, GError **error)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files_at_start.rlim_max, files_at_start.rlim_max});
    /* The lowest free number is always taken, so the highest ones are the last to go. */
    rlim_t limit = MIN(limit_of(RLIMIT_NOFILE), G_MAXINT);
    guint n_free = 0;
    for (rlim_t number = limit; number-- > 0 && n_free < count;)
        n_free += fcntl((int)number, F_GETFD) < 0;
    if (n_free < count)
        g_set_error(error, LS_ERROR, LS_ERROR_FAILED,
                    _("Leakscope may open only %d files, which is too few. Raise that limit (ulimit -n)."),
                    (int)limit);
    return n_free == count;
}

guint64 ls_limits_file_size(void)
{
    return limit_of(RLIMIT_FSIZE);
}
