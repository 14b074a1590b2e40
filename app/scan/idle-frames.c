/* A thread that waits for input is in frames of libc that overlay the program's dead ones. What libc left
 * unwritten there may be a stale pointer to a block that has just been lost. */
#include "scan/scan-private.h"

#include "arch/effects.h"

#include <string.h>

enum {
    DEEPEST_STACK = 512,
    START_FRAMES = 3, /* the outermost ones of a thread, which libc's are among */
    MOST_FRAMES = 64,
    LONGEST_WRAPPER = 64, /* bytes of code */
    DEEPEST_WAIT = 4096,  /* bytes of stack */
    LEAST_SCRATCH = 2048, /* scanf moves a long word to the heap, into a block that doubles from this size */
};

/* While these wait, they own no block, and their caller has whatever it gave them. Other functions, such as
 * getaddrinfo, have the only pointers to their buffers. */
static const char *const plain_waits[] = {
    "_IO_default_uflow",
    "_IO_file_underflow",
    "__fgets_chk",
    "__fread_chk",
    "__poll_chk",
    "__read_chk",
    "__uflow",
    "__underflow",
    "accept",
    "accept4",
    "clock_nanosleep",
    "epoll_wait",
    "fgetc",
    "fgets",
    "fgets_unlocked",
    "fread",
    "getc",
    "getchar",
    "getdelim",
    "nanosleep",
    "pause",
    "poll",
    "ppoll",
    "pselect",
    "pthread_cond_timedwait",
    "pthread_cond_wait",
    "read",
    "recv",
    "select",
    "sigsuspend",
    "sigwait",
    "sleep",
    "usleep",
    "wait4",
    NULL,
};
static const char *const scanning_waits[] = {
    "__isoc23_fscanf", "__isoc23_scanf", "__isoc99_fscanf", "__isoc99_scanf", "fscanf", "scanf", NULL,
};

typedef struct {
    LsRange code;
    gboolean scans;
    guint64 successor; /* the function that it merely jumps to, and so leaves no frame; or 0 */
} Wait;

typedef struct {
    const LsMappedModule *module;
    LsUnwindTables *tables;
    GArray *waits; /* Wait; NULL until the file is first needed */
} Libc;

/* The frames of one thread, out to the outermost that is a known wait. */
typedef struct {
    int tid;
    GArray *frames; /* LsUnwoundFrame */
    guint64 end;
    gboolean scans;
    gboolean knows_outer_frames, is_outside_malloc;
} Idle;

static guint64 find_successor(const Libc *libc, LsRange wrapper)
{
    LsEffect effect = {.next = wrapper.start};
    guint8 code[LS_LONGEST_INSTRUCTION];
    while (wrapper.end - wrapper.start <= LONGEST_WRAPPER && effect.next < wrapper.end &&
           effect.flow == LS_FLOW_ON &&
           ls_unwind_tables_read_code(libc->tables, effect.next, code, sizeof code))
        ls_effect_decode(code, effect.next, &effect);
    return effect.flow == LS_FLOW_JUMP ? effect.target : 0;
}

static void list_waits(Libc *libc)
{
    gsize strings = 0;
    GElf_Sym symbol;
    libc->waits = g_array_new(FALSE, FALSE, sizeof(Wait));
    const LsElfFile *file = ls_unwind_tables_find_file(libc->tables, libc->module->range.start);
    Elf_Data *data = file ? ls_elf_file_read_table(file, ".dynsym", &strings) : NULL;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, strings, symbol.st_name);
        gboolean scans = name && g_strv_contains(scanning_waits, name);
        guint64 start = libc->module->bias + symbol.st_value;
        LsRange code = {start, start + symbol.st_size};
        if (scans || (name && g_strv_contains(plain_waits, name)))
            g_array_append_vals(libc->waits, &(Wait){code, scans, find_successor(libc, code)}, 1);
    }
}

static void find_idle_frames(Idle *idle, int tid, const LsStackCopy *copy, Libc *libc)
{
    g_clear_pointer(&idle->frames, g_array_unref);
    *idle =
        (Idle){tid, ls_unwind(libc->tables, copy, (LsUnwindLimits){MOST_FRAMES, libc->module->range}, NULL)};
    for (guint i = 0; i < idle->frames->len && g_array_index(idle->frames, LsUnwoundFrame, i).end; i++) {
        LsUnwoundFrame frame = g_array_index(idle->frames, LsUnwoundFrame, i);
        if (!libc->waits)
            list_waits(libc);
        guint64 function = ls_unwind_tables_find_function(libc->tables, frame.pc);
        for (guint j = 0; j < libc->waits->len; j++) {
            const Wait *wait = &g_array_index(libc->waits, Wait, j);
            if (ls_range_contains(wait->code, frame.pc) || (function && function == wait->successor)) {
                idle->end = frame.end;
                idle->scans = wait->scans;
            }
        }
    }
}

