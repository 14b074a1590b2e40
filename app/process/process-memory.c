#include "process/process-memory.h"

#include "process/proc-files.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define PAGE_PRESENT (G_GUINT64_CONSTANT(1) << 63)
#define PAGE_SWAPPED (G_GUINT64_CONSTANT(1) << 62)
#define PAGE_OF_FILE (G_GUINT64_CONSTANT(1) << 61)
#define PAGE_GUARD (G_GUINT64_CONSTANT(1) << 58)
#define PAGE_EXCLUSIVE (G_GUINT64_CONSTANT(1) << 56)

struct LsProcessMemory {
    int pid, tid;
    int contents, page_map;
};

char *ls_process_memory_proc_file(const LsProcessMemory *memory, const char *name)
{
    return ls_read_proc_file(memory->pid, memory->tid, name);
}

LsProcessMemory *ls_process_memory_open(int pid, int tid, GError **error)
{
    g_autofree char *contents = ls_proc_path(pid, tid, "mem"), *page_map = ls_proc_path(pid, tid, "pagemap");
    g_autoptr(LsProcessMemory) memory = g_new(LsProcessMemory, 1);
    *memory = (LsProcessMemory){pid, tid, open(contents, O_RDONLY | O_CLOEXEC), -1};
    if (memory->contents >= 0 && (memory->page_map = open(page_map, O_RDONLY | O_CLOEXEC)) >= 0)
        return g_steal_pointer(&memory);
    g_set_error_literal(error, G_IO_ERROR, g_io_error_from_errno(errno), g_strerror(errno));
    return NULL;
}

void ls_process_memory_free(LsProcessMemory *memory)
{
    if (memory->contents >= 0)
        close(memory->contents);
    if (memory->page_map >= 0)
        close(memory->page_map);
    g_free(memory);
}

gsize ls_process_memory_read(const LsProcessMemory *memory, guint64 address, gpointer buffer, gsize size)
{
    gssize got = process_vm_readv(memory->tid, &(struct iovec){buffer, size}, 1,
                                  &(struct iovec){GSIZE_TO_POINTER(address), size}, 1, 0);
    gsize done = MAX(got, 0), unreadable = 0;
    /* That is the faster way, but it stops at a protected page. */
    while (done < size) {
        got = pread(memory->contents, (char *)buffer + done, size - done, (off_t)(address + done));
        if (got <= 0) {
            got = (gssize)MIN(size - done, LS_PAGE_SIZE - (address + done) % LS_PAGE_SIZE);
            memset((char *)buffer + done, 0, got);
            unreadable += got;
        }
        done += got;
    }
    return unreadable;
}

static gboolean is_chosen(guint64 page, LsPageChoice choice)
{
    if (choice == LS_PAGES_RESIDENT)
        return (page & PAGE_PRESENT) != 0;
    if (!(page & (PAGE_PRESENT | PAGE_SWAPPED)) || page & PAGE_GUARD)
        return FALSE;
    if (choice == LS_PAGES_TOUCHED)
        return TRUE;
    return !(page & PAGE_OF_FILE) && (choice == LS_PAGES_WRITTEN || page & (PAGE_EXCLUSIVE | PAGE_SWAPPED));
}

void ls_process_memory_foreach_pages(const LsProcessMemory *memory, LsRange range, LsPageChoice choice,
                                     LsVisitPages visit, gpointer data)
{
    guint64 pages[2048];
    LsRange run = {0};
    for (guint64 at = range.start; at < range.end;) {
        guint64 first = at / LS_PAGE_SIZE;
        gsize count = MIN(G_N_ELEMENTS(pages), (range.end - 1) / LS_PAGE_SIZE - first + 1);
        gssize got = pread(memory->page_map, pages, count * sizeof *pages, (off_t)(first * sizeof *pages));
        /* The process is gone, or the address is none that it can have. */
        if (got < (gssize)sizeof *pages)
            break;
        for (gsize i = 0; i < got / sizeof *pages; i++) {
            guint64 end = MIN((first + i + 1) * LS_PAGE_SIZE, range.end);
            if (is_chosen(pages[i], choice)) {
                if (run.end != at && run.end)
                    visit(run, data);
                run = (LsRange){run.end == at ? run.start : at, end};
            }
            at = end;
        }
    }
    if (run.end)
        visit(run, data);
}
