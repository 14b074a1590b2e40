/* A library to preload behind the helper. For each allocation it walks the stack with libunwind's own local
 * interface, and appends a line to the file that ORACLE_LOG names: the link-time address of each call. */
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <fcntl.h>
#include <libunwind.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static bool is_signal_return(unw_word_t pc)
{
#ifdef __x86_64__
    static const unsigned char rt_sigreturn[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
#else
    static const uint32_t rt_sigreturn[] = {0xd2801168, 0xd4000001};
#endif
    return memcmp((const void *)pc, rt_sigreturn, sizeof rt_sigreturn) == 0;
}

/* Without a table, libunwind makes up a procedure of one byte, and guesses its caller. */
static bool has_table(unw_cursor_t *cursor)
{
    unw_proc_info_t procedure;
    return unw_get_proc_info(cursor, &procedure) == 0 && procedure.end_ip - procedure.start_ip > 1;
}

/* A line ends in "?" if the helper made the call, which it may have done for itself. */
static size_t describe_stack(char *line, size_t room)
{
    unw_context_t context;
    unw_cursor_t cursor;
    size_t length = 0;
    bool follows_signal = false, passes_helper = false;
    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    do {
        unw_word_t pc;
        struct dl_find_object found;
        unw_get_reg(&cursor, UNW_REG_IP, &pc);
        if (_dl_find_object((void *)pc, &found) != 0)
            break;
        const struct link_map *module = found.dlfo_link_map;
        if (strstr(module->l_name, "leakscope-preload"))
            passes_helper |= length > 0;
        else if (!strstr(module->l_name, "unwind-oracle"))
            length += snprintf(line + length, room - length, "%lx ", pc - !follows_signal - module->l_addr);
        follows_signal = is_signal_return(pc);
    } while (length + 32 < room && (follows_signal || has_table(&cursor)) && unw_step(&cursor) > 0);
    return length + snprintf(line + length, room - length, passes_helper ? "?\n" : "\n");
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
