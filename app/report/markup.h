/* Text in HTML and XML. */
#pragma once

#include "symbols/symbols.h"

#include <stdio.h>

/* Writes raw bytes as text that is safe between tags, and in a quoted attribute. */
void ls_write_markup(FILE *out, const char *raw);

/* Writes <tag>text</tag>. `attributes` is markup, and may be empty. */
void ls_html_element(FILE *out, const char *tag, const char *attributes, const char *raw);

/* An element with the short name, and the whole one as its tooltip. `remark` may be NULL. */
void ls_html_write_function(FILE *out, const LsSymbols *symbols, const char *tag, const LsFrame *frame,
                            const char *remark);
