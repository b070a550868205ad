/* AnalyticDB does not publish its hash, so ours stands in. */
#include "datasets/databases/database.h"

const Database database_analyticdb = {"AnalyticDB", .node_word = "node"};
