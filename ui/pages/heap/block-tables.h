/* The kinds of table about a process's blocks: how large they are, and how much they are used. */
#pragma once

#include "widgets/row-listing.h"

/* A histogram. Its data is a reference to an LsAnalysis. */
extern const LsTableKind ls_sizes_table;

/* Its data is an LsSiteList. */
extern const LsTableKind ls_use_table;
