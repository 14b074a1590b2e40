#include "unwind/decoder.h"

#include <dlfcn.h>
#include <libunwind.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>

enum { FORK_PATIENCE_MS = 1000, MAX_LOADS = 8 };

static struct {
    __typeof__(&unw_init_remote) init_remote;
    __typeof__(&unw_step) step;
    __typeof__(&unw_get_reg) get_reg;
    int (*search_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int, void *);
    unw_addr_space_t space;
    _Atomic bool is_loaded; /* set last */
} library;

static LsLock lock;
static _Atomic long holder_pid;
static _Atomic bool held_for_fork;
static LS_THREAD_LOCAL bool is_forking, is_holder;
static alignas(16) char side_stack[64 * 1024];

/* To learn a rule, libunwind steps once over made-up registers. Each made-up value is a symbol in its top
 * byte plus an offset, so the results show how they were computed. */
enum { SYMBOL_SP = 0x40, SYMBOL_BP, SYMBOL_LINK, SYMBOL_OTHER, SYMBOL_FIRST_LOAD };

typedef struct {
    LsRegisters registers;
    bool lacks_table;
    LsLoadedModule module; /* whose tables are being read */
    uintptr_t pc;          /* for which they are */
    uintptr_t readable_page;

    bool symbolic;
    unw_word_t loads[MAX_LOADS]; /* the addresses read so far; load i gave SYMBOL_FIRST_LOAD + i */
    unsigned n_loads;
    LsRule rule;

    LsVisitFrame visit;
    void *data;
    bool reached_end;
} Job;

static unw_word_t symbol(unsigned number)
{
    return (unw_word_t)number << 56 | 1UL << 55;
}

static unsigned symbol_of(unw_word_t value)
{
    return value >> 56;
}

static int64_t offset_of(unw_word_t value)
{
    return (int64_t)(value - symbol(symbol_of(value)));
}

static int find_procedure(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *info, int need_rules,
                          void *data)
{
    /* Version 1, a 4-byte pointer and count, and a sorted table of 4-byte pairs: what every linker writes. */
    static const uint8_t usual_encoding[] = {1, 0x1b, 0x03, 0x3b};
    Job *job = data;
    LsLoadedModule module;
    int result = -UNW_ENOINFO;
    if (ls_module_find(pc, &module) && module.unwind_table &&
        memcmp(module.unwind_table, usual_encoding, sizeof usual_encoding) == 0) {
        uint32_t count;
        memcpy(&count, module.unwind_table + 8, sizeof count);
        unw_dyn_info_t table = {
            .start_ip = module.range.start,
            .end_ip = module.range.end,
            .format = UNW_INFO_FORMAT_REMOTE_TABLE,
            .u.rti = {.segbase = (unw_word_t)module.unwind_table,
                      .table_data = (unw_word_t)module.unwind_table + 12,
                      .table_len = count},
        };
        job->module = module;
        job->pc = pc;
        result = library.search_table(space, pc, &table, info, need_rules, data);
    }
    /* Told that there is no table, libunwind would guess from bp. Any other error ends its step, but not on
     * all processors. */
    job->lacks_table = result < 0;
    return result < 0 ? -UNW_EUNSPEC : result;
}

static bool is_readable(Job *job, uintptr_t address)
{
    if (ls_page_down(address) != job->readable_page && !ls_is_readable(address))
        return false;
    job->readable_page = ls_page_down(address);
    return true;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write, void *data)
{
    Job *job = data;
    if (write)
        return -UNW_EINVAL;
    if (job->symbolic && symbol_of(address) >= SYMBOL_SP) {
        if (job->n_loads == MAX_LOADS)
            return -UNW_EINVAL;
        job->loads[job->n_loads] = address;
        *value = symbol(SYMBOL_FIRST_LOAD + job->n_loads++);
        return 0;
    }
    /* It also reads code, at any address, to tell a signal's return. */
    bool is_aligned = address % sizeof *value == 0;
    if (!(is_aligned && ls_range_contains(job->module.range, address)) &&
        !(is_readable(job, address) && is_readable(job, address + sizeof *value - 1)))
        return -UNW_EINVAL;
    if (is_aligned && job->module.unwind_table)
        *value = ls_read_unwind_word(job->module.unwind_table, job->pc, address);
    else
        memcpy(value, (const void *)address, sizeof *value);
    return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                           void *data)
{
    if (write || number < 0 || number >= LS_N_REGISTERS)
        return -UNW_EBADREG;
    *value = ((Job *)data)->registers.values[number];
    return 0;
}

static int no_dynamic_tables(unw_addr_space_t space, unw_word_t *list, void *data)
{
    *list = 0;
    return -UNW_ENOINFO;
}

/* On AArch64, version 1.8 calls this after a failed step, without a test of the pointer. */
static int no_names(unw_addr_space_t space, unw_word_t pc, char *name, size_t size, unw_word_t *offset,
                    void *data)
{
    return -UNW_ENOINFO;
}

