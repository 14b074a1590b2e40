#include "unwind/rules.h"

#include "hooks/python.h"
#include "transport/greeting.h"
#include "transport/ring.h"

#include <string.h>
#include <sys/mman.h>

enum { FIRST_TABLE_BITS = 10, MAX_MODULES = 8192 };

static alignas(64) LsRuleEntry first_table[1 << FIRST_TABLE_BITS];
_Atomic uintptr_t ls_rule_table = (uintptr_t)first_table + FIRST_TABLE_BITS;

/* All under the decoder's lock. */
static size_t n_rules;
static LsLoadedModule modules[MAX_MODULES];
static uint64_t build_hashes[MAX_MODULES]; /* 0 without a build id */
static _Atomic size_t n_modules;
static LsModuleEvent announcement;

static void set_path(const char *name)
{
    char *path = announcement.path;
    size_t used = 0;
    /* A relative path is made absolute here, as the program may change its folder. The vDSO's name has no
     * slash. */
    if (name[0] != '/' && strchr(name, '/')) {
        long size = ls_syscall(SYS_getcwd, path, sizeof announcement.path / 2);
        if (size > 0) {
            used = size;
            path[used - 1] = '/';
        }
    }
    size_t length = strnlen(name, sizeof announcement.path - used - 1);
    memcpy(path + used, name, length);
    path[used + length] = '\0';
}

