/* Turns a history into the record that is stored. */
#pragma once

#include "harness/regress/history/history.h"
#include "harness/results/history_record.h"

HistoryRecord history_record_of(const History *history, const Strings *left_out);