static int no_vector_registers(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value, int write,
                               void *data)
{
    return -UNW_EBADREG;
}

static void nothing_to_release(unw_addr_space_t space, unw_proc_info_t *info, void *data)
{
}

static void create_address_space(void *handle)
{
    __typeof__(&unw_create_addr_space) create = dlsym(handle, LS_UNWIND_PREFIX "create_addr_space");
    __typeof__(&unw_set_caching_policy) set_caching = dlsym(handle, LS_UNWIND_PREFIX "set_caching_policy");
    unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = nothing_to_release,
        .get_dyn_info_list_addr = no_dynamic_tables,
        .access_mem = access_memory,
        .access_reg = access_register,
        .access_fpreg = no_vector_registers,
        .get_proc_name = no_names,
    };
    unw_addr_space_t space = create(&accessors, 0);
    if (!space)
        return;
    /* libunwind now opens a pipe that our use never needs. With no descriptors to be had, it goes without. */
    struct rlimit files;
    bool starve = __libc_single_threaded && getrlimit(RLIMIT_NOFILE, &files) == 0 &&
                  setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max}) == 0;
    set_caching(space, UNW_CACHE_NONE);
    if (starve)
        setrlimit(RLIMIT_NOFILE, &files);
    library.space = space;
}

void ls_decoder_prepare(void)
{
    /* Not linked, and not global: its _Unwind_ functions would replace libgcc's in the program. */
    void *handle = dlopen(LS_UNWIND_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return;
    library.init_remote = dlsym(handle, LS_UNWIND_PREFIX "init_remote");
    library.step = dlsym(handle, LS_UNWIND_PREFIX "step");
    library.get_reg = dlsym(handle, LS_UNWIND_PREFIX "get_reg");
    library.search_table = dlsym(handle, LS_UNWIND_PREFIX "dwarf_search_unwind_table");
    if (library.search_table)
        create_address_space(handle);
}

bool ls_decoder_load(void)
{
    if (!library.space)
        ls_decoder_prepare();
    library.is_loaded = library.space != NULL;
    return library.is_loaded;
}

bool ls_decoder_is_loaded(void)
{
    return library.is_loaded;
}

LsRange ls_decoder_holder(void)
{
    return (LsRange){(uintptr_t)&library.space, (uintptr_t)(&library.space + 1)};
}

bool ls_decoder_is_running(void)
{
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)side_stack < sizeof side_stack;
}

bool ls_decoder_lock(void)
{
    if (is_forking)
        return true;
    /* libunwind maps memory as it works, which brings it back here through the hook. */
    if (is_holder)
        return false;
    long pid = ls_syscall(SYS_getpid);
    /* A child of a bare clone may have inherited the lock from a thread that it does not have. */
    while (!ls_lock_within(&lock, holder_pid == pid ? FORK_PATIENCE_MS : 10)) {
        if (held_for_fork || holder_pid != pid)
            return false;
    }
    holder_pid = pid;
    is_holder = true;
    return true;
}

void ls_decoder_unlock(void)
{
    if (is_forking)
        return;
    is_holder = false;
    ls_unlock(&lock);
}

void ls_decoder_before_fork(void)
{
    while (!ls_decoder_lock()) {
        if (!held_for_fork)
            return;
    }
    held_for_fork = is_forking = true;
}

void ls_decoder_after_fork(void)
{
    if (!is_forking)
        return;
    held_for_fork = is_forking = false;
    ls_decoder_unlock();
}

/* The address that a made-up value was loaded from, or 0. */
static unw_word_t source_of(const Job *job, unw_word_t value)
{
    unsigned load = symbol_of(value) - SYMBOL_FIRST_LOAD;
    return load < job->n_loads && offset_of(value) == 0 ? job->loads[load] : 0;
}

static unw_word_t in_signal_context(size_t place)
{
    return symbol(SYMBOL_SP) + LS_SIGNAL_CONTEXT_OFFSET + place;
}

