#include "record/linked/linked-allocator.h"

#include "record/linked/survey.h"

#include <glib/gi18n.h>

struct LsLinkedAllocators {
    gboolean counts_accesses;
    LsDebugSearch *search;
    GHashTable *by_file; /* its identity -> LsLinkedAllocator, or NULL */
};

static void free_allocator(gpointer allocator)
{
    if (allocator)
        ls_linked_allocator_free(allocator);
}

LsLinkedAllocators *ls_linked_allocators_new(gboolean counts_accesses)
{
    LsLinkedAllocators *allocators = g_new(LsLinkedAllocators, 1);
    *allocators =
        (LsLinkedAllocators){counts_accesses, ls_debug_search_new(NULL),
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_allocator)};
    return allocators;
}

void ls_linked_allocators_free(LsLinkedAllocators *allocators)
{
    ls_debug_search_free(allocators->search);
    g_hash_table_unref(allocators->by_file);
    g_free(allocators);
}

static char *identify(const struct stat *status)
{
    return g_strdup_printf("%lx:%lx:%lx:%lx.%lx", status->st_dev, status->st_ino, status->st_size,
                           status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

const LsLinkedAllocator *ls_linked_allocators_find(LsLinkedAllocators *allocators, const char *path,
                                                   const char *open_as)
{
    struct stat status;
    if (!open_as || stat(open_as, &status) != 0) {
        if (stat(open_as = path, &status) != 0)
            return NULL;
    }
    g_autofree char *identity = identify(&status);
    gpointer known;
    if (g_hash_table_lookup_extended(allocators->by_file, identity, NULL, &known))
        return known;
    g_autoptr(LsElfFile) file = ls_elf_file_open(open_as);
    if (!file)
        return NULL;
    LsLinkedAllocator *allocator = ls_survey_program(file, path, allocators->search);
    if (allocator && !allocator->problem && allocators->counts_accesses && allocator->code->len)
        allocator->problem =
            g_strdup(_("An access profile cannot take the blocks of an allocator that is linked "
                       "into the program. Link the allocator as a shared library."));
    g_hash_table_insert(allocators->by_file, identify(&file->status), allocator);
    return allocator;
}

static const LsLinkedEntry *find_detoured(const LsLinkedPlan *plan, guint64 function)
{
    for (const LsLinkedEntry *entry = plan->entries; entry < plan->entries + plan->n_entries; entry++) {
        if (entry->function == function && entry->role != LS_ENTRY_CALLED)
            return entry;
    }
    return NULL;
}

G_STATIC_ASSERT(LS_MOST_LINKED_ENTRIES *(LS_DETOUR_CODE_SIZE + sizeof(guint64)) <= LS_ISLAND_SIZE);

static gboolean add_entry(LsLinkedPlan *plan, const LsLinkedFunction *function, guint64 bias, guint64 island)
{
    gsize offset = (gsize)plan->n_entries * LS_DETOUR_CODE_SIZE;
    LsLinkedEntry entry = function->entry;
    entry.function += bias;
    entry.target = ls_island_target(island, plan->n_entries);
    const LsLinkedEntry *same = find_detoured(plan, entry.function);
    entry.resume = same ? same->resume : entry.function;
    if (entry.role != LS_ENTRY_CALLED) {
        LsDetourCode code;
        if (!ls_detour_make(g_bytes_get_data(function->code, NULL),
                            (LsRange){entry.function, function->end + bias}, island + offset, entry.target,
                            function->is_query, &code))
            return FALSE;
        memcpy(plan->island + offset, code.words, sizeof code.words);
        entry.resume = code.resume;
        entry.original = code.original;
        entry.jumping = code.jumping;
    }
    plan->entries[plan->n_entries++] = entry;
    return TRUE;
}

LsLinkedPlan *ls_linked_allocator_make_plan(const LsLinkedAllocator *allocator, guint64 bias, guint64 island)
{
    g_autofree LsLinkedPlan *plan = g_new0(LsLinkedPlan, 1);
    plan->needs_early_blocks = allocator->exports_malloc && !allocator->is_known;
    plan->replaces_glibc = allocator->replaces_glibc;
    for (guint i = 0; i < allocator->functions->len; i++) {
        if (!add_entry(plan, &g_array_index(allocator->functions, LsLinkedFunction, i), bias, island))
            return NULL;
        if (g_strcmp0(plan->entries[i].name, allocator->usable_size) == 0)
            plan->usable_size = plan->entries[i].resume;
    }
    for (; plan->n_code < allocator->code->len; plan->n_code++) {
        LsRange range = g_array_index(allocator->code, LsRange, plan->n_code);
        plan->code[plan->n_code] = (LsRange){range.start + bias, range.end + bias};
    }
    return g_steal_pointer(&plan);
}

static const char *find_problem(const LsLinkedAllocator *allocator, const LsLinkedState *state)
{
    if (allocator && allocator->problem)
        return allocator->problem;
    if (!state->island.end && (state->exports_malloc || (allocator && allocator->code->len)))
        return _(
            "The allocator that is linked into the program could not be redirected, so its blocks are "
            "unknown. That happens under a debugger, under a policy against writing to code, and beside a "
            "shared library of the same allocator. Link it as a shared library instead.");
    if (state->has_own_blocks)
        return _(
            "The program’s allocator hands out blocks from a pool of its own as well as from malloc, and "
            "those of the pool are unknown. Declare them with leakscope.h, or build without the pool.");
    return NULL;
}

void ls_linked_allocator_add_hints(const LsLinkedAllocator *allocator, LsHints *hints)
{
    LsLayout *layout = &hints->layout;
    const LsLinkedState *state = &layout->linked;
    hints->blind_spot = g_intern_string(find_problem(allocator, state));
    if (!allocator || allocator->problem || !state->island.end || !allocator->code->len)
        return;
    hints->has_linked_allocator = TRUE;
    hints->has_home_made_allocator = !allocator->is_known;
    if (allocator->replaces_glibc)
        layout->allocator = state->island;
    for (guint i = 0; i < allocator->data->len; i++) {
        LsRange range = g_array_index(allocator->data, LsRange, i);
        g_array_append_vals(hints->allocator_data,
                            &(LsRange){range.start + state->bias, range.end + state->bias}, 1);
    }
    if (state->tls_offset && allocator->thread_local.end) {
        layout->threads.allocator_tls_offset = (gint32)(state->tls_offset + allocator->thread_local.start);
        layout->threads.allocator_tls_size = allocator->thread_local.end - allocator->thread_local.start;
    }
}

const char *ls_find_unrecorded_allocator(const char *path, const char *open_as)
{
    LsLinkedAllocators *allocators = ls_linked_allocators_new(FALSE);
    const LsLinkedAllocator *allocator = path ? ls_linked_allocators_find(allocators, path, open_as) : NULL;
    gboolean has_one = allocator && (allocator->problem || allocator->code->len);
    ls_linked_allocators_free(allocators);
    return has_one
               ? _("The program seems to have an allocator of its own linked in, whose blocks only a run can "
                   "tell. Start it with “leakscope-cli run”.")
               : NULL;
}
