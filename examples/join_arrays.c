/* Joins orders with customers. One customer has half of the orders, and every tenth order is from
 * a customer who is not known.
 *
 *     mpicc -O2 join_arrays.c -o join_arrays $(pkg-config --cflags --libs skewbench)
 *     mpirun -n 4 ./join_arrays [STRATEGY] */
#include <inttypes.h>
#include <skewbench.h>
#include <stdio.h>

enum { ORDERS = 100000, CUSTOMERS = 1000 }; /* on each rank */

static uint64_t order_ids[ORDERS], order_customers[ORDERS], customer_ids[CUSTOMERS];

static void fill_tables(uint64_t rank, uint64_t ranks) {
    uint64_t known = ranks * CUSTOMERS;
    for (uint64_t i = 0; i < ORDERS; i++) {
        order_ids[i] = rank * ORDERS + i;
        order_customers[i] = i % 2 ? 0 : i % 10 ? i % known : known;
    }
    for (uint64_t i = 0; i < CUSTOMERS; i++) {
        customer_ids[i] = rank * CUSTOMERS + i;
    }
}

static void count_rows(void *counts, const uint64_t *orders, const uint64_t *customers,
                       size_t count) {
    (void)orders;
    for (size_t i = 0; i < count; i++) {
        ((uint64_t *)counts)[customers[i] == SKEWBENCH_NO_ROW]++;
    }
}

int main(int argc, char **argv) {
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    fill_tables((uint64_t)rank, (uint64_t)ranks);

    skewbench_table orders = {.rows = ORDERS, .keys = order_customers, .ids = order_ids};
    skewbench_table customers = {.rows = CUSTOMERS, .keys = customer_ids, .ids = customer_ids};
    skewbench_options options = {.type = SKEWBENCH_LEFT_JOIN, .strategy = argv[1]};
    uint64_t counts[2] = {0};
    skewbench_context *context = NULL;
    skewbench_status status = skewbench_open(MPI_COMM_WORLD, &context);
    if (status == SKEWBENCH_OK) {
        status = skewbench_join(context, &orders, &customers, &options, count_rows, counts);
    }

    MPI_Allreduce(MPI_IN_PLACE, counts, 2, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0 && status == SKEWBENCH_OK) {
        printf("%" PRIu64 " orders have a customer, and %" PRIu64 " have none\n", counts[0],
               counts[1]);
    } else if (rank == 0) {
        fprintf(stderr, "the join failed: %s\n", skewbench_message(context));
    }
    skewbench_close(context);
    MPI_Finalize();
    return (int)status;
}
