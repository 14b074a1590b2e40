/* Reads suppression rules. One file may mix LeakSanitizer's syntax and Valgrind's. */
#pragma once

#include "snapshot/check.h"

enum {
    LS_LARGEST_SUPPRESSION_FILE = 8 << 20, /* bytes */
    LS_LONGEST_SUPPRESSION_LINE = 16384,   /* bytes */
    LS_MOST_SUPPRESSION_STEPS = 1024,
};

typedef enum {
    LS_STEP_FUNCTION,
    LS_STEP_MODULE,
    LS_STEP_SOURCE,
    LS_STEP_ANY_NAME, /* a function, module or source file */
    LS_STEP_GAP,      /* any number of frames */
} LsRuleStepKind;

typedef struct {
    LsRuleStepKind kind;
    guint32 line;  /* of a source step; 0 for any */
    char *pattern; /* for the whole name, with "*" and "?"; NULL in a gap */
} LsRuleStep;

/* Its steps match the innermost frames of a stack, starting with the allocation function. */
typedef struct {
    char *name;
    guint verdicts; /* a bit for each LsVerdict */
    GArray *steps;  /* LsRuleStep */
} LsRule;

GPtrArray *ls_rule_array_new(void);

/* An array of the LsRule that concern leaks. `path` is for messages. */
GPtrArray *ls_rules_read(const char *path, const char *text, gsize length, GError **error);
