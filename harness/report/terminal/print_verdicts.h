/* The tables of `compare` and `history`: a verdict on each benchmark, with its reasons below. */
#pragma once

#include "harness/regress/comparison.h"
#include "harness/regress/history/history.h"

void print_comparison(const Comparison *comparison);
void print_history(const History *history, const Strings *left_out);
