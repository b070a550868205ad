/* UUIDs as keys: in either case, with or without dashes and braces. */
#pragma once

#include "kernels/base/text.h"

/* Zero if the text is no UUID. UUIDs of one style are equal only if their texts are. */
uint32_t uuid_style(Span text);

/* Adds a UUID in lower case, with dashes. */
void uuid_spell(Span uuid, Text *text);
