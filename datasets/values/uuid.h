/* UUIDs and hexadecimal digests as keys: in either case, and with or without dashes, braces or a
 * prefix. An MD5 looks just like a UUID without its dashes. */
#pragma once

#include "kernels/base/text.h"

/* Zero if the text is neither. Those of one style are equal only if their texts are. */
uint32_t uuid_style(Span text);

/* Adds it in lower case, and with dashes if it has a UUID's length. */
void uuid_spell(Span uuid, Text *text);
