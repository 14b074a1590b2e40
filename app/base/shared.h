/* Reference counts for what threads share. Such a value is made with g_atomic_rc_box_new0(). */
#pragma once

#include <glib.h>

/* Defines prefix_ref(), and prefix_unref(), which calls `clear` before the value is freed. */
#define LS_DEFINE_REF_AND_UNREF(Type, prefix, clear)                                                         \
    __typeof__(Type) *prefix##_ref(__typeof__(Type) *value)                                                  \
    {                                                                                                        \
        return g_atomic_rc_box_acquire((gpointer)value);                                                     \
    }                                                                                                        \
    void prefix##_unref(__typeof__(Type) *value)                                                             \
    {                                                                                                        \
        g_atomic_rc_box_release_full((gpointer)value, clear);                                                \
    }
