/* The parts of the web page that text has no counterpart for. */
#pragma once

#include "report/markup.h"
#include "report/writers.h"

/* The timeline, the flame graph and the size tree. */
void ls_html_write_figures(const LsReport *report, const LsProcess *process);
