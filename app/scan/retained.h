/* Retained sizes: how much would be freed with each root, and with the blocks from each stack below it. */
#pragma once

#include "scan/holders.h"

enum { LS_MAX_RETAINED_NODES = 10000 };