static void announce(LsThread *thread, const LsLoadedModule *module)
{
    announcement.range = module->range;
    announcement.bias = module->map->l_addr;
    announcement.build_id_length =
        ls_module_build_id(module, announcement.build_id, sizeof announcement.build_id);
    set_path(module->map->l_name);
    size_t size = offsetof(LsModuleEvent, path) + strlen(announcement.path) + 1;
    ls_ring_send(thread, LS_EVENT_MODULE, 0, &announcement, (size + 7) & ~(size_t)7);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

/* Returns its position in `modules`, or MAX_MODULES if there is no room. */
static size_t ensure_announced(LsThread *thread, const LsLoadedModule *module)
{
    for (size_t i = n_modules; i-- > 0;) {
        if (modules[i].map == module->map && modules[i].range.start == module->range.start)
            return i;
    }
    announce(thread, module);
    ls_python_notice_module(module);
    /* The sooner the app opens the file, the less likely it has been rebuilt. */
    ls_connection_ring_doorbell(thread->header);
    if (n_modules == MAX_MODULES)
        return MAX_MODULES;
    modules[n_modules] = *module;
    /* A build id can be given by hand, so the layout counts too. */
    uint64_t hash =
        mix(module->range.end - module->range.start, (uintptr_t)module->unwind_table - module->range.start);
    for (size_t i = 0; i < announcement.build_id_length; i++)
        hash = mix(hash, announcement.build_id[i]);
    build_hashes[n_modules] = announcement.build_id_length ? hash : 0;
    return n_modules++;
}

static void declare_table(LsHeader *header)
{
    LsRuleTable table = ls_rules_table();
    header->rule_table = (LsRange){(uintptr_t)table.entries, (uintptr_t)(table.entries + table.mask + 1)};
}

static bool grow_table(LsHeader *header)
{
    LsRuleTable old = ls_rules_table();
    size_t capacity = 2 * (old.mask + 1);
    LsRuleTable grown = {ls_map(capacity * sizeof(LsRuleEntry)), capacity - 1};
    if (!grown.entries)
        return false;
    for (size_t i = 0; i <= old.mask; i++) {
        if (old.entries[i].rule)
            memcpy(ls_rules_probe(grown, old.entries[i].pc), &old.entries[i], sizeof(LsRuleEntry));
    }
    ls_rule_table = (uintptr_t)grown.entries + __builtin_ctzl(capacity);
    declare_table(header);
    /* A thread may still be reading the old table, so it stays mapped; its zeroes read as "not yet known". */
    if (old.entries != first_table)
        ls_syscall(SYS_madvise, old.entries, (old.mask + 1) * sizeof(LsRuleEntry), MADV_DONTNEED);
    return true;
}

static void remember(LsHeader *header, uintptr_t pc, LsRule rule)
{
    if (n_rules >= ls_rules_table().mask / 3 && !grow_table(header))
        return;
    LsRuleEntry *entry = ls_rules_probe(ls_rules_table(), pc);
    n_rules += !entry->pc;
    entry->pc = pc;
    entry->rule = rule.bits;
}

static LsRule decode(uintptr_t pc)
{
    if (ls_connection.settings.frame_pointers)
        return (LsRule){.kind = LS_RULE_FROM_BP, .offset = 16, .bp_offset = -16};
    return ls_decoder_rule(pc);
}

/* Most programs of a run go through the same places in libc, and many are run again and again. */
static LsRule decode_or_recall(size_t module, uintptr_t pc)
{
    if (!ls_shared_rules || !build_hashes[module] || ls_connection.settings.frame_pointers)
        return decode(pc);
    uint64_t place = mix(build_hashes[module], pc - modules[module].range.start);
    LsSharedRule *entry = &ls_shared_rules[place >> (64 - LS_SHARED_RULE_BITS)];
    LsRule rule = {.bits = atomic_load_explicit(&entry->rule, memory_order_relaxed)};
    if (atomic_load_explicit(&entry->check, memory_order_relaxed) == mix(place, rule.bits))
        return rule;
    rule = decode(pc);
    atomic_store_explicit(&entry->rule, rule.bits, memory_order_relaxed);
    atomic_store_explicit(&entry->check, mix(place, rule.bits), memory_order_relaxed);
    return rule;
}

LsRule ls_rules_learn(LsThread *thread, uintptr_t pc)
{
    LsRule rule = {.kind = LS_RULE_MISSING};
    LsLoadedModule module;
    /* Generated code gets no entry, as nothing tells us when its addresses are reused. */
    if (!ls_module_find(pc - 1, &module))
        return ls_connection.settings.frame_pointers ? decode(pc) : rule;
    /* A walk keeps the table that it began with, which may have been replaced since. */
    LsRuleEntry *entry = ls_rules_probe(ls_rules_table(), pc);
    LsRule known = {.bits = entry->rule};
    if (known.bits && entry->pc == pc)
        return known;

    if (!ls_decoder_lock())
        return (LsRule){.kind = LS_RULE_UNKNOWN};
    size_t position = ensure_announced(thread, &module);
    if (ls_decoder_is_loaded() && position < MAX_MODULES)
        remember(thread->header, pc, rule = decode_or_recall(position, pc));
    else if (ls_decoder_is_loaded())
        rule = decode(pc);
    ls_decoder_unlock();
    return rule;
}

void ls_rules_introduce(LsThread *thread)
{
    declare_table(thread->header);
    /* The process has one thread now, so no lock is needed. The fork may have caught a module half closed. */
    for (size_t i = 0; i < n_modules; i++) {
        LsLoadedModule module;
        if (ls_module_find(modules[i].range.start, &module) && ls_is_readable(module.range.start))
            announce(thread, &module);
    }
}

static void forget_module(size_t index)
{
    LsRuleTable table = ls_rules_table();
    for (size_t i = 0; i <= table.mask; i++) {
        if (ls_range_contains(modules[index].range, table.entries[i].pc - 1))
            table.entries[i].rule = 0;
    }
    modules[index] = modules[n_modules - 1];
    build_hashes[index] = build_hashes[n_modules - 1];
    n_modules--;
    ls_connection_next_generation();
}

void ls_rules_forget_modules(void)
{
    while (n_modules)
        forget_module(n_modules - 1);
}

void ls_rules_loader_frees(const void *block)
{
    /* Only the holder of the loader's lock removes modules, so a match cannot move before we have ours. */
    for (size_t i = n_modules; i-- > 0;) {
        if (modules[i].map != block)
            continue;
        bool locked = ls_decoder_lock();
        forget_module(i);
        if (locked)
            ls_decoder_unlock();
    }
}
