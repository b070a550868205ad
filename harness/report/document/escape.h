/* Writes HTML and SVG in which a user's text stays text. */
#pragma once

#include "kernels/base/text.h"

/* Like text_printf, where every %s is escaped. It also takes %d, %g, %.Nf and %+.Nf. */
void html_add(Text *html, const char *format, ...) __attribute__((format(printf, 2, 3)));
