/* The reader of core files, and the walk and the check of what it accepts.
 *
 * The input is patches to the headers and notes of a real core: two bytes of offset, a length and that many
 * bytes. Two bytes that are left over cut the file. */
#include "record/walked-check.h"
#include "sample-core.h"

#include <elf.h>

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

enum { PATCH_HEAD = 3, LONGEST_PATCH = 8 };

/* The kernel puts the notes first, and the memory after them. */
static gsize measure_head(const guint8 *core)
{
    const Elf64_Phdr *notes = (const Elf64_Phdr *)(core + ((const Elf64_Ehdr *)core)->e_phoff);
    return notes->p_offset + notes->p_filesz;
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    static GBytes *sample;
    sample = sample ?: sample_core_make();
    gsize length = g_bytes_get_size(sample), at = 0;
    g_autofree guint8 *core = g_memdup2(g_bytes_get_data(sample, NULL), length);
    gsize head = measure_head(core);
    while (at + PATCH_HEAD < size) {
        gsize offset = (data[at] | data[at + 1] << 8) % head;
        gsize count = MIN(1U + data[at + 2] % LONGEST_PATCH, size - at - PATCH_HEAD);
        memcpy(core + offset, data + at + PATCH_HEAD, count);
        at += PATCH_HEAD + count;
    }
    if (size - at == 2)
        length = MIN(length, (gsize)data[at] << data[at + 1] % 16);

    g_auto(LsWalkedCheck) job = ls_walked_check_begin(LS_TRIGGER_CORE);
    job.image = sample_core_open(core, length);
    if (job.image && ls_walked_check_read(&job, NULL) && size % 8 == 0)
        ls_snapshot_unref(ls_walked_check_finish(&job));
    return 0;
}
