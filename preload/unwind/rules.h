/* The table of unwind rules by return address, which all threads read without a lock. A module is announced
 * to the app before its first rule is entered. */
#pragma once

#include "transport/thread.h"
#include "unwind/decoder.h"

typedef struct {
    _Atomic uintptr_t pc;
    _Atomic uint64_t rule;
} LsRuleEntry;

/* The entries' address, with the logarithm of their number in its low bits, so that one load gives both. */
extern _Atomic uintptr_t ls_rule_table;

typedef struct {
    LsRuleEntry *entries;
    size_t mask;
} LsRuleTable;

LS_INLINE LsRuleTable ls_rules_table(void)
{
    uintptr_t packed = atomic_load_explicit(&ls_rule_table, memory_order_acquire);
    return (LsRuleTable){(LsRuleEntry *)(packed & ~(uintptr_t)63), ((size_t)1 << (packed & 63)) - 1};
}

/* The entry for `pc`, or else the empty one where it belongs. */
LS_INLINE LsRuleEntry *ls_rules_probe(LsRuleTable table, uintptr_t pc)
{
    /* Not a multiplication: the walk waits for this, and the calls of one function should share a page. */
    for (size_t i = pc ^ pc >> 13;; i++) {
        LsRuleEntry *entry = &table.entries[i & table.mask];
        uintptr_t found = atomic_load_explicit(&entry->pc, memory_order_acquire);
        if (ls_likely(found == pc) || !found)
            return entry;
    }
}

LS_SLOW_PATH LsRule ls_rules_learn(LsThread *thread, uintptr_t pc);

LS_INLINE LsRule ls_rules_find(LsThread *thread, LsRuleTable table, uintptr_t pc)
{
    LsRuleEntry *entry = ls_rules_probe(table, pc);
    LsRule rule = {.bits = atomic_load_explicit(&entry->rule, memory_order_acquire)};
    /* An entry that was empty may since have been given to another address. */
    if (ls_unlikely(!rule.bits || atomic_load_explicit(&entry->pc, memory_order_relaxed) != pc))
        return ls_rules_learn(thread, pc);
    return rule;
}

/* Tells the app of all that the table already covers, as it does in a forked child. */
void ls_rules_introduce(LsThread *thread);

/* Between two recordings, in which modules came and went unseen. No other thread is in the helper. */
void ls_rules_forget_modules(void);

/* The loader is freeing `block`. If that is a module's link map, the module is gone. Unlike a dlclose hook,
 * this runs under the loader's lock, before another module can take the address, and sees libc's own plugins.
 */
LS_SLOW_PATH void ls_rules_loader_frees(const void *block);
