/* A program that waits for input lies in frames of libc that were laid over its own dead ones. What libc left
 * unwritten there may be the last trace of a block that has just been lost. */
#pragma once

#include "scan/scan.h"

/* Drops the root edges that come from such frames, apart from the registers that they saved. The process need
 * not be stopped. */
void ls_idle_frames_drop_edges(LsScan *scan, LsRange libc);
