#include "datasets/generate/examples.h"

#include "kernels/base/hash.h"

Zipf example_stores(void) {
    return zipf_open(2000, 0.8);
}

static int64_t row_number(const Zipf *stores, uint64_t id) {
    (void)stores;
    return (int64_t)id;
}

static int64_t store(const Zipf *stores, uint64_t id) {
    return (int64_t)zipf_draw(stores, hash_seeded(1, id));
}

static int64_t day_of_2025(const Zipf *stores, uint64_t id) {
    static const int MONTH_DAYS[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    (void)stores;
    int64_t day = hash_pick(hash_seeded(2, id), 365);
    int64_t month = 0;
    for (; month < 11 && day >= MONTH_DAYS[month]; month++) {
        day -= MONTH_DAYS[month];
    }
    return 20250101 + 100 * month + day;
}

/* A table distributed by its load date, of which it holds one. */
static int64_t load_date(const Zipf *stores, uint64_t id) {
    (void)stores, (void)id;
    return 20250301;
}

static int64_t segment(const Zipf *stores, uint64_t id) {
    (void)stores, (void)id;
    return 65;
}

const Example example_greenplum = {"greenplum",
                                   "sales",
                                   16655,
                                   {{"gp_segment_id", segment, false},
                                    {"load_date", load_date, true},
                                    {"store_id", store, false},
                                    {"sale_id", row_number, false}}};

const Example example_analyticdb = {"analyticdb",
                                    "orders",
                                    80000000,
                                    {{"order_id", row_number, false},
                                     {"store_id", store, false},
                                     {"order_date", day_of_2025, true}}};
