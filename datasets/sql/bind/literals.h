/* The syntax tree's constants and types, as SQL again. */
#pragma once

#include "datasets/sql/syntax.h"
#include "datasets/sql/tree/expression.h"

/* The `value` of a constant, written so that it keeps its type. */
const Expr *literal_bind(Session *session, const json_t *value);

const char *literal_type(Session *session, const json_t *type);

/* number / 10^scale, with `scale` digits after the point and at least `digits` in all. */
const char *literal_decimal(Region *region, Wide number, int scale, int digits);
