#include "record/unrecorded.h"

#include "base/error.h"
#include "process/core-image.h"
#include "record/linked/linked-allocator.h"
#include "record/walked-check.h"

#include <glib/gi18n.h>

static LsSnapshot *check_core(const char *path, const char *executable, GError **error)
{
    g_auto(LsWalkedCheck) job = ls_walked_check_begin(LS_TRIGGER_CORE);
    if (!(job.image = ls_core_image_open(path, executable, error)))
        return NULL;
    const LsCoreFacts *facts = ls_core_image_get_facts(job.image);
    g_autoptr(GError) cause = NULL;
    if (!ls_walked_check_read(&job, &cause)) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_INVALID_INPUT, facts->module_problem ?: cause->message);
        return NULL;
    }
    const char *allocator = ls_find_unrecorded_allocator(facts->executable, executable);
    if (allocator)
        g_ptr_array_add(job.check->blind_spots, g_strdup(allocator));
    if (facts->module_problem)
        g_ptr_array_add(job.check->blind_spots, g_strdup(facts->module_problem));
    if (facts->lacks_kernel_pointers) {
        job.scan->graph->n_unseen_requests = G_MAXUINT;
        job.scan->graph->unseen_sentence = _(
            "The program may use epoll, io_uring or timers, and a core file lacks the pointers that the "
            "kernel "
            "holds for those. Some possibly lost blocks are lost unless the kernel held them. A check of the "
            "running process can tell.");
    } else if (facts->may_lack_memory) {
        job.scan->graph->n_unseen_requests = G_MAXUINT;
        job.scan->graph->unseen_sentence = _(
            "A core file lacks shared mappings of files, and memory that is marked not to be dumped. Some "
            "possibly lost blocks are lost unless those held them. A check of the running process can tell.");
    }
    GArray *modules = job.scan->areas->modules;
    for (guint i = 0; i < modules->len; i++) {
        LsMappedModule *module = &g_array_index(modules, LsMappedModule, i);
        ls_mapped_module_set_file(module,
                                  ls_range_contains(module->range, facts->entry_point) ? executable : NULL);
    }
    job.process->status.state = LS_PROCESS_DUMPED;
    job.process->status.parent_pid = facts->parent_pid;
    job.process->command = g_strdupv(facts->command);
    job.process->executable = g_strdup(facts->executable);
    LsSnapshot *snapshot = ls_walked_check_finish(&job);
    snapshot->started = facts->dumped;
    return snapshot;
}

LsSnapshot *ls_check_core(const char *path, const char *executable, GError **error)
{
    LsSnapshot *snapshot = check_core(path, executable, error);
    if (!snapshot)
        g_prefix_error(error, _("Cannot check “%s”: "), path);
    return snapshot;
}