static LsRule classify(const Job *job, unw_word_t sp, unw_word_t pc, unw_word_t bp)
{
    const LsRule unusual = {.kind = LS_RULE_UNUSUAL};
    unw_word_t sp_source = source_of(job, sp), pc_source = source_of(job, pc), bp_source = source_of(job, bp);
    if (sp_source == in_signal_context(LS_CONTEXT_SP) && pc_source == in_signal_context(LS_CONTEXT_PC) &&
        bp_source == in_signal_context(LS_CONTEXT_BP))
        return (LsRule){.kind = LS_RULE_SIGNAL};
    if (pc_source == sp - sizeof pc && symbol_of(sp_source) == SYMBOL_BP && bp_source == symbol(SYMBOL_BP))
        return (LsRule){.kind = LS_RULE_REALIGNED, .offset = (int32_t)offset_of(sp_source)};
    if ((symbol_of(sp) != SYMBOL_SP && symbol_of(sp) != SYMBOL_BP) || offset_of(sp) != (int32_t)offset_of(sp))
        return unusual;
    if (pc == symbol(SYMBOL_LINK) && symbol_of(sp) == SYMBOL_SP && bp == symbol(SYMBOL_BP))
        return (LsRule){.kind = LS_RULE_LEAF, .offset = (int32_t)offset_of(sp)};

    unw_word_t pc_end = pc_source + sizeof pc;
    LsRule rule = {.kind = symbol_of(sp) == SYMBOL_SP ? LS_RULE_FROM_SP : LS_RULE_FROM_BP,
                   .offset = (int32_t)offset_of(pc_end),
                   .bp_offset = LS_BP_UNCHANGED,
                   .words_above = (sp - pc_end) / sizeof pc};
    if (pc_end + ls_rule_bytes_above(rule) != sp)
        return unusual;
    if (bp == symbol(SYMBOL_BP))
        return rule;
    int64_t bp_offset = (int64_t)(bp_source - pc_end);
    if (bp_offset >= LS_BP_UNCHANGED || bp_offset < INT8_MIN)
        return unusual;
    rule.bp_offset = (int8_t)bp_offset;
    return rule;
}

static void decode(void *data)
{
    Job *job = data;
    unw_cursor_t cursor;
    unw_word_t sp, pc, bp;
    int stepped = library.init_remote(&cursor, library.space, job) == 0 ? library.step(&cursor) : -1;
    if (job->lacks_table)
        job->rule.kind = LS_RULE_MISSING;
    else if (stepped == 0)
        job->rule.kind = LS_RULE_OUTERMOST;
    else if (stepped < 0 || library.get_reg(&cursor, UNW_REG_SP, &sp) != 0 ||
             library.get_reg(&cursor, UNW_REG_IP, &pc) != 0 ||
             library.get_reg(&cursor, LS_REGISTER_BP, &bp) != 0)
        job->rule.kind = LS_RULE_UNUSUAL;
    else
        job->rule = classify(job, sp, pc, bp);
}

LsRule ls_decoder_rule(uintptr_t return_address)
{
    /* libunwind 1.8 would search the made-up frame for vector registers. */
    if (LS_HAS_LINK_REGISTER && ls_is_signal_return(return_address, (LsRange){0}))
        return (LsRule){.kind = LS_RULE_SIGNAL};
    Job job = {.symbolic = true, .readable_page = 1};
    for (int i = 0; i < LS_N_REGISTERS; i++)
        job.registers.values[i] = symbol(SYMBOL_OTHER);
    job.registers.values[LS_REGISTER_SP] = symbol(SYMBOL_SP);
    job.registers.values[LS_REGISTER_BP] = symbol(SYMBOL_BP);
    job.registers.values[LS_REGISTER_LINK] = symbol(SYMBOL_LINK);
    job.registers.values[LS_REGISTER_PC] = ls_call_site(return_address);
    ls_call_on_stack(decode, &job, side_stack + sizeof side_stack);
    return job.rule.kind == LS_RULE_MISSING && ls_is_frameless(return_address)
               ? (LsRule){.kind = LS_RULE_LEAF}
               : job.rule;
}

static void walk(void *data)
{
    Job *job = data;
    unw_cursor_t cursor;
    int stepped = library.init_remote(&cursor, library.space, job) == 0 ? 1 : -1;
    for (; stepped > 0 && !job->lacks_table; stepped = library.step(&cursor)) {
        LsRegisters frame = {0};
        for (int i = 0; i < LS_REGISTER_PC; i++)
            library.get_reg(&cursor, i, &frame.values[i]);
        unw_word_t pc = 0;
        library.get_reg(&cursor, UNW_REG_IP, &pc);
        frame.values[LS_REGISTER_PC] = ls_strip_signature(pc);
        /* libunwind would find no table for a signed address, so it starts again from the plain one. */
        if (frame.values[LS_REGISTER_PC] != pc) {
            job->registers = frame;
            job->registers.values[LS_REGISTER_PC] = ls_call_site(frame.values[LS_REGISTER_PC]);
            library.init_remote(&cursor, library.space, job);
        }
        if (!job->visit(&frame, job->data))
            return;
    }
    job->reached_end = stepped == 0 && !job->lacks_table;
}

bool ls_decoder_walk(const LsRegisters *start, LsVisitFrame visit, void *data)
{
    if (!ls_decoder_is_loaded() || !ls_decoder_lock())
        return false;
    Job job = {.registers = *start, .readable_page = 1, .visit = visit, .data = data};
    ls_call_on_stack(walk, &job, side_stack + sizeof side_stack);
    ls_decoder_unlock();
    return job.reached_end;
}
