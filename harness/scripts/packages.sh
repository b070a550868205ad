# shellcheck shell=bash
# Finds what is missing by trying it, since a cluster's modules are no packages, and installs it
# where that is possible.

missing=() wanted=()

# need PACKAGE PROBE...: the package is missing if the probe fails. `want` is for optional ones.
need() {
    "${@:2}" >/dev/null 2>&1 || missing+=("$1")
}

want() {
    "${@:2}" >/dev/null 2>&1 || wanted+=("$1")
}

has_command() {
    PATH=$PATH:/usr/sbin:/sbin command -v "$1"
}

has_header() {
    local compiler=${MPICC:-mpicc} flags
    command -v "$compiler" || compiler=cc
    read -ra flags <<<"${CPPFLAGS:-}"
    printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "$compiler" "${flags[@]}" -E -x c /dev/stdin
}

need_build_packages() {
    need make command -v make
    local compiler=${CXX:-g++}
    need g++ command -v "${compiler%% *}"
    need libopenmpi-dev has_header mpi.h
    need openmpi-bin command -v "${MPIRUN:-mpirun}"
    need libhwloc-dev has_header hwloc.h
    need libbenchmark-dev has_header benchmark/benchmark.h
    need libjansson-dev has_header jansson.h
    need libcsv-dev has_header csv.h
    need zlib1g-dev has_header zlib.h
    need libzstd-dev has_header zstd.h
    need libutf8proc-dev has_header utf8proc.h
    [[ ${PAPI:-yes} != yes ]] || need libpapi-dev has_header papi.h
}

need_test_packages() {
    need libcmocka-dev has_header cmocka.h
    need bats command -v bats
    need jq command -v jq
    need pkg-config command -v pkg-config
    need zstd command -v zstd
    want postgresql compgen -G '/usr/lib/postgresql/*/bin/initdb'
    want gnuplot-nox command -v gnuplot
    want iproute2 has_command ip
    want libbenchmark-tools test -e /usr/share/benchmark/compare.py
    want python3-scipy /usr/bin/python3 -c 'import scipy'
}

# Prints why nothing can be installed, or nothing if it can.
installation_obstacle() {
    if [[ -n ${SLURM_JOB_ID:-} ]]; then
        echo "nothing is installed from inside a Slurm job"
    elif ! command -v apt-get >/dev/null; then
        echo "this is not Debian or Ubuntu"
    elif [[ $EUID -ne 0 ]] && ! sudo -n true 2>/dev/null && ! { [[ -t 0 && ${#missing[@]} -gt 0 ]] && sudo true; }; then
        echo "installing needs root"
    fi
}

install_missing() {
    local packages=("${missing[@]}" "${wanted[@]}") obstacle apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    [[ ${#packages[@]} -gt 0 ]] || return 0
    obstacle=$(installation_obstacle)
    if [[ -z $obstacle ]]; then
        echo "run.sh: installing ${packages[*]}" >&2
        [[ $EUID -eq 0 ]] || apt=(sudo "${apt[@]}")
        "${apt[@]}" update >&2 </dev/null || true
        "${apt[@]}" install -y --no-install-recommends "${packages[@]}" >/dev/null </dev/null || obstacle="apt-get failed"
    fi
    if [[ -n $obstacle && ${#missing[@]} -gt 0 ]]; then
        echo "run.sh: these packages are missing, and $obstacle: ${missing[*]}" >&2
        exit 2
    fi
    missing=() wanted=()
}

# Whether the words of a command ask for SQL, for a database's advice on a built-in query, or name
# Parquet: a file, a folder of parts, or a suite that has SQL or Parquet. Only regular files are
# opened, since a pipe can be read just once.
uses_duckdb() {
    local word path
    [[ " $* " != *" --database"[\ =]* || (${1:-} != query && " $* " != *" --query"[\ =]*) ]] || return 0
    for word in "$@"; do
        [[ $word != --sql && $word != --sql=* && $word != *.parquet ]] || return 0
        for path in "$word" "${word#*=}" "${word#*=*=}"; do
            [[ $path == /* ]] || path=./$path
            if [[ $path != ./ && -d $path ]]; then
                path=$(find -L "$path" -mindepth 1 -name '[._]*' ! -name '_*=*' -prune -o -type f -size +0 -print -quit 2>/dev/null)
            fi
            [[ -f $path && -r $path ]] || continue
            ! cmp -s -n 4 "$path" <(printf PAR1) || return 0
            [[ $1 != suite ]] || ! grep -qIE -e '--sql|parquet' "$path" || return 0
        done
    done
    return 1
}

# install_duckdb ROOT: fetches DuckDB's library, and npm to fetch it with, unless the user has a
# copy. Where that fails the program goes on, and says what it lacks when it gets there.
install_duckdb() {
    local fetch=$1/harness/scripts/libduckdb.sh folder
    folder=$(cd "$1" && realpath -m "${DUCKDB_FOLDER:-build/duckdb}")
    if [[ -n ${DUCKDB_LIBRARY:-} || -n ${SLURM_JOB_ID:-} ]] || "$fetch" --check "$folder"; then
        return 0
    fi
    (need npm command -v npm && need ca-certificates test -s /etc/ssl/certs/ca-certificates.crt && install_missing) || true
    "$fetch" "$folder" || true
}
