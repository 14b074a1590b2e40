/* An allocator that is linked into the program; see linked-plan.h. */
#pragma once

#include "hooks/real.h"
#include "linked-plan.h"

extern LsLinkedState ls_linked;

/* Redirects its entries, if there is one, and if that was not tried before. No thread may be in them. */
void ls_linked_redirect(void);

/* Shows the app a change of `ls_linked`. */
void ls_linked_publish(void);

/* The hook for a standard entry of an allocator that does not replace glibc's, or NULL. */
void *ls_linked_hooks_adopt(const LsLinkedPlan *plan, const LsLinkedEntry *entry);

/* Gives those hooks to glibc's allocator instead, once it has been replaced. A plugin that is opened with
 * RTLD_DEEPBIND still finds it. */
void ls_linked_hooks_adopt_glibc(void);
