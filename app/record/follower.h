/* Serves an inquiry in one process: takes the blocks that its helper offers, and has them pursued. Any thread
 * may call any function. */
#pragma once

#include "explain/inquiry.h"
#include "record/reader.h"
#include "snapshot/heap-export.h"

typedef struct LsFollower LsFollower;

/* The reader must outlive it. */
LsFollower *ls_follower_new(LsRun *run, LsReader *reader, int pid);

/* Once no other call is under way. `check` is the process's last, or NULL; `lost` is by that check. */
void ls_follower_finish(LsFollower *follower, const LsCheck *check, const GArray *lost);

/* Tells the helper of the run's present inquiry, or that there is none; and has a pursuit look up. */
void ls_follower_update(LsFollower *follower);

/* The recording is over, though the process may go on: has every call return soon. */
void ls_follower_close(LsFollower *follower);

/* For an offer or a tripwire. An offer may keep the caller until the inquiry or the process is over. */
void ls_follower_take_request(LsFollower *follower, const LsRequest *request);

gboolean ls_follower_is_tracing(LsFollower *follower);
