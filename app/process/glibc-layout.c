#include "process/glibc-layout.h"

#include "arch/x86_64/abi.h"

#include <string.h>

#define ARENA_ALIGNMENT (G_GUINT64_CONSTANT(64) << 20)

enum { LARGEST_DESCRIPTOR = 4096 };

typedef struct {
    const LsImage *image;
    LsVisitPages visit;
    gpointer data;
} ArenaSearch;

static void test_for_arena(LsRange first_page, gpointer data)
{
    const ArenaSearch *search = data;
    struct {
        guint64 arena, previous, size, usable_size;
    } heap;
    ls_image_read(search->image, first_page.start, &heap, sizeof heap);
    /* An arena's state directly follows the header of its first heap. */
    guint64 arena_offset = heap.arena % ARENA_ALIGNMENT;
    gboolean is_first = heap.arena - arena_offset == first_page.start;
    if (arena_offset >= sizeof heap && arena_offset <= 64 && is_first == !heap.previous &&
        heap.previous % ARENA_ALIGNMENT == 0 && heap.size &&
        (heap.size | heap.usable_size) % LS_PAGE_SIZE == 0 && heap.size <= heap.usable_size &&
        heap.usable_size <= ARENA_ALIGNMENT)
        search->visit((LsRange){first_page.start, first_page.start + heap.usable_size}, search->data);
}

void ls_glibc_foreach_arena(const LsImage *image, LsRange mapping, LsVisitPages visit, gpointer data)
{
    ArenaSearch search = {image, visit, data};
    for (guint64 at = (mapping.start + ARENA_ALIGNMENT - 1) & -ARENA_ALIGNMENT; at < mapping.end;
         at += ARENA_ALIGNMENT)
        ls_image_foreach_pages(image, (LsRange){at, at + LS_PAGE_SIZE}, LS_PAGES_WRITTEN, test_for_arena,
                               &search);
}

/* The stack's start, size and guard size lie together, at an offset that changes between versions. They are
 * known by describing a range with the descriptor at its top. */
static void find_stack(const guint64 *words, gsize count, LsThreadMemory *thread)
{
    for (gsize i = count - 2; i-- > 0;) {
        guint64 start = words[i], size = words[i + 1], guard = words[i + 2];
        if (start && start < thread->thread_local.start &&
            start + size - thread->thread_local.end < LS_PAGE_SIZE && guard < size &&
            guard % LS_PAGE_SIZE == 0) {
            thread->stack = (LsRange){start + guard, start + size};
            thread->is_glibcs = guard != 0;
            return;
        }
    }
}

gboolean ls_glibc_read_thread(const LsImage *image, const LsLayout *layout, guint64 descriptor,
                              LsThreadMemory *thread)
{
    guint64 words[LARGEST_DESCRIPTOR / sizeof(guint64)];
    gsize size = layout->descriptor_size;
    gint32 tid;
    if (size < 3 * sizeof *words || size > sizeof words || layout->tid_offset > size - sizeof tid ||
        ls_image_read(image, descriptor, words, size) || !ls_is_thread_pointer(descriptor, words))
        return FALSE;
    memcpy(&tid, (const char *)words + layout->tid_offset, sizeof tid);
    /* The word before the result names the thread that joins it, or, if it is detached, the thread itself. */
    gsize joiner = layout->result_offset / sizeof *words - 1;
    gboolean is_detached = joiner < size / sizeof *words && words[joiner] == descriptor;
    *thread = (LsThreadMemory){
        .thread_local = ls_static_tls_range(descriptor, size, MAX(layout->static_tls_size, size)),
        .has_ended = tid <= 0,
        .result_address = tid == 0 && !is_detached ? descriptor + layout->result_offset : 0,
    };
    find_stack(words, size / sizeof *words, thread);
    return TRUE;
}
