#!/usr/bin/env bash
# Fails if a module includes one that stands before it in this list, or is missing from the list.
set -euo pipefail

cd "$(dirname "$0")/.."
modules=(
    harness/{cli,suite,report,advise,regress,run,options,calibrate,results,host}
    datasets/{sql,statistics,queries,profile,load,generate,databases,keys,read,duckdb,values}
    library
    mpi/{verify,query,predict,exec,plan,relation,comm}
    kernels/{aggregate,join,simd,rows,base}
    include/skewbench.h
)

grep -rE '^#include "[a-z]+/' harness datasets library mpi kernels | awk -F '[/"]' -v list="${modules[*]}" '
    BEGIN { for (i = split(list, names, " "); i > 0; i--) place[names[i]] = i }
    {
        split($0, quoted, "\"")
        split(quoted[2], header, "/")
        from = $1 == "library" ? $1 : $1 "/" $2
        to = header[1] == "library" ? header[1] : header[1] "/" header[2]
        if (!(from in place) || !(to in place) || place[to] < place[from]) {
            print $0 ": " from " may not include " to
            failed = 1
        }
    }
    END { exit failed }'
