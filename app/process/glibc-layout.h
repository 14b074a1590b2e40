/* Learns from outside what the helper would report of a process: where glibc is, and how it keeps threads. */
#pragma once

#include "process/mapped-modules.h"

/* `modules` are the image's, which need not be stopped. Fills `loader`, `libc`, `allocator`, `stack_end`, and
 * of the threads their sizes and `tid_offset`. Fails unless the process has glibc 2.35 or later as a shared
 * library. */
gboolean ls_glibc_read_layout(const LsImage *image, const GArray *modules, LsLayout *layout, GError **error);

/* Fails with LS_ERROR_PROGRAM_UNSUPPORTED, and names the module, unless malloc is glibc's. */
gboolean ls_glibc_verify_allocator(const GArray *modules, const LsLayout *layout, GError **error);
