/* The parts of the web page that text has no counterpart for. */
#pragma once

#include "analysis/measure.h"
#include "report/writers.h"

/* Writes <tag>text</tag>. `attributes` is markup, and may be empty. */
void ls_html_element(FILE *out, const char *tag, const char *attributes, const char *raw);

/* The timeline, the flame graph and the size tree. */
void ls_html_write_figures(const LsReport *report, const LsProcess *process);
