/* Tells, from the instructions that a frame ran last, by which statement it left a variable's scope. */
#pragma once

#include "explain/probe.h"
#include "snapshot/explanation.h"

typedef struct {
    guint64 pc; /* 0 stands for instructions that ran unseen */
    LsFlow flow;
    LsRegisterSet written;
} LsTrailPoint;

typedef struct {
    const LsTrailPoint *points;
    guint count;
    const LsLocal *variable;
    gboolean ends_function; /* the variable's */
    gboolean is_optimised;
} LsTrail;

typedef struct {
    guint64 pc; /* 0 if the trail has none in the variable's function */
    LsPrecision precision;
    LsLeaving leaving;
    gboolean is_statement;     /* a return, break, continue or goto */
    gboolean returns_variable; /* a return that mentions it */
} LsExit;

LsExit ls_find_exit(LsProbe *probe, const LsTrail *trail);

/* Whether the source line of a call, in the function that is inlined that deep, has an assignment. */
gboolean ls_line_assigns(LsProbe *probe, guint64 pc, guint inline_depth);

gboolean ls_line_returns(const LsFrame *frame);
