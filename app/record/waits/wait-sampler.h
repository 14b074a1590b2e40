/* Adds to a time profile what the helper's CPU timers cannot see: the time that threads spend blocked, or
 * waiting for a processor. It only reads what the kernel shows, so the program's sleeps are never disturbed.
 */
#pragma once

#include "record/run-options.h"
#include "record/stream.h"

typedef struct LsWaitSampler LsWaitSampler;

/* Both must outlive it. */
LsWaitSampler *ls_wait_sampler_new(LsStream *stream, const LsRunOptions *options);
void ls_wait_sampler_free(LsWaitSampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsWaitSampler, ls_wait_sampler_free)

/* Looks at every thread if that is due. Returns the seconds until it is due again. */
double ls_wait_sampler_poll(LsWaitSampler *sampler);

/* Why some waits are missing from the profile, or NULL. */
const char *ls_wait_sampler_get_problem(const LsWaitSampler *sampler);
