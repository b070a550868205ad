/* Skew that grows from one join to the next. A few orders have a quarter of the lines, and a few
 * customers have those orders and a quarter of all others. So 44% of the first join's output
 * belongs to those customers, which no stored table shows. */
#include "datasets/queries/builtin.h"

#include "kernels/base/numbers.h"

enum { LINES, ORDERS, CUSTOMERS };
enum { HOT_KEYS = 5, ONE_HOT_IN = 4 };

static Word skewed_key(const BuiltinData *data, uint64_t number, size_t table, bool is_hot) {
    is_hot |= builtin_draw(data, number, table, ONE_HOT_IN) == 0;
    return builtin_key(builtin_draw(data, number, 2 + table, is_hot ? HOT_KEYS : data->rows[table]),
                       data->rows[table]);
}

static void make_line(const BuiltinData *data, uint64_t number, Word *words) {
    words[0] = skewed_key(data, number, ORDERS, false);
    words[1] = 1 + (Word)builtin_draw(data, number, 5, 50);
    words[2] = 100 + (Word)builtin_draw(data, number, 6, 100000);
}

static void frequencies_lines(const BuiltinData *data, Frequencies *columns) {
    columns[0] = frequencies_hot(HOT_KEYS, 1.0 / ONE_HOT_IN, data->rows[ORDERS]);
}

static void make_order(const BuiltinData *data, uint64_t number, Word *words) {
    bool is_hot = false;
    words[0] = (Word)number + 1;
    for (uint64_t place = 0; place < HOT_KEYS; place++) {
        is_hot |= words[0] == builtin_key(place, data->rows[ORDERS]);
    }
    words[1] = skewed_key(data, number, CUSTOMERS, is_hot);
}

static void frequencies_orders(const BuiltinData *data, Frequencies *columns) {
    columns[1] = frequencies_hot(HOT_KEYS, 1.0 / ONE_HOT_IN, data->rows[CUSTOMERS]);
}

static void make_customer(const BuiltinData *data, uint64_t number, Word *words) {
    (void)data;
    words[0] = (Word)number + 1;
}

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
    {{"lines", 32 * MIB, make_line, frequencies_lines,
      .columns = {{.name = "order_id"}, {.name = "quantity"}, {.name = "amount"}}},
     {"orders", 8 * MIB, make_order, frequencies_orders,
      .columns = {{"order_id", .is_unique = true}, {.name = "customer_id"}}},
     {"customers", MIB, make_customer, .columns = {{"customer_id", .is_unique = true}}}},
    build,
    "SELECT customers.customer_id, sum(quantity) AS quantity, sum(amount) AS amount\n"
    "FROM lines\n"
    "JOIN orders ON lines.order_id = orders.order_id\n"
    "JOIN customers ON orders.customer_id = customers.customer_id\n"
    "GROUP BY customers.customer_id;\n"};
