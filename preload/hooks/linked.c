#include "hooks/linked.h"

#include "arch/preserver.h"
#include "hooks/hooks.h"
#include "transport/ring.h"

#include <string.h>
#include <sys/mman.h>

enum { ISLAND_GAP = 256 * 1024 };

static LsRange own_code[LS_MOST_LINKED_RANGES];

static int find_tls(struct dl_phdr_info *module, size_t size, void *unused)
{
    if (module->dlpi_tls_data)
        ls_linked.tls_offset = (intptr_t)module->dlpi_tls_data - (intptr_t)pthread_self();
    return true;
}

/* malloc's hooks then serve the allocator as they would a shared library. */
static void *adopt_in_glibcs_place(const LsLinkedEntry *entry)
{
    void *hook = NULL;
    if (ls_new_hooks_adopt(entry->name, (void *)entry->resume, &hook))
        return hook;
    ls_real_replace(entry->name, (void *)entry->resume);
    return ls_module_export(&ls_real.helper, entry->has_result ? entry->name : "free");
}

/* Returns false if an entry that needs a hook can have none. */
static bool adopt(const LsLinkedPlan *plan, const LsLinkedEntry *entry)
{
    LsUsableSize usable_size = plan->usable_size ? (LsUsableSize)plan->usable_size : ls_unknown_size;
    void *hook = NULL;
    if (entry->is_standard && (!plan->replaces_glibc || entry->role == LS_ENTRY_WATCHED))
        hook = ls_linked_hooks_adopt(plan, entry);
    else if (!entry->is_standard &&
             !ls_allocator_hooks_adopt(entry->name, (void *)entry->resume, usable_size, &hook))
        return false;
    if (!hook && entry->resume != entry->function)
        hook = adopt_in_glibcs_place(entry);
    if (entry->role == LS_ENTRY_CALLED)
        return true;
    if (hook && entry->keeps_registers)
        hook = ls_preserver_add(hook, entry->has_result);
    *(void **)entry->target = hook;
    return hook != NULL;
}

/* A debugger's breakpoint would be moved or overwritten. */
static bool can_write_jumps(const LsLinkedPlan *plan, const LsLoadedModule *program)
{
    for (const LsLinkedEntry *entry = plan->entries; entry < plan->entries + plan->n_entries; entry++) {
        if (entry->role != LS_ENTRY_CALLED &&
            (!ls_module_make_writable(program, entry->function) ||
             memcmp((void *)entry->function, &entry->original, sizeof entry->original) != 0))
            return false;
    }
    return true;
}

/* The rest of the word may be the start of another entry. */
static void write_jump(const LsLinkedEntry *entry)
{
    char *start = (char *)entry->function;
    for (size_t i = 0; i < sizeof entry->jumping; i++) {
        if (((const char *)&entry->jumping)[i] != ((const char *)&entry->original)[i])
            start[i] = ((const char *)&entry->jumping)[i];
    }
    __builtin___clear_cache(start, start + sizeof entry->jumping);
}

static bool protect_island(LsRange island, int protection)
{
    return ls_syscall(SYS_mprotect, island.start, island.end - island.start, protection) == 0;
}

/* All entries or none, since a block whose free is not seen would show as lost. */
static void follow_plan(const LsLinkedPlan *plan, LsRange island)
{
    LsLoadedModule program;
    if (!ls_module_find((uintptr_t)_r_debug.r_map->l_ld, &program) || !can_write_jumps(plan, &program))
        return;
    const LsLinkedEntry *end = plan->entries + plan->n_entries;
    memcpy((void *)island.start, plan->island, sizeof plan->island);
    __builtin___clear_cache((char *)island.start, (char *)island.end);
    /* From here on, hooks may call the displaced instructions. */
    if (!protect_island(island, PROT_READ | PROT_WRITE | PROT_EXEC))
        return;
    for (const LsLinkedEntry *entry = plan->entries; entry < end; entry++) {
        if (!entry->is_standard && !adopt(plan, entry))
            return;
    }
    for (const LsLinkedEntry *entry = plan->entries; entry < end; entry++) {
        if (entry->is_standard && !adopt(plan, entry))
            return;
    }
    protect_island(island, PROT_READ | PROT_EXEC);
    for (const LsLinkedEntry *entry = plan->entries; entry < end; entry++) {
        if (entry->role != LS_ENTRY_CALLED && ls_module_make_writable(&program, entry->function))
            write_jump(entry);
    }
    ls_real.linked_code = memcpy(own_code, plan->code, plan->n_code * sizeof *own_code);
    ls_real.n_linked_code = plan->n_code;
    if (plan->replaces_glibc) {
        ls_real_change_allocator(&(LsLoadedModule){island, program.map});
        ls_linked_hooks_adopt_glibc();
    }
    ls_linked.island = island;
    ls_linked.replaces_glibc = plan->replaces_glibc;
}

/* Just below the executable, a jump reaches it, and the heap does not grow into it. */
static LsRange map_island(void)
{
    uintptr_t program = ls_page_down(ls_linked.bias + ls_connection.settings.linked_program.start);
    size_t size = ls_page_up(LS_ISLAND_SIZE);
    long start = ls_syscall(SYS_mmap, program - ISLAND_GAP, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return ls_syscall_failed(start) ? (LsRange){0} : (LsRange){start, start + size};
}

static void redirect(void)
{
    LsThread *thread = ls_thread_enter(LS_CALLER(), LS_ENTER_TO_REPORT);
    if (!thread)
        return;
    ls_linked.bias = _r_debug.r_map->l_addr;
    __typeof__(&dl_iterate_phdr) visit_modules = ls_module_export(&ls_real.libc, "dl_iterate_phdr");
    visit_modules(find_tls, NULL);
    LsRequestEvent notice = {.value = LS_NOTICE_ISLAND, .registers = map_island(), .pc = ls_linked.bias};
    if (notice.registers.start && ls_ring_request(thread, LS_REQUEST_NOTICE, &notice) == sizeof(LsLinkedPlan))
        follow_plan((const LsLinkedPlan *)thread->slot->answer_text, notice.registers);
    ls_thread_leave(thread);
}

void ls_linked_redirect(void)
{
    static bool was_tried;
    if (was_tried)
        return;
    int saved_errno = errno;
    ls_linked.exports_malloc = ls_module_export(&(LsLoadedModule){.map = _r_debug.r_map}, "malloc") != NULL;
    ls_thread_attach(LS_ENTER_TO_REPORT);
    was_tried = ls_connection.state != LS_UNATTACHED;
    if (ls_connection.state == LS_RECORDING && ls_connection.settings.linked_program.end) {
        uint64_t mask = ls_signals_block();
        ls_module_batch_edits(redirect);
        ls_signals_restore(mask);
    }
    ls_linked_publish();
    errno = saved_errno;
}
