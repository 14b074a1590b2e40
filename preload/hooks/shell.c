/* system and popen start their shell inside libc, past the hooks on exec. Where the program has taken the
 * helper out of its own environment, the command is wrapped in one that puts it back. */
#include "hooks/real.h"
#include "transport/connection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_QUOTE = 4, WRAPPER_BYTES = 256 };

typedef struct {
    char *text; /* NULL if the command can run as it is */
    size_t size;
} Wrapped;

static char *append_quoted(char *end, const char *text)
{
    *end++ = '\'';
    for (; *text; text++)
        end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
    return stpcpy(end, "'");
}

static Wrapped wrap(const char *command)
{
    ls_real_resolve();
    const char *helper = ls_real.helper.map->l_name, *preload = getenv("LD_PRELOAD");
    if (!command || !ls_connection_variable() ||
        (getenv(LS_SOCKET_VARIABLE) && preload && strstr(preload, helper)) ||
        !ls_connection_should_preload(LS_GREETING_WILL_SPAWN, "/bin/sh", ""))
        return (Wrapped){NULL};
    size_t size =
        WRAPPER_BYTES + LONGEST_QUOTE * (strlen(helper) + strlen(ls_connection_variable()) + strlen(command));
    char *text = ls_map(size), *end = text;
    if (text) {
        end = append_quoted(stpcpy(end, "export "), ls_connection_variable());
        end = append_quoted(stpcpy(end, " G_SLICE=\"${G_SLICE-always-malloc}\" LD_PRELOAD="), helper);
        end = append_quoted(stpcpy(end, "\"${LD_PRELOAD:+:$LD_PRELOAD}\"; exec /bin/sh -c "), command);
        stpcpy(end, " sh");
    }
    return (Wrapped){text, size};
}

static void release(Wrapped wrapped)
{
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
