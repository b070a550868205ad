/* Skew that grows from one join to the next. A few orders have a quarter of the lines, and a few
 * customers have those orders and a quarter of all others. So 44% of the first join's output
 * belongs to those customers, which no stored table shows. */
#include "datasets/queries/builtin.h"

#include "kernels/base/numbers.h"

enum { LINES, ORDERS, CUSTOMERS };

static void build(QueryBuilder *builder) {
    size_t rows =
        builder_join(builder, JOIN_INNER, LINES, "lines.order_id", ORDERS, "orders.order_id");
    rows = builder_join(builder, JOIN_INNER, rows, "orders.customer_id", CUSTOMERS,
                        "customers.customer_id");
    builder_aggregate(builder, rows, (const char *[]){"customers.customer_id", NULL});
    builder_result(builder, "quantity", FUNCTION_SUM, "lines.quantity");
    builder_result(builder, "amount", FUNCTION_SUM, "lines.amount");
}

const BuiltinQuery builtin_chain = {
    "chain",
    {{"lines", 32 * MIB,
      .columns = {{"order_id", FOREIGN_KEY(hot_column, ORDERS)},
                  {"quantity", UNIFORM(5, 1, 50)},
                  {"amount", UNIFORM(6, 100, 100000)}}},
     {"orders", 8 * MIB,
      .columns = {{"order_id", PRIMARY_KEY},
                  {"customer_id", FOREIGN_KEY(hot_chain_column, CUSTOMERS)}}},
     {"customers", MIB, .columns = {{"customer_id", PRIMARY_KEY}}}},
    build,
    "SELECT customers.customer_id, sum(quantity) AS quantity, sum(amount) AS amount\n"
    "FROM lines\n"
    "JOIN orders ON lines.order_id = orders.order_id\n"
    "JOIN customers ON orders.customer_id = customers.customer_id\n"
    "GROUP BY customers.customer_id;\n"};
