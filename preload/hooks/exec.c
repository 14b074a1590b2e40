/* exec and spawn: checks the image that is about to be replaced, keeps the helper in an environment that the
 * program has rebuilt, and keeps it out of programs that it would disturb. Callers may be children of vfork,
 * so nothing here allocates. */
#include "hooks/hooks.h"
#include "hooks/real.h"
#include "profiles/profile.h"
#include "transport/greeting.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="
#define SLICE "G_SLICE="

typedef enum { BY_EXECVE, BY_EXECVPE, BY_EXECVEAT, BY_SPAWN, BY_SPAWNP } Way;

/* pidfd_spawn differs only in what it stores through the first argument. */
typedef __typeof__(&posix_spawn) SpawnFunction;

typedef struct {
    Way way;
    const char *file;
    char *const *arguments;
    char *const *environment;
    int folder, flags; /* of execveat */
    bool is_bare;      /* through syscall(), which another library's execve may be built on */
    SpawnFunction spawn;
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
} Launch;

static int call_next(const Launch *launch, char *const *environment)
{
    const char *file = launch->file;
    char *const *arguments = launch->arguments;
    switch (launch->way) {
    case BY_EXECVE:
        return launch->is_bare ? (int)LS_NEXT(syscall)(SYS_execve, file, arguments, environment)
                               : LS_NEXT(execve)(file, arguments, environment);
    case BY_EXECVPE:
        return LS_NEXT(execvpe)(file, arguments, environment);
    case BY_EXECVEAT:
        return launch->is_bare
                   ? (int)LS_NEXT(syscall)(SYS_execveat, launch->folder, file, arguments, environment,
                                           launch->flags)
                   : LS_NEXT(execveat)(launch->folder, file, arguments, environment, launch->flags);
    default:
        return launch->spawn(launch->child, file, launch->actions, launch->attributes, arguments,
                             environment);
    }
}

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *value_in(char *const *environment, const char *prefix)
{
    for (; environment && *environment; environment++) {
        if (has_prefix(*environment, prefix))
            return *environment + strlen(prefix);
    }
    return NULL;
}

static size_t count_of(char *const *strings)
{
    size_t count = 0;
    while (strings && strings[count])
        count++;
    return count;
}

/* Writes the variable with the helper first in it, or not in it at all. Returns false if it is then empty. */
static bool write_preload(char *variable, const char *helper, bool with_helper, const char *before)
{
    char *start = stpcpy(variable, PRELOAD), *end = with_helper ? stpcpy(start, helper) : start;
    for (size_t length; *before; before += length + (before[length] != '\0')) {
        length = strcspn(before, ": ");
        if (length == 0 || (length == strlen(helper) && memcmp(before, helper, length) == 0))
            continue;
        if (end != start)
            *end++ = ':';
        end = mempcpy(end, before, length);
    }
    *end = '\0';
    return end != start;
}

static int launch_with_environment(const Launch *launch, bool with_helper)
{
    const char *helper = ls_real.helper.map->l_name;
    const char *before = value_in(launch->environment, PRELOAD);
    char preload[sizeof PRELOAD + strlen(helper) + 1 + (before ? strlen(before) : 0)];
    char *environment[count_of(launch->environment) + 5];
    size_t count = 0;
    for (char *const *entry = launch->environment; entry && *entry; entry++) {
        if (!has_prefix(*entry, PRELOAD) && !has_prefix(*entry, LS_SOCKET_VARIABLE "="))
            environment[count++] = *entry;
    }
    if (write_preload(preload, helper, with_helper, before ? before : ""))
        environment[count++] = preload;
    if (with_helper)
        environment[count++] = (char *)ls_greeting_variable();
    if (with_helper && !value_in(launch->environment, SLICE))
        environment[count++] = (char *)SLICE "always-malloc";
    if (with_helper && !ls_profile.notice_call && !value_in(launch->environment, LS_PYTHON_VARIABLE "="))
        environment[count++] = (char *)LS_PYTHON_VARIABLE "=" LS_PYTHON_ALLOCATOR;
    environment[count] = NULL;
    return call_next(launch, environment);
}

/* A program that starts a Leakscope run of its own has set that up for the new process itself. */
static bool belongs_to_another_run(const Launch *launch)
{
    const char *socket = value_in(launch->environment, LS_SOCKET_VARIABLE "=");
    return socket && !ls_greeting_names_our_app(socket);
}

static bool should_preload(const Launch *launch, LsGreetingKind kind)
{
    bool searches = launch->way == BY_EXECVPE || launch->way == BY_SPAWNP;
    const char *search_path = searches ? value_in(environ, "PATH=") : ".";
    const char *file = launch->file;
    char descriptor[32];
    if (launch->way == BY_EXECVEAT && file[0] != '/' && launch->folder != AT_FDCWD) {
        snprintf(descriptor, sizeof descriptor, LS_DESCRIPTOR_FOLDER "%d", launch->folder);
        search_path = descriptor;
    }
    return ls_connection_should_preload(kind, file, search_path ? search_path : "");
}

