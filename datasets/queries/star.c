/* Facts with Zipf keys into three dimensions of very different sizes, each of which gives the
 * result a column. Every join has hot keys of its own. */
#include "datasets/queries/builtin.h"

#include "kernels/base/numbers.h"

enum { FACTS, CUSTOMERS, PRODUCTS, STORES };
enum { NATIONS = 25, DISTRICTS = 40 };

static void build(QueryBuilder *builder) {
    size_t rows = builder_join(builder, JOIN_INNER, FACTS, "facts.customer_id", CUSTOMERS,
                               "customers.customer_id");
    rows = builder_join(builder, JOIN_INNER, rows, "facts.product_id", PRODUCTS,
                        "products.product_id");
    rows = builder_join(builder, JOIN_INNER, rows, "facts.store_id", STORES, "stores.store_id");
    builder_aggregate(builder, rows, (const char *[]){"customers.nation", "stores.district", NULL});
    builder_result(builder, "quantity", FUNCTION_SUM, "facts.quantity");
    builder_result(builder, "price", FUNCTION_SUM, "products.price");
}

const BuiltinQuery builtin_star = {
    "star",
    {{"facts", 32 * MIB,
      .columns = {{"customer_id", FOREIGN_KEY(zipf_column, CUSTOMERS)},
                  {"product_id", FOREIGN_KEY(zipf_column, PRODUCTS)},
                  {"store_id", FOREIGN_KEY(zipf_column, STORES)},
                  {"quantity", UNIFORM(4, 1, 50)}}},
     {"customers", MIB,
      .columns = {{"customer_id", PRIMARY_KEY}, {"nation", UNIFORM(5, 0, NATIONS)}}},
     {"products", 64 * KIB,
      .columns = {{"product_id", PRIMARY_KEY}, {"price", UNIFORM(6, 100, 100000)}}},
     {"stores", 256,
      .columns = {{"store_id", PRIMARY_KEY}, {"district", UNIFORM(7, 0, DISTRICTS)}}}},
    build,
    "SELECT nation, district, sum(quantity) AS quantity, sum(price) AS price\n"
    "FROM facts\n"
    "JOIN customers ON facts.customer_id = customers.customer_id\n"
    "JOIN products ON facts.product_id = products.product_id\n"
    "JOIN stores ON facts.store_id = stores.store_id\n"
    "GROUP BY nation, district;\n"};
