#include "scan/walked-scan.h"

#include "arch/frames.h"
#include "process/module-exports.h"
#include "scan/walked-python.h"

enum { DEEPEST_SIDE_STACK = 8 << 20 }; /* bytes */

/* Any block may be one of those that such a library holds by a pointer past a header, or by an offset. */
guint ls_walked_block_flags(const GArray *modules)
{
    guint flags = LS_BLOCK_WALKED;
    for (guint i = 0; i < modules->len; i++) {
        const char *name = basename(g_array_index(modules, LsMappedModule, i).path);
        if (g_str_has_prefix(name, "libglib-2.0.so") || g_str_has_prefix(name, "python3") ||
            g_str_has_prefix(name, "libpython3"))
            flags |= LS_BLOCK_HAS_HEADER;
        else if (g_str_has_prefix(name, "libfontconfig.so"))
            flags |= LS_BLOCK_HAS_OFFSETS;
    }
    return flags;
}

static LsBlockList *list_blocks(const GArray *walked, guint flags)
{
    LsBlockList *list = ls_block_list_new(walked->len);
    for (guint i = 0; i < walked->len; i++) {
        LsWalkedBlock block = g_array_index(walked, LsWalkedBlock, i);
        ls_block_list_add(
            list,
            (LsGraphBlock){block.address, block.size, flags | (block.may_be_free ? LS_BLOCK_RUNTIME : 0)},
            LS_STACK_ROOT, 0);
    }
    return list;
}

/* A fiber's or a signal's stack may be a local array. The frames below the stack pointer are then not dead.
 */
static gboolean is_on_side_stack(const LsImage *image, LsRange live, LsRange libc)
{
    gsize count = MIN(live.end - live.start, DEEPEST_SIDE_STACK) / sizeof(guint64);
    g_autofree guint64 *words = g_new0(guint64, count + LS_SIGNAL_FRAME_WORDS);
    ls_image_read(image, live.start, words, count * sizeof *words);
    for (gsize i = 0; i < count; i++) {
        guint8 code[LS_SHORT_CODE];
        guint64 pc = ls_strip_signature(words[i]);
        if (ls_frame_is_on_signal_stack(&words[i], live.start + i * sizeof *words, libc) ||
            (ls_range_contains(libc, pc) && !ls_image_read(image, pc, code, sizeof code) &&
             ls_code_is_context_return(code)))
            return TRUE;
    }
    return FALSE;
}

static void find_side_stacks(const LsImage *image, const GArray *mappings, LsHints *hints)
{
    for (guint i = 0; i < image->threads->len; i++) {
        const LsStoppedThread *thread = &g_array_index(image->threads, LsStoppedThread, i);
        const LsMapping *stack = ls_ranges_find(mappings, thread->sp);
        LsRange live = {thread->sp & ~7UL, stack ? stack->range.end : 0};
        if (ls_range_contains(live, thread->thread_pointer))
            live.end = thread->thread_pointer;
        if (stack && is_on_side_stack(image, live, hints->layout.libc))
            g_hash_table_add(hints->nesting, GSIZE_TO_POINTER(thread->thread_pointer));
    }
}

LsScan *ls_scan_read_unwatched(const LsImage *image, const GArray *mappings, const LsBlockList *blocks,
                               LsHints *hints, gint *progress, GError **error)
{
    find_side_stacks(image, mappings, hints);
    LsScan *scan = ls_scan_read(image, blocks, hints, progress, error);
    if (!scan)
        return NULL;
    ls_python_drop_leftovers(scan, image);
    if (ls_modules_may_have_called(image, scan->areas->modules, (const char *[]){"sigaltstack", NULL}))
        scan->graph->n_signal_stacks = image->threads->len;
    return scan;
}

LsScan *ls_scan_read_walked(const LsImage *image, const LsHeapWalk *walk, GError **error)
{
    g_autoptr(LsBlockList) blocks = list_blocks(walk->blocks, ls_walked_block_flags(walk->modules));
    g_autoptr(LsHints) hints = ls_hints_new();
    hints->layout = walk->layout;
    hints->walked_heaps = g_array_ref(walk->heaps);
    return ls_scan_read_unwatched(image, walk->mappings, blocks, hints, NULL, error);
}