static gboolean is_saved_register(const GArray *frames, guint64 address)
{
    for (guint i = 0; i < frames->len; i++) {
        for (guint number = 0; number < LS_N_DWARF_REGISTERS; number++) {
            if (g_array_index(frames, LsUnwoundFrame, i).slots[number] == address)
                return TRUE;
        }
    }
    return FALSE;
}

static const LsStackCopy *find_copy(const LsScan *scan, const LsRoot *root)
{
    return root->kind == LS_HOLDER_STACK ? g_hash_table_lookup(scan->stack_copies, GINT_TO_POINTER(root->tid))
                                         : NULL;
}

static gboolean is_leftover(const LsScan *scan, const LsRootEdge *edge, Idle *idle, Libc *libc)
{
    const LsRoot *root = &g_array_index(scan->graph->roots, LsRoot, edge->root);
    const LsStackCopy *copy = find_copy(scan, root);
    if (!copy || edge->source - copy->registers.values[LS_DWARF_SP] >= DEEPEST_WAIT)
        return FALSE;
    if (idle->tid != root->tid)
        find_idle_frames(idle, root->tid, copy, libc);
    guint64 size = scan->graph->blocks[ls_edge_target(edge->edge)].size;
    return edge->source < idle->end && !is_saved_register(idle->frames, edge->source) &&
           !(idle->scans && size >= LEAST_SCRATCH && (size & (size - 1)) == 0);
}

/* Whether it is in a known wait, and no frame further out is libc's, as that of a signal would be. */
static gboolean is_outside_malloc(const LsStackCopy *copy, const Idle *idle, const Libc *libc)
{
    gboolean is_whole = FALSE;
    g_autoptr(GArray) frames =
        idle->end ? ls_unwind(libc->tables, copy, (LsUnwindLimits){DEEPEST_STACK}, &is_whole) : NULL;
    for (guint i = 0; is_whole && i + START_FRAMES < frames->len; i++) {
        const LsUnwoundFrame *frame = &g_array_index(frames, LsUnwoundFrame, i);
        if ((!frame->end || frame->end > idle->end) && ls_range_contains(libc->module->range, frame->pc))
            return FALSE;
    }
    return is_whole;
}

/* Only malloc holds a block by its header, but it leaves such pointers all over a stack. */
static gboolean is_old_header(const LsScan *scan, const LsRootEdge *edge, Idle *idle, Libc *libc)
{
    const LsRoot *root = &g_array_index(scan->graph->roots, LsRoot, edge->root);
    const LsStackCopy *copy = find_copy(scan, root);
    guint64 word, offset = copy ? edge->source - copy->registers.values[LS_DWARF_SP] : 0;
    if (!copy || offset >= copy->bytes->len || copy->bytes->len - offset < sizeof word)
        return FALSE;
    memcpy(&word, copy->bytes->data + offset, sizeof word);
    if (word + LS_CHUNK_HEADER != scan->graph->blocks[ls_edge_target(edge->edge)].address)
        return FALSE;
    if (idle->tid != root->tid)
        find_idle_frames(idle, root->tid, copy, libc);
    if (!idle->knows_outer_frames)
        idle->is_outside_malloc = is_outside_malloc(copy, idle, libc);
    idle->knows_outer_frames = TRUE;
    return idle->is_outside_malloc;
}

void ls_idle_frames_drop_edges(LsScan *scan)
{
    g_autoptr(LsUnwindTables) tables = ls_unwind_tables_new(scan->areas->modules);
    Libc libc = {ls_ranges_find(scan->areas->modules, scan->hints->layout.libc.start), tables};
    if (!libc.module)
        return;
    Idle idle = {0};
    GArray *edges = scan->graph->root_edges;
    guint kept = 0;
    for (guint i = 0; i < edges->len; i++) {
        LsRootEdge edge = g_array_index(edges, LsRootEdge, i);
        if (!is_leftover(scan, &edge, &idle, &libc) &&
            !(scan->hints->walked_heaps && is_old_header(scan, &edge, &idle, &libc)))
            g_array_index(edges, LsRootEdge, kept++) = edge;
    }
    g_array_set_size(edges, kept);
    g_clear_pointer(&idle.frames, g_array_unref);
    g_clear_pointer(&libc.waits, g_array_unref);
}
