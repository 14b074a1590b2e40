/* Recognises the functions that only pass an allocation on: the well-known ones, and a project's own. */
#pragma once

#include "symbols/symbols.h"

gboolean ls_frame_is_known_wrapper(const LsFrame *frame);

/* A guess, which serves only to choose a site. */
gboolean ls_frame_is_own_wrapper(const LsFrame *frame);

/* For names without scopes, such as "jv_mem_alloc" and "cJSON_strdup". A name alone proves nothing. */
gboolean ls_name_suggests_allocating(const char *name);
gboolean ls_name_suggests_copying(const char *name);
