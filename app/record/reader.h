/* The thread that reads one process's events. It alone touches the recording. Other threads pass it short
 * functions to run between two batches of events, and work on what those copy out. */
#pragma once

#include "record/run.h"
#include "record/stream.h"

/* All that the events have built. */
typedef struct {
    LsRun *run;
    LsStream *stream;
    LsStreamFacts *facts;
    LsHeap *heap;
    LsTimeline *timeline;
    LsResident resident;
    guint32 threads_live;
    double next_point, next_measurement; /* when they are due */
    GArray *exit_accesses;               /* LsAccess, as they were at the exit request; or NULL */
} LsRecording;

/* Measures the resident memory, and counts the threads. */
void ls_recording_measure(LsRecording *recording);
void ls_recording_list_threads(LsRecording *recording, guint n_live); /* a part of that */

void ls_recording_add_point(LsRecording *recording);

/* Fills in the status's counters. */
void ls_recording_count(const LsRecording *recording, LsProcessStatus *status);

/* Why the events have broken off, with the remedy; or NULL. */
const char *ls_recording_find_problem(const LsRecording *recording);

typedef struct LsReader LsReader;
typedef void (*LsReaderFunc)(LsRecording *recording, gpointer data);

/* Blocks. Returns the fork that made the process, or NULL if there is none or it is not worth having. */
typedef LsFork *(*LsClaimFork)(gpointer data, const LsStreamPreview *preview, gboolean has_ended);

/* Takes the stream. With `claim`, it reads no event until it knows whether the process needs its
 * inheritance. */
LsReader *ls_reader_new(LsRun *run, LsStream *stream, LsClaimFork claim, gpointer data);
void ls_reader_free(LsReader *reader);

/* Reads the events so far, and runs the calls that wait. The thread that calls this owns the recording. */
LsRecording *ls_reader_read(LsReader *reader);

/* For the owner. Returns early if events or calls have come since it last read. */
void ls_reader_sleep(LsReader *reader, double seconds);

/* Blocks until the owner has read the events so far and has run `func`. The owner itself runs it at once. */
void ls_reader_call(LsReader *reader, LsReaderFunc func, gpointer data);

/* For any thread: the counters as of the last read, and the stream, for its thread-safe functions. */
void ls_reader_count(LsReader *reader, LsProcessStatus *status);
LsStream *ls_reader_get_stream(const LsReader *reader);
