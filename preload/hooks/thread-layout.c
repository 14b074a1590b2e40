#include "hooks/thread-layout.h"

#include "hooks/real.h"
#include "transport/connection.h"

#include <pthread.h>

enum { MOST_EARLY_THREADS = 64, LEAST_ADDRESS = 1 << 16 };

static LsThreadLayout layout;
static uintptr_t first_thread;

/* glibc describes a field as its bits, its count and its offset. Returns false unless it has that size. */
static bool find_field(const char *name, size_t size, uint32_t *offset)
{
    const uint32_t *description = ls_module_export(&ls_real.libc, name);
    if (!description || description[0] != 8 * size)
        return false;
    *offset = description[2];
    return true;
}

static uintptr_t read_word(uintptr_t address)
{
    return address % sizeof address == 0 && ls_is_readable(address) ? *(const uintptr_t *)address : 0;
}

static bool list_has(uintptr_t head, uint32_t next_offset, uintptr_t link)
{
    uintptr_t at = read_word(head + next_offset);
    for (int i = 0; at && at != head && at != link && i < MOST_EARLY_THREADS; i++)
        at = read_word(at + next_offset);
    return at == link;
}

/* glibc has one list for the threads whose stacks it made, and one for the rest, such as the first. */
static void find_lists(uintptr_t first)
{
    const uintptr_t *loader_data = ls_module_export(&ls_real.libc, "__nptl_rtld_global");
    const size_t link_size = 2 * sizeof(void *);
    uint32_t made, rest, link, next;
    if (loader_data && find_field("_thread_db_rtld_global__dl_stack_used", link_size, &made) &&
        find_field("_thread_db_rtld_global__dl_stack_user", link_size, &rest) &&
        find_field("_thread_db_pthread_list", link_size, &link) &&
        find_field("_thread_db_list_t_next", sizeof(void *), &next) &&
        (list_has(*loader_data + rest, next, first + link) ||
         list_has(*loader_data + made, next, first + link))) {
        layout.list = *loader_data + made;
        layout.link_offset = link;
        layout.next_offset = next;
    }
}

static int find_allocator_tls(struct dl_phdr_info *module, size_t size, void *unused)
{
    if (module->dlpi_name != ls_real.allocator.map->l_name || !module->dlpi_tls_data)
        return false;
    uintptr_t start = (uintptr_t)module->dlpi_tls_data, self = ls_own_thread_pointer();
    bool is_static = ls_range_contains(ls_static_tls_range(&layout, self), start);
    for (int i = 0; i < module->dlpi_phnum && is_static; i++) {
        if (module->dlpi_phdr[i].p_type == PT_TLS) {
            layout.allocator_tls_offset = (int32_t)(start - self);
            layout.allocator_tls_size = module->dlpi_phdr[i].p_memsz;
        }
    }
    return true;
}

static void find_layout(void)
{
    uintptr_t self = (uintptr_t)pthread_self();
    layout.first_thread = first_thread ?: ls_own_thread_pointer();
    const uint32_t *size = ls_module_export(&ls_real.libc, "_thread_db_sizeof_pthread");
    uint32_t tid_offset;
    if (!size || !find_field("_thread_db_pthread_tid", sizeof(pid_t), &tid_offset) || tid_offset >= *size ||
        ls_pthread_of(ls_own_thread_pointer(), *size) != self ||
        *(const pid_t *)(self + tid_offset) != ls_syscall(SYS_gettid))
        return;
    layout.size = *size;
    layout.tid_offset = tid_offset;
    find_lists(ls_pthread_of(layout.first_thread, *size));

    size_t tls_size = 0, tls_alignment = 0;
    void (*get_tls_size)(size_t *, size_t *) = ls_module_export(&ls_real.loader, "_dl_get_tls_static_info");
    if (get_tls_size)
        get_tls_size(&tls_size, &tls_alignment);
    static LS_THREAD_LOCAL char known_variable;
    layout.static_tls_size = tls_size + (LS_HAS_TLS_ABOVE ? *size : 0);
    if (!ls_range_contains(ls_static_tls_range(&layout, ls_own_thread_pointer()), (uintptr_t)&known_variable))
        layout.static_tls_size = 0;
    /* libc's own, as a sanitizer's would not be ready this early. */
    __typeof__(&dl_iterate_phdr) visit_modules = ls_module_export(&ls_real.libc, "dl_iterate_phdr");
    if (ls_real.dedicated[0].map == ls_real.allocator.map)
        visit_modules(find_allocator_tls, NULL);
}

void ls_thread_layout_set_first(uintptr_t thread_pointer)
{
    first_thread = thread_pointer;
}

LsThreadLayout ls_thread_layout(void)
{
    if (!layout.first_thread)
        find_layout();
    return layout;
}

void ls_thread_layout_find_argument(const void *argument)
{
    /* A small number may be there for other reasons. */
    if (layout.argument_offset || (uintptr_t)argument < LEAST_ADDRESS || !ls_connection.header)
        return;
    const void *const *words = (const void *const *)pthread_self();
    uint32_t offset = 0, n_found = 0;
    for (uint32_t i = 0; i < layout.size / sizeof *words; i++) {
        if (words[i] == argument) {
            offset = i * sizeof *words;
            n_found++;
        }
    }
    if (n_found == 1)
        ls_connection.header->layout.threads.argument_offset = layout.argument_offset = offset;
}
