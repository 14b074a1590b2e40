/* The helper is built three times from the same sources, so that the memory profile pays nothing for the
 * others. Code tests these with a plain `if`, and the compiler drops what its build lacks. */
#pragma once

/* The build for the time and cycles profiles, which records no blocks. */
#ifndef LS_SAMPLES
#define LS_SAMPLES 0
#endif

/* The build for the access profile. */
#ifndef LS_COUNTS
#define LS_COUNTS 0
#endif
