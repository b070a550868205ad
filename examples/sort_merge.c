/* A local join that sorts both sides of a partition, and merges them.
 *
 *     mpicc -O2 -shared -fPIC sort_merge.c -o sort_merge.so $(pkg-config --cflags --libs skewbench)
 *     skewbench join zipf --plugin sort_merge.so */
#include <skewbench.h>
#include <stdlib.h>

static int by_key(const void *a, const void *b) {
    const skewbench_row *first = a;
    const skewbench_row *second = b;
    return (first->key > second->key) - (first->key < second->key);
}

/* How many of the rows, from the first on, have this key. */
static size_t run_of(uint64_t key, const skewbench_row *rows, size_t count) {
    size_t length = 0;
    while (length < count && rows[length].key == key) {
        length++;
    }
    return length;
}

static bool sort_and_merge(skewbench_row *left, size_t left_count, skewbench_row *right,
                           size_t right_count, skewbench_output *output) {
    qsort(left, left_count, sizeof *left, by_key);
    qsort(right, right_count, sizeof *right, by_key);
    for (size_t i = 0, j = 0; i < left_count && j < right_count;) {
        uint64_t key = left[i].key < right[j].key ? left[i].key : right[j].key;
        size_t left_run = run_of(key, left + i, left_count - i);
        size_t right_run = run_of(key, right + j, right_count - j);
        skewbench_emit(output, left + i, left_run, right + j, right_run);
        i += left_run;
        j += right_run;
    }
    return true;
}

static const skewbench_local_join sort_merge = {"sort-merge", sort_and_merge};

SKEWBENCH_PLUGIN(registry) {
    skewbench_register_local_join(registry, &sort_merge);
}
