/* Cuts SQL into tokens by PostgreSQL's rules, for text that no parser has to accept. */
#pragma once

#include "kernels/base/text.h"

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_QUOTED, TOKEN_LITERAL, TOKEN_SYMBOL } TokenKind;

/* Returns the first token at or after `text`, past blanks and comments. Unless `name` is NULL, a
 * word or a quoted name is added to it, without its quotes. */
Span lexer_next(const char *text, TokenKind *kind, Text *name);
