#include "process/glibc-threads.h"

#include "arch/abi.h"

#include <string.h>

enum { LARGEST_RECORD = 4 * LS_SMALLEST_PAGE };

/* The stack's start, size and guard size lie together, at an offset that glibc does not describe. They count
 * only if they give a range with the thread's own data at its top. */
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

gboolean ls_glibc_read_thread(const LsImage *image, const LsThreadLayout *layout, guint64 thread_pointer,
                              LsThreadMemory *thread)
{
    guint64 words[LARGEST_RECORD / sizeof(guint64)];
    gsize size = layout->size;
    guint64 pthread = ls_pthread_of(thread_pointer, size);
    gint32 tid;
    if (size < 3 * sizeof *words || size > sizeof words || layout->tid_offset > size - sizeof tid ||
        ls_image_read(image, pthread, words, size) || !ls_is_pthread(pthread, words, size))
        return FALSE;
    memcpy(&tid, (const char *)words + layout->tid_offset, sizeof tid);
    *thread = (LsThreadMemory){
        .thread_local = ls_static_tls_range(layout, thread_pointer),
        .has_ended = tid <= 0,
    };
    find_stack(words, size / sizeof *words, thread);
    return TRUE;
}

GHashTable *ls_glibc_list_threads(const LsImage *image, const LsThreadLayout *layout)
{
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    for (guint64 link = layout->list;
         link && !ls_image_read(image, link + layout->next_offset, &link, sizeof link);) {
        if (link == layout->list)
            return g_steal_pointer(&threads);
        if (!g_hash_table_add(
                threads, GSIZE_TO_POINTER(ls_thread_pointer_of(link - layout->link_offset, layout->size))))
            break;
    }
    return NULL;
}
