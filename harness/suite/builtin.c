/* The named suites. */
#include "harness/suite/entry.h"

#define QUICK_SIZE " --left-rows 4Mi --right-rows 1Mi"
/* With a small side, broadcasting it would win every sweep. */
#define PAPER_SIZE " --left-rows 8Mi --right-rows 8Mi"
/* A filter is made of the smaller side's keys, and it is left rows that lack a partner. */
#define FILTER_SIZE " --left-rows 8Mi --right-rows 4Mi"

const BuiltinSuite builtin_suites[] = {
    {"quick", "a regression check in under a minute", 15, 3,
     "join uniform" QUICK_SIZE " --strategy redistribute,broadcast,filter\n"
     "join zipf" QUICK_SIZE " --strategy redistribute,partial,flow,balanced,auto\n"
     "join clustered" QUICK_SIZE " --strategy prpd,balanced\n"
     "join nulls" QUICK_SIZE " --strategy redistribute,balanced\n"
     "join both-hot --left-rows 128Ki --right-rows 128Ki --strategy balanced\n"},
    {"cases", "the four field cases at full size, beside the reported figures", 1, 5,
     "join gaussdb --strategy redistribute --reported 'all of t2 on one of 4 nodes'\n"
     "join gaussdb --strategy broadcast --reported '373 ms; 512,000 and 128,000 rows on 4 nodes'\n"
     "join gaussdb --strategy partial --reported '185 ms; 128,000 and 128,003 rows on 4 nodes'\n"
     "storage greenplum\n"
     "storage analyticdb\n"
     "join clickhouse --strategy broadcast --broadcast-side right --reported '10 GB to broadcast "
     "the big table'\n"
     "join clickhouse --strategy broadcast --reported '0.031 GB to broadcast the small one, but "
     "wrong rows'\n"
     "join clickhouse --strategy filter --reported '0.477 GB for the rewrite with a key filter'\n"
     "query gaussdb-count --strategy broadcast --reported '373 ms on 4 nodes'\n"
     "query gaussdb-count --strategy partial --reported '185 ms on 4 nodes'\n"
     "query clickhouse-cube --strategy broadcast --broadcast-side right --reported '10 GB to "
     "broadcast the big tables'\n"
     "query clickhouse-cube --strategy naive-broadcast --control --reported '0.031 GB with the "
     "joins swapped, but wrong rows'\n"
     "query clickhouse-cube --strategy filter,auto --reported '0.477 GB for the right rows, by a "
     "key filter'\n"},
    {"queries", "the built-in queries, hashed and balanced", 3, 3,
     "query {star,chain,groups} --scale 0.25 --strategy redistribute,balanced,auto\n"
     "query {star,chain,groups} --scale 0.25 --keys sparse --strategy "
     "redistribute,balanced,auto\n"},
    {"skew", "Zipf exponents from 0 to 2 under every strategy", 1, 5,
     "join zipf --zipf {0,0.25,0.5,0.75,1,1.25,1.5,1.75,2}\n"},
    {"papers", "the papers' sweeps: one key's share, Zipf, row width and match rate", 1, 5,
     "join warm-keys --hot-count 1 --hot-share {0,0.05,0.1,0.2,0.3,0.4,0.6,0.8}" PAPER_SIZE
     " --strategy redistribute,broadcast,prpd,balanced,auto\n"
     "join zipf --zipf {0,0.5,0.75,1,1.25,1.5,2}" PAPER_SIZE
     " --strategy redistribute,broadcast,flow,balanced,auto\n"
     "join uniform --width {16,32,64,128,256,512} --left-rows 1Mi --right-rows 1Mi"
     " --strategy redistribute,broadcast,balanced,auto\n"
     "join uniform --match-rate {0.01,0.1,0.25,0.5,0.75,1}" FILTER_SIZE
     " --strategy redistribute,broadcast,filter,auto\n"},
    {"kernels", "each kernel and the exchange alone", 5, 3,
     "kernel "
     "{hash,scatter,build,probe,build-repeats,probe-repeats,checksum,"
     "bloom-add,bloom-test,sketch,route-hot,exchange}\n"},
    {"scaling", "strong and weak scaling over the launch's ranks and threads", 3, 3, NULL},
    {0},
};
