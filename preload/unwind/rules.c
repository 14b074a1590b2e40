#include "unwind/rules.h"

#include "hooks/python.h"
#include "transport/greeting.h"
#include "transport/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

enum { FIRST_TABLE_BITS = 9, MOST_ENTRIES_IN_SMALL_PAGES = 1 << 14, MAX_MODULES = 8192 };

static alignas(64) LsRuleEntry first_table[1 << FIRST_TABLE_BITS];
_Atomic uintptr_t ls_rule_table = (uintptr_t)first_table + FIRST_TABLE_BITS;

/* All are changed under the decoder's lock, but see recall_without_lock(). */
static _Atomic size_t n_rules;
static struct {
    LsLoadedModule loaded;
    uint64_t build_hash; /* 0 without a build id */
} modules[MAX_MODULES];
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

/* Returns its position in `modules`, or MAX_MODULES. */
static size_t find_announced(const LsLoadedModule *module)
{
    for (size_t i = n_modules; i-- > 0;) {
        if (modules[i].loaded.map == module->map && modules[i].loaded.range.start == module->range.start)
            return i;
    }
    return MAX_MODULES;
}

/* Returns its position in `modules`, or MAX_MODULES if there is no room. */
static size_t ensure_announced(LsThread *thread, const LsLoadedModule *module)
{
    size_t position = find_announced(module);
    if (position < MAX_MODULES)
        return position;
    announce(thread, module);
    ls_python_notice_module(module);
    /* The sooner the app opens the file, the less likely it has been rebuilt. */
    ls_connection_ring_doorbell(thread->header);
    if (n_modules == MAX_MODULES)
        return MAX_MODULES;
    modules[n_modules].loaded = *module;
    /* A build id can be given by hand, so the layout counts too. */
    uint64_t hash =
        mix(module->range.end - module->range.start, (uintptr_t)module->unwind_table - module->range.start);
    for (size_t i = 0; i < announcement.build_id_length; i++)
        hash = mix(hash, announcement.build_id[i]);
    modules[n_modules].build_hash = announcement.build_id_length ? hash : 0;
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
    /* A walk waits for each entry, so a table that outgrows the TLB goes straight to a huge page. */
    if (capacity > MOST_ENTRIES_IN_SMALL_PAGES && capacity < LS_HUGE_PAGE_SIZE / sizeof(LsRuleEntry))
        capacity = LS_HUGE_PAGE_SIZE / sizeof(LsRuleEntry);
    size_t size = capacity * sizeof(LsRuleEntry);
    LsRuleTable grown = {ls_place_table(ls_map(size + ls_table_slack(size)), size), capacity - 1};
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

static bool has_room(void)
{
    return n_rules < ls_rules_table().mask / 3;
}

/* A rule that a signal handler gets in the way of is left out, and learned again. */
static void remember(uintptr_t pc, LsRule rule)
{
    LsRuleEntry *entry = ls_rules_probe(ls_rules_table(), pc);
    uintptr_t before = 0;
    if (atomic_compare_exchange_strong(&entry->pc, &before, pc))
        n_rules++;
    if (!before || before == pc)
        entry->rule = rule.bits;
}

static LsRule decode(uintptr_t pc)
{
    if (ls_connection.settings.frame_pointers)
        return (LsRule){.kind = LS_RULE_FROM_BP, .offset = 16, .bp_offset = -16};
    return ls_decoder_rule(pc);
}

/* What stands for a return address in all processes, or 0 if its rule is not shared. */
static uint64_t find_place(size_t module, uintptr_t pc)
{
    if (!ls_shared_rules || module == MAX_MODULES || !modules[module].build_hash ||
        ls_connection.settings.frame_pointers)
        return 0;
    return mix(modules[module].build_hash, pc - modules[module].loaded.range.start);
}

/* The first rules of a run lie close together, so that a short process need not map the whole table. */
static LsSharedRule *find_shared(uint64_t place, LsRule *rule)
{
    LsSharedRule *entries[] = {
        &ls_shared_rules[place % LS_N_FIRST_SHARED_RULES],
        &ls_shared_rules[place / LS_N_FIRST_SHARED_RULES % LS_N_FIRST_SHARED_RULES],
        &ls_shared_rules[LS_N_FIRST_SHARED_RULES + (place >> (64 - LS_SHARED_RULE_BITS))]};
    for (size_t i = 0;; i++) {
        uint64_t bits = atomic_load_explicit(&entries[i]->rule, memory_order_relaxed);
        bool agrees = atomic_load_explicit(&entries[i]->check, memory_order_relaxed) == mix(place, bits);
        rule->bits = agrees ? bits : 0;
        if (agrees || !bits || i + 1 == sizeof entries / sizeof *entries)
            return entries[i];
    }
}

/* Most programs of a run go through the same places in libc, and many are run again and again. */
static LsRule decode_or_recall(size_t module, uintptr_t pc)
{
    uint64_t place = find_place(module, pc);
    if (!place)
        return decode(pc);
    LsRule rule;
    LsSharedRule *entry = find_shared(place, &rule);
    if (rule.bits)
        return rule;
    rule = decode(pc);
    atomic_store_explicit(&entry->rule, rule.bits, memory_order_relaxed);
    atomic_store_explicit(&entry->check, mix(place, rule.bits), memory_order_relaxed);
    return rule;
}

/* The lock takes three system calls. A lone thread can only meet its own signal handlers, which unload no
 * module. Returns a rule of 0 if the lock is needed. */
static LsRule recall_without_lock(const LsLoadedModule *module, uintptr_t pc)
{
    LsRule rule = {0};
    uint64_t place = __libc_single_threaded && has_room() ? find_place(find_announced(module), pc) : 0;
    if (place)
        find_shared(place, &rule);
    if (rule.bits)
        remember(pc, rule);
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

    known = recall_without_lock(&module, pc);
    if (known.bits)
        return known;

    if (!ls_decoder_lock())
        return (LsRule){.kind = LS_RULE_UNKNOWN};
    size_t position = ensure_announced(thread, &module);
    if (ls_decoder_is_loaded()) {
        rule = decode_or_recall(position, pc);
        if (position < MAX_MODULES && (has_room() || grow_table(thread->header)))
            remember(pc, rule);
    }
    ls_decoder_unlock();
    return rule;
}

void ls_rules_introduce(LsThread *thread)
{
    declare_table(thread->header);
    /* The process has one thread now, so no lock is needed. The fork may have caught a module half closed. */
    for (size_t i = 0; i < n_modules; i++) {
        LsLoadedModule module;
        if (ls_module_find(modules[i].loaded.range.start, &module) && ls_is_readable(module.range.start))
            announce(thread, &module);
    }
}

static void forget_module(size_t index)
{
    LsRuleTable table = ls_rules_table();
    for (size_t i = 0; i <= table.mask; i++) {
        if (ls_range_contains(modules[index].loaded.range, table.entries[i].pc - 1))
            table.entries[i].rule = 0;
    }
    modules[index] = modules[n_modules - 1];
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
        if (modules[i].loaded.map != block)
            continue;
        bool locked = ls_decoder_lock();
        forget_module(i);
        if (locked)
            ls_decoder_unlock();
    }
}
