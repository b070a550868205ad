/* The tables of `compare` and `history`: a verdict on each benchmark, with its reasons below. */
#pragma once

#include "harness/history/history.h"
#include "harness/report/comparison.h"

void print_comparison(const Comparison *comparison);
void print_history(const History *history, const Texts *left_out);
