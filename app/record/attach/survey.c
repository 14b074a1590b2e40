#include "record/attach/survey.h"

#include "arch/loan.h"
#include "base/error.h"
#include "base/text-safe.h"
#include "preload/attach/interface.h"
#include "process/glibc-layout.h"
#include "process/live-image.h"
#include "process/module-files.h"
#include "process/proc-files.h"
#include "record/linked/linked-allocator.h"

#include <glib/gi18n.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 32, LARGEST_COPY = 256 << 20, CODE_ALIGNMENT = 16 };

typedef struct {
    Elf64_Ehdr file;
    Elf64_Phdr segments[MOST_SEGMENTS];
    gsize n_segments;
} Headers;

static void read_headers(const LsImage *image, const LsMappedModule *module, Headers *headers)
{
    ls_image_read(image, module->range.start, &headers->file, sizeof headers->file);
    headers->n_segments = MIN(headers->file.e_phnum, MOST_SEGMENTS);
    ls_image_read(image, module->range.start + headers->file.e_phoff, headers->segments,
                  headers->n_segments * sizeof *headers->segments);
}

/* Code is mapped in whole pages, and nothing runs or reads the rest of the last one. */
static guint64 find_spare_code(const LsImage *image, const LsMappedModule *module)
{
    Headers headers;
    read_headers(image, module, &headers);
    for (const Elf64_Phdr *segment = headers.segments; segment < headers.segments + headers.n_segments;
         segment++) {
        guint64 start = (module->bias + segment->p_vaddr + segment->p_memsz + CODE_ALIGNMENT - 1) &
                        -(guint64)CODE_ALIGNMENT;
        if (segment->p_type == PT_LOAD && segment->p_flags == (PF_R | PF_X) &&
            -start % LS_PAGE_SIZE >= LS_LOAN_CODE_SIZE)
            return start;
    }
    return 0;
}

/* Makes a file of the module's headers, notes and unwind tables. */
static LsElfFile *copy_module(const LsImage *image, const LsMappedModule *module)
{
    Headers headers;
    read_headers(image, module, &headers);
    guint64 tables = 0;
    for (gsize i = 0; i < headers.n_segments; i++)
        tables = headers.segments[i].p_type == PT_GNU_EH_FRAME ? headers.segments[i].p_vaddr : tables;
    int file = memfd_create("module", MFD_CLOEXEC);
    gboolean is_written = TRUE;
    for (const Elf64_Phdr *segment = headers.segments; segment < headers.segments + headers.n_segments;
         segment++) {
        gboolean has_tables = segment->p_type == PT_LOAD && tables - segment->p_vaddr < segment->p_filesz;
        if (!(has_tables || segment->p_type == PT_NOTE ||
              (segment->p_type == PT_LOAD && !segment->p_offset)) ||
            segment->p_filesz > LARGEST_COPY)
            continue;
        g_autofree char *bytes = g_malloc(segment->p_filesz);
        ls_image_read(image, module->bias + segment->p_vaddr, bytes, segment->p_filesz);
        is_written &=
            pwrite(file, bytes, segment->p_filesz, (off_t)segment->p_offset) == (gssize)segment->p_filesz;
    }
    headers.file.e_shoff = headers.file.e_shnum = headers.file.e_shstrndx = 0;
    is_written &= pwrite(file, &headers.file, sizeof headers.file, 0) == sizeof headers.file;
    g_autofree char *path = g_strdup_printf(LS_DESCRIPTOR_FOLDER "%d", file);
    LsElfFile *copy = is_written ? ls_elf_file_open(path) : NULL;
    close(file);
    return copy;
}

/* Which thread may be borrowed shows only in whole stacks, also after an upgrade has removed the files. */
static void find_files(LsSurvey *survey, const GArray *mappings)
{
    ls_modules_find_files(survey->modules, mappings, survey->pid);
    for (guint i = 0; i < survey->modules->len; i++) {
        LsMappedModule *module = &g_array_index(survey->modules, LsMappedModule, i);
        g_autoptr(LsElfFile) file = ls_elf_file_open_build(module->open_as ?: module->path, module->build_id);
        LsElfFile *copy = file ? NULL : copy_module(survey->image, module);
        if (!copy)
            continue;
        g_ptr_array_add(survey->copies, copy);
        g_free(module->open_as);
        module->open_as = g_strdup_printf(LS_DESCRIPTOR_FOLDER "%d", copy->fd);
    }
}

static gboolean refuse(GError **error, const char *sentence)
{
    g_set_error_literal(error, LS_ERROR, LS_ERROR_PROGRAM_UNSUPPORTED, sentence);
    return FALSE;
}

