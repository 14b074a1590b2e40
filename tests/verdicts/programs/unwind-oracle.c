/* A library to preload behind the helper. For each allocation it walks the stack with libgcc's
 * unwinder, and appends a line to the file that ORACLE_LOG names: the link-time address of each call. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

typedef struct {
    char *text;
    size_t length, room;
    bool passes_helper;
} Line;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *data)
{
    Line *line = data;
    int is_exact;
    uintptr_t pc = _Unwind_GetIPInfo(frame, &is_exact);
    struct dl_find_object found;
    if (line->length + 32 > line->room || _dl_find_object((void *)pc, &found) != 0)
        return _URC_END_OF_STACK;
    const struct link_map *module = found.dlfo_link_map;
    if (strstr(module->l_name, "leakscope-preload"))
        line->passes_helper |= line->length > 0;
    else if (!strstr(module->l_name, "unwind-oracle"))
        line->length += snprintf(line->text + line->length, line->room - line->length, "%lx ",
                                 pc - !is_exact - module->l_addr);
    return _URC_NO_REASON;
}

/* A line ends in "?" if the helper made the call, which it may have done for itself. */
static size_t describe_stack(char *text, size_t room)
{
    Line line = {text, 0, room};
    _Unwind_Backtrace(add_frame, &line);
    return line.length + snprintf(text + line.length, room - line.length, line.passes_helper ? "?\n" : "\n");
}

static void *note(void *block)
{
    static __thread char line[16384] __attribute__((tls_model("initial-exec")));
    static int log = -1;
    if (log < 0)
        log = open(getenv("ORACLE_LOG"), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (block && write(log, line, describe_stack(line, sizeof line)) < 0)
        abort();
    return block;
}

void *malloc(size_t size)
{
    return note(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return note(__libc_calloc(count, size));
}

void *realloc(void *block, size_t size)
{
    return note(__libc_realloc(block, size));
}

void free(void *block)
{
    __libc_free(block);
}
