/* Gives a block the type that the variable or member which points to it has in DWARF. */
#pragma once

#include "scan/root-names.h"
#include "types/type-table.h"

/* Goes on from the blocks that have a type, to those whose own evidence is weaker. */
void ls_type_pointees(LsGraph *graph, LsTypeTable *table, LsRootNamer *namer);
