/* What the writers of all formats share. They do not look for the stream's errors: report.c does, at the end.
 */
#pragma once

#include "analysis/diagnosis.h"
#include "analysis/functions.h"

#include <stdio.h>

typedef struct {
    const LsSnapshot *snapshot;
    const LsSymbols *symbols;
    const LsDiagnosis *diagnosis;
    LsFunctions *functions;
    FILE *out;
    GHashTable *sources; /* see sources.h */
} LsReport;

void ls_write_text(const LsReport *report);
void ls_write_json(const LsReport *report);
void ls_write_html(const LsReport *report);
void ls_write_valgrind_xml(const LsReport *report);
void ls_write_sarif(const LsReport *report);
void ls_write_massif(const LsReport *report);
void ls_write_folded(const LsReport *report);

/* The parts of the web page that text lacks: the timeline, the flame graph and the size tree. */
void ls_html_write_figures(const LsReport *report, const LsProcess *process);
