/* Judges whether a process that stands still can be given the helper now, and on which thread.
 *
 * That thread calls dlopen and malloc, so it must not be in the middle of either, or of anything else in libc
 * but a plain wait. The other threads must be outside the loader, fork, and signal handlers that have
 * interrupted libc: they could keep a lock until the borrowed thread goes on, and a child would inherit a
 * library that is half loaded. */
#pragma once

#include "record/attach/survey.h"

typedef struct {
    const LsStoppedThread *thread; /* or NULL, if the moment is a bad one */
    GArray *places;                /* guint64: where each frame of each thread is */
    const char *obstacle;          /* of a bad moment: a sentence */
} LsMoment;

/* A loan takes some 300 bytes below the red zone. A thread's own stack has them, and so has one on which libc
 * is called, but a goroutine's may end there. */
gboolean ls_thread_has_room(const LsStoppedThread *thread, const LsImage *image, const LsLayout *layout);

/* For a stop that wakes all threads of a process without the helper: a sentence against it, or NULL. */
const char *ls_moment_judge_waking(int pid);

/* If it `is_choosy`, no thread may be at work in libc or the allocator, and so hold a lock. */
void ls_moment_judge(LsMoment *moment, const LsSurvey *survey, const GArray *threads, gboolean is_choosy);
void ls_moment_clear(LsMoment *moment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LsMoment, ls_moment_clear)
