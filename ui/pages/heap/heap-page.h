/* Where memory, or in a time profile the time, goes: by function, as trees and as a flame graph. */
#pragma once

#include "state.h"

#define LS_TYPE_HEAP_PAGE (ls_heap_page_get_type())
G_DECLARE_FINAL_TYPE(LsHeapPage, ls_heap_page, LS, HEAP_PAGE, GtkBox)

GtkWidget *ls_heap_page_new(LsState *state);
