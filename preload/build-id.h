/* Finds a module's build id among its notes, in the helper and in the app alike. */
#pragma once

#include <elf.h>
#include <stddef.h>
#include <string.h>

/* `notes` is a PT_NOTE segment with that alignment. Returns NULL if it has no build id. */
static inline const uint8_t *ls_find_build_id(const uint8_t *notes, size_t size, size_t alignment,
                                              size_t *length)
{
    size_t padding = alignment == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        size_t contents = (at + sizeof *note + note->n_namesz + padding) & ~padding;
        if (contents + note->n_descsz > size)
            break;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && memcmp(note + 1, "GNU", 4) == 0) {
            *length = note->n_descsz;
            return notes + contents;
        }
        at = (contents + note->n_descsz + padding) & ~padding;
    }
    return NULL;
}
