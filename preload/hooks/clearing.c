#include "hooks/clearing.h"

#include <stdlib.h>

int ls_perturb_byte;

void ls_clearing_prepare(void)
{
    const char *perturb = secure_getenv("MALLOC_PERTURB_");
    ls_perturb_byte = perturb && ls_real.is_glibc ? (int)strtol(perturb, NULL, 0) & 0xff : 0;
}

bool ls_search_resident_pages(char *start, size_t size, bool (*visit)(char *part, size_t size, void *data),
                              void *data)
{
    unsigned char resident[256] = {0};
    uintptr_t at = (uintptr_t)start, end = at + size;
    while (at < end) {
        uintptr_t first_page = ls_page_down(at);
        size_t span = end - first_page < sizeof resident * LS_PAGE_SIZE ? end - first_page
                                                                        : sizeof resident * LS_PAGE_SIZE;
        if (ls_syscall(SYS_mincore, first_page, span, resident) != 0)
            return false;
        for (size_t page = 0; at < first_page + span; page++) {
            uintptr_t stop = ls_page_down(at) + LS_PAGE_SIZE < end ? ls_page_down(at) + LS_PAGE_SIZE : end;
            if (resident[page] & 1 && visit((char *)at, stop - at, data))
                return true;
            at = stop;
        }
    }
    return false;
}

static bool clear_part(char *part, size_t size, void *unused)
{
    memset(part, 0, size);
    return false;
}

void ls_clear_large(char *block, size_t from, size_t to)
{
    if (!ls_real_seems_mapped(block))
        ls_search_resident_pages(block + from, to - from, clear_part, NULL);
}
