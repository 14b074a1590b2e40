/* system and popen start their shell inside libc, past the hooks on exec. Where the program has taken the
 * helper out of its own environment, the command is wrapped in one that puts it back. */
#include "hooks/real.h"
#include "profiles/profile.h"
#include "transport/connection.h"
#include "transport/greeting.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_QUOTE = 4, WRAPPER_BYTES = 256 };

typedef struct {
    char *text; /* NULL if the command can run as it is */
    size_t size;
    char *own_variable; /* the program's entry of the environment, while ours stands in; or NULL */
} Wrapped;

static char *append_quoted(char *end, const char *text)
{
    *end++ = '\'';
    for (; *text; text++)
        end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
    return stpcpy(end, "'");
}

/* Returns the entry that was there, or NULL. */
static char *swap_variable(const char *replacement)
{
    for (char **entry = environ; entry && *entry; entry++) {
        char *before = *entry;
        if (strncmp(before, LS_SOCKET_VARIABLE "=", sizeof LS_SOCKET_VARIABLE) == 0 &&
            ls_greeting_names_our_app(before + sizeof LS_SOCKET_VARIABLE) &&
            strcmp(before, replacement) != 0) {
            *entry = (char *)replacement;
            return before;
        }
    }
    return NULL;
}

static Wrapped wrap(const char *command)
{
    ls_real_resolve();
    if (!ls_greeting_variable())
        return (Wrapped){NULL};
    const char *helper = ls_real.helper.map->l_name, *preload = getenv("LD_PRELOAD");
    bool is_wanted = command && ls_connection_should_preload(LS_GREETING_WILL_SPAWN, "/bin/sh", "");
    /* The shell's helper must learn of the seccomp filters that were installed since our start. */
    char *own_variable = swap_variable(ls_greeting_variable());
    if (!is_wanted || (getenv(LS_SOCKET_VARIABLE) && preload && strstr(preload, helper)))
        return (Wrapped){.own_variable = own_variable};
    size_t size =
        WRAPPER_BYTES + LONGEST_QUOTE * (strlen(helper) + strlen(ls_greeting_variable()) + strlen(command));
    char *text = ls_map(size), *end = text;
    if (text) {
        end = append_quoted(stpcpy(end, "export "), ls_greeting_variable());
        if (!ls_profile.notice_call)
            end =
                stpcpy(end, " " LS_PYTHON_VARIABLE "=\"${" LS_PYTHON_VARIABLE "-" LS_PYTHON_ALLOCATOR "}\"");
        end = append_quoted(stpcpy(end, " G_SLICE=\"${G_SLICE-always-malloc}\" LD_PRELOAD="), helper);
        end = append_quoted(stpcpy(end, "\"${LD_PRELOAD:+:$LD_PRELOAD}\"; exec /bin/sh -c "), command);
        stpcpy(end, " sh");
    }
    return (Wrapped){text, size, own_variable};
}

static void release(Wrapped wrapped)
{
    if (wrapped.own_variable)
        swap_variable(wrapped.own_variable);
    if (wrapped.text)
        ls_syscall(SYS_munmap, wrapped.text, wrapped.size);
}

LS_EXPORT int system(const char *command)
{
    Wrapped wrapped = wrap(command);
    int status = LS_NEXT(system)(wrapped.text ? wrapped.text : command);
    release(wrapped);
    return status;
}

LS_EXPORT FILE *popen(const char *command, const char *mode)
{
    Wrapped wrapped = wrap(command);
    FILE *stream = LS_NEXT(popen)(wrapped.text ? wrapped.text : command, mode);
    release(wrapped);
    return stream;
}