/* A detour must be given to each way in which a block can be freed. And an allocator that calls its own
 * functions directly may count on the registers that those leave alone. */
static gboolean verify_allocator(const LsSurvey *survey, GError **error)
{
    const LsMappedModule *module = ls_ranges_find(survey->modules, survey->layout.allocator.start);
    const char *name = basename(module->path);
    if (module->range.start == survey->layout.libc.start || g_str_has_prefix(name, "libjemalloc") ||
        g_str_has_prefix(name, "libtcmalloc"))
        return TRUE;
    if (g_str_has_prefix(name, "libleakscope-preload"))
        return refuse(error, _("Leakscope started it. Check it with “leakscope-cli check”."));
    g_autofree char *path = ls_text_safe(module->path);
    g_set_error(
        error, LS_ERROR, LS_ERROR_PROGRAM_UNSUPPORTED,
        _("It takes its malloc from %s. Attaching works with glibc’s, and with jemalloc or tcmalloc as a "
          "shared library. Start it with “leakscope-cli run”."),
        path);
    return FALSE;
}

static gboolean verify_program(int pid, GError **error)
{
    g_autofree char *executable = ls_read_executable(pid), *link = g_strdup_printf("/proc/%d/exe", pid);
    const char *allocator = ls_find_unrecorded_allocator(executable, link);
    return !allocator || refuse(error, allocator);
}

static void note_helper(LsSurvey *survey, const LsMappedModule *module)
{
    LsExports exports;
    ls_exports_open(&exports, survey->image, module);
    survey->layout.helper = module->range;
    ls_image_read(survey->image,
                  ls_exports_find(&exports, LS_ATTACH_TABLE) + offsetof(LsDetourTable, transfer_finisher),
                  &survey->layout.transfer_finisher, sizeof survey->layout.transfer_finisher);
}

static gboolean inspect_modules(LsSurvey *survey, const LsElfFile *helper, GError **error)
{
    const LsMappedModule *libc = ls_ranges_find(survey->modules, survey->layout.libc.start);
    const LsMappedModule *loader = ls_ranges_find(survey->modules, survey->layout.loader.start);
    ls_exports_open(&survey->libc, survey->image, libc);
    ls_exports_open(&survey->loader, survey->image, loader);

    survey->spare_code = find_spare_code(survey->image, libc) ?: find_spare_code(survey->image, loader);
    for (guint i = 0; i < survey->modules->len; i++) {
        const LsMappedModule *module = &g_array_index(survey->modules, LsMappedModule, i);
        survey->spare_code = survey->spare_code ?: find_spare_code(survey->image, module);
        if (g_strcmp0(module->build_id, helper->build_id) == 0)
            note_helper(survey, module);
    }
    return survey->spare_code ||
           refuse(error, _("Its modules have no room for the code that loads Leakscope’s helper."));
}

LsSurvey *ls_survey_new(int pid, const LsElfFile *helper, GError **error)
{
    g_autoptr(LsSurvey) survey = g_new0(LsSurvey, 1);
    survey->pid = pid;
    survey->copies = g_ptr_array_new_with_free_func((GDestroyNotify)ls_elf_file_free);
    if (!(survey->image = ls_live_image_open(pid, NULL, error)))
        return NULL;
    g_autoptr(GArray) mappings = ls_image_list_mappings(survey->image) ?: ls_mapping_array_new();
    survey->modules = ls_mappings_find_modules(mappings, survey->image);
    if (!ls_glibc_read_layout(survey->image, survey->modules, &survey->layout, error) ||
        !verify_allocator(survey, error) || !verify_program(pid, error) ||
        !inspect_modules(survey, helper, error))
        return NULL;
    find_files(survey, mappings);
    survey->tables = ls_unwind_tables_new(survey->modules);
    return g_steal_pointer(&survey);
}

gboolean ls_survey_is_current(const LsSurvey *survey)
{
    const guint64 used[] = {survey->layout.libc.start, survey->layout.helper.start, survey->spare_code};
    for (gsize i = 0; i < G_N_ELEMENTS(used); i++) {
        if (used[i] && !ls_mapped_module_is_loaded(ls_ranges_find(survey->modules, used[i]), survey->image))
            return FALSE;
    }
    return TRUE;
}

void ls_survey_free(LsSurvey *survey)
{
    g_clear_pointer(&survey->tables, ls_unwind_tables_free);
    g_clear_pointer(&survey->modules, g_array_unref);
    g_clear_pointer(&survey->image, ls_image_free);
    g_ptr_array_unref(survey->copies);
    g_free(survey);
}
