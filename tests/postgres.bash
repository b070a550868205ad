# shellcheck shell=bash
# A PostgreSQL server of a test file's own. It has no port, only a socket in a temporary folder.
#
#     load ../postgres
#     setup_file() { postgres_start; }
#     teardown_file() { postgres_stop; }
#     @test "..." { needs_postgres; sql -c 'SELECT 1'; }

# The server refuses to run as root.
as_postgres_owner() {
    if [[ $EUID -eq 0 ]]; then
        (cd / && setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@")
    else
        "$@"
    fi
}

# Does nothing where PostgreSQL is not installed.
postgres_start() {
    local initdb
    initdb=$(compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -n 1)
    [[ -n $initdb ]] || return 0
    # Not under bats's folder, which only its owner may enter, and whose path is long for a socket.
    POSTGRES_FOLDER=$(mktemp -d /tmp/skewbench-postgres.XXXXXX)
    export POSTGRES_FOLDER POSTGRES_BIN=${initdb%/*}
    [[ $EUID -ne 0 ]] || chown nobody "$POSTGRES_FOLDER"
    as_postgres_owner "$initdb" --no-sync --auth=trust --username=skewbench --encoding=UTF8 --locale=C \
        "$POSTGRES_FOLDER/data" >/dev/null
    as_postgres_owner "$POSTGRES_BIN/pg_ctl" start --silent --wait --timeout=120 -D "$POSTGRES_FOLDER/data" \
        --log="$POSTGRES_FOLDER/log" \
        -o "-c listen_addresses= -p 5432 -k $POSTGRES_FOLDER -c fsync=off -c autovacuum=off -c jit=off" 3>&-
}

postgres_stop() {
    [[ -n ${POSTGRES_FOLDER:-} ]] || return 0
    as_postgres_owner "$POSTGRES_BIN/pg_ctl" stop --silent --mode=immediate -D "$POSTGRES_FOLDER/data" || true
    rm -rf "$POSTGRES_FOLDER"
}

needs_postgres() {
    [[ -n ${POSTGRES_FOLDER:-} || -n ${EXPECT_POSTGRES:-} ]] || skip "PostgreSQL is missing"
}

# sql PSQL_ARGUMENTS...: prints bare rows, and fails at the first error. Files go through \copy, since
# the server cannot see the test's folder. No PG variable of the user's can lead to another server.
sql() {
    env -i "${POSTGRES_BIN:?}/psql" --no-psqlrc --quiet --tuples-only --no-align --set=ON_ERROR_STOP=1 \
        --dbname="host=${POSTGRES_FOLDER:?} port=5432 user=skewbench dbname=postgres client_encoding=UTF8" "$@"
}
