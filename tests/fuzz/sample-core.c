#include "sample-core.h"

#include "arch/dumped-thread.h"
#include "process/core-image.h"
#include "process/live-image.h"

#include <gio/gio.h>
#include <sys/mman.h>
#include <sys/user.h>
#include <unistd.h>

static void add_note(GByteArray *notes, guint32 type, gconstpointer contents, guint32 size)
{
    g_byte_array_append(notes, (const guint8 *)&(Elf64_Nhdr){sizeof "CORE", size, type}, sizeof(Elf64_Nhdr));
    g_byte_array_append(notes, (const guint8 *)"CORE\0\0\0", 8);
    g_byte_array_append(notes, contents, size);
    g_byte_array_append(notes, (const guint8 *)"\0\0\0", -size % 4);
}

#ifdef __x86_64__
#define STACK_POINTER rsp
#else
#define STACK_POINTER sp
#endif

static GByteArray *make_notes(int pid, const GArray *mappings)
{
    struct elf_prstatus status = {.pr_pid = pid};
    g_autoptr(GByteArray) files = g_byte_array_new(), paths = g_byte_array_new();
    guint64 head[] = {0, 1};
    for (guint i = 0; i < mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(mappings, LsMapping, i);
        if (g_str_equal(mapping->name, "[stack]"))
            status.pr_reg[offsetof(struct user_regs_struct, STACK_POINTER) / 8] =
                mapping->range.end - 4UL * LS_PAGE_SIZE;
        if (!mapping->has_file)
            continue;
        const guint64 entry[] = {mapping->range.start, mapping->range.end, mapping->file_offset};
        g_byte_array_append(files, (const guint8 *)entry, sizeof entry);
        g_byte_array_append(paths, (const guint8 *)mapping->name, strlen(mapping->name) + 1);
        head[0]++;
    }
    g_byte_array_append(g_byte_array_prepend(files, (const guint8 *)head, sizeof head), paths->data,
                        paths->len);
    GByteArray *notes = g_byte_array_new();
    add_note(notes, NT_PRSTATUS, &status, sizeof status);
    add_note(notes, NT_PRPSINFO, &(struct elf_prpsinfo){.pr_pid = pid, .pr_psargs = "a sample"},
             sizeof(struct elf_prpsinfo));
    add_note(notes, NT_AUXV, (guint64[]){AT_ENTRY, g_array_index(mappings, LsRange, 0).start}, 16);
    add_note(notes, NT_PRFPREG, (guint64[8]){0}, 64);
    add_note(notes, NT_FILE, files->data, files->len);
    return notes;
}

static GBytes *dump(const LsImage *image)
{
    g_autoptr(GArray) mappings = ls_image_list_mappings(image);
    g_autoptr(GByteArray) notes = make_notes(image->pid, mappings);
    Elf64_Ehdr header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                         ET_CORE,
                         LS_CORE_MACHINE,
                         EV_CURRENT,
                         .e_phoff = sizeof header,
                         .e_ehsize = sizeof header,
                         .e_phentsize = sizeof(Elf64_Phdr),
                         .e_phnum = 1 + mappings->len};
    g_autofree Elf64_Phdr *segments = g_new0(Elf64_Phdr, header.e_phnum);
    guint head = sizeof header + header.e_phnum * sizeof *segments;
    GByteArray *core =
        g_byte_array_append(g_byte_array_set_size(g_byte_array_new(), head), notes->data, notes->len);
    segments[0] = (Elf64_Phdr){PT_NOTE, .p_offset = head, .p_filesz = notes->len};
    for (guint i = 0; i < mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(mappings, LsMapping, i);
        guint64 span = mapping->range.end - mapping->range.start, at = core->len;
        guint64 size = mapping->written_bytes                       ? span
                       : mapping->has_file && !mapping->file_offset ? LS_PAGE_SIZE
                                                                    : 0;
        segments[i + 1] = (Elf64_Phdr){
            PT_LOAD, mapping->readable * PF_R | mapping->writable * PF_W | mapping->executable * PF_X,
            at,      mapping->range.start,
            0,       size,
            span};
        ls_image_read(image, mapping->range.start, g_byte_array_set_size(core, at + size)->data + at, size);
    }
    memcpy(core->data, &header, sizeof header);
    memcpy(core->data + sizeof header, segments, head - sizeof header);
    return g_byte_array_free_to_bytes(core);
}

/* The program stays beside the fuzzer, since the core refers to it. */
GBytes *sample_core_make(void)
{
    g_autofree char *own = g_file_read_link("/proc/self/exe", NULL),
                    *program = g_strconcat(own, "-sample", NULL);
    g_autoptr(GSubprocess) compiler =
        g_subprocess_new(0, NULL, "cc", "-pthread", "-o", program, SAMPLE_SOURCE, NULL);
    g_assert_true(compiler && g_subprocess_wait_check(compiler, NULL, NULL));
    g_autoptr(GSubprocess) process =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL, program, NULL);
    g_assert_cmpint(g_input_stream_read(g_subprocess_get_stdout_pipe(process), &(char){0}, 1, NULL, NULL), ==,
                    1);
    g_autoptr(LsImage) image =
        ls_live_image_open((int)g_ascii_strtoll(g_subprocess_get_identifier(process), NULL, 10), NULL, NULL);
    GBytes *core = dump(image);
    g_subprocess_force_exit(process);
    g_subprocess_wait(process, NULL, NULL);
    return core;
}

LsImage *sample_core_open(gconstpointer bytes, gsize size)
{
    int file = memfd_create("core", MFD_CLOEXEC);
    g_assert_cmpint(write(file, bytes, size), ==, size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autoptr(GError) error = NULL;
    LsImage *image = ls_core_image_open(path, NULL, &error);
    g_assert_true(!image != !error);
    close(file);
    return image;
}