static int launch_program(const Launch *launch)
{
    bool replaces = launch->way < BY_SPAWN;
    /* A miss needs no check. Shells try each folder of PATH in turn, and a null name is a way to ask whether
     * the kernel has the call. */
    long error = launch->way == BY_EXECVE || launch->way == BY_EXECVEAT
                     ? ls_syscall(SYS_faccessat, AT_FDCWD, launch->file, F_OK)
                     : 0;
    bool is_miss = error == -EFAULT || (error == -ENOENT && launch->way == BY_EXECVE);
    if (is_miss || !(ls_is_attached || (ls_greeting_variable() && !belongs_to_another_run(launch))))
        return call_next(launch, launch->environment);

    if (replaces)
        ls_request_from_caller(LS_REQUEST_EXEC, 0);
    LsGreetingKind kind = replaces ? LS_GREETING_WILL_EXEC : LS_GREETING_WILL_SPAWN;
    int result = ls_is_attached ? call_next(launch, launch->environment)
                                : launch_with_environment(launch, should_preload(launch, kind));
    if (replaces)
        ls_carry_on();
    return result;
}

LS_EXPORT int execve(const char *file, char *const arguments[], char *const environment[])
{
    return launch_program(&(Launch){BY_EXECVE, file, arguments, environment});
}

LS_EXPORT int execv(const char *file, char *const arguments[])
{
    return launch_program(&(Launch){BY_EXECVE, file, arguments, environ});
}

LS_EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    return launch_program(&(Launch){BY_EXECVPE, file, arguments, environment});
}

LS_EXPORT int execvp(const char *file, char *const arguments[])
{
    return launch_program(&(Launch){BY_EXECVPE, file, arguments, environ});
}

LS_EXPORT int execveat(int folder, const char *file, char *const arguments[], char *const environment[],
                       int flags)
{
    return launch_program(&(Launch){BY_EXECVEAT, file, arguments, environment, folder, flags});
}

LS_EXPORT int fexecve(int file, char *const arguments[], char *const environment[])
{
    if (file >= 0)
        return launch_program(&(Launch){BY_EXECVEAT, "", arguments, environment, file, AT_EMPTY_PATH});
    errno = EINVAL;
    return -1;
}

long ls_exec_by_syscall(long number, int folder, const char *file, char **arguments, char **environment,
                        int flags)
{
    Way way = number == SYS_execve ? BY_EXECVE : BY_EXECVEAT;
    return launch_program(&(Launch){way, file, arguments, environment, folder, flags, .is_bare = true});
}

static int launch_listed(Way way, bool has_environment, const char *file, const char *first, va_list rest)
{
    size_t count = 0;
    va_list counting;
    va_copy(counting, rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return launch_program(&(Launch){way, file, arguments, has_environment ? va_arg(rest, char **) : environ});
}

#define DEFINE_LISTED(name, way, has_environment)                                                            \
    LS_EXPORT int name(const char *file, const char *first, ...)                                             \
    {                                                                                                        \
        va_list rest;                                                                                        \
        va_start(rest, first);                                                                               \
        int result = launch_listed(way, has_environment, file, first, rest);                                 \
        va_end(rest);                                                                                        \
        return result;                                                                                       \
    }

DEFINE_LISTED(execl, BY_EXECVE, false)
DEFINE_LISTED(execle, BY_EXECVE, true)
DEFINE_LISTED(execlp, BY_EXECVPE, false)

#define DEFINE_SPAWN(linkage, name, way, next)                                                               \
    linkage int name(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,              \
                     const posix_spawnattr_t *attributes, char *const arguments[],                           \
                     char *const environment[])                                                              \
    {                                                                                                        \
        return launch_program(                                                                               \
            &(Launch){way, file, arguments, environment, .spawn = (next), child, actions, attributes});      \
    }

static SpawnFunction next_pidfd_spawn, next_pidfd_spawnp;

DEFINE_SPAWN(LS_EXPORT, posix_spawn, BY_SPAWN, LS_NEXT(posix_spawn))
DEFINE_SPAWN(LS_EXPORT, posix_spawnp, BY_SPAWNP, LS_NEXT(posix_spawnp))
DEFINE_SPAWN(static, hook_pidfd_spawn, BY_SPAWN, next_pidfd_spawn)
DEFINE_SPAWN(static, hook_pidfd_spawnp, BY_SPAWNP, next_pidfd_spawnp)

static void splice_in(const char *name, SpawnFunction *next, SpawnFunction hook)
{
    *next = ls_module_export(&ls_real.libc, name);
    if (*next) {
        ls_module_redirect_export(&ls_real.libc, name, hook);
        ls_module_rebind_users(&ls_real.libc, ls_real.helper.range);
    }
}

/* These came with glibc 2.39. Exported by the helper, they would seem to be there before that too. */
void ls_exec_hooks_prepare(void)
{
    splice_in("pidfd_spawn", &next_pidfd_spawn, hook_pidfd_spawn);
    splice_in("pidfd_spawnp", &next_pidfd_spawnp, hook_pidfd_spawnp);
}
