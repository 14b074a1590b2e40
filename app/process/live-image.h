/* The image of a live process, by way of /proc. */
#pragma once

#include "process/image.h"

/* `threads` is an array of LsStoppedThread, which is not empty; or NULL if the process is running. */
LsImage *ls_live_image_open(int pid, GArray *threads, GError **error);

/* Like ls_image_list_mappings(), and far quicker, but with no sizes and only the kernel's own devices. */
GArray *ls_live_image_outline_mappings(const LsImage *image);

/* Returns how many bytes it has read from `address` on, or 0. Several threads may call it at once. */
typedef gsize (*LsReadFunc)(guint64 address, gpointer buffer, gsize size, gpointer data);

/* Sets a last resort for memory that the kernel will not let this process read. */
void ls_live_image_set_fallback(LsImage *image, LsReadFunc read, gpointer data);
