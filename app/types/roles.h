/* Puts GLib's and GTK's well-known holders into words, which needs no debug information. */
#pragma once

#include "scan/root-names.h"
#include "types/glib-objects.h"

/* Fills the `roles` of the graph's types. */
void ls_find_roles(const LsScan *scan, const LsGlibObjects *objects, LsRootNamer *namer);
