#pragma once

#include "report/json-stream.h"
#include "report/writers.h"
#include "snapshot/explained.h"

/* Adds "lost_at", "references" and "explanation" to the open object; all null if `explanation` is NULL. */
void ls_json_write_explanation(LsJson *json, const LsReport *report, const LsExplanation *explanation);
