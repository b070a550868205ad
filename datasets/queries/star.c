/* Facts with Zipf keys into three dimensions of very different sizes, each of which gives the
 * result a column. Every join has hot keys of its own. */
#include "datasets/queries/builtin.h"

#include "kernels/base/numbers.h"

enum { FACTS, CUSTOMERS, PRODUCTS, STORES };
enum { NATIONS = 25, DISTRICTS = 40 };

static void make_fact(const BuiltinData *data, uint64_t number, Word *words) {
    for (size_t table = CUSTOMERS; table <= STORES; table++) {
        *words++ = builtin_zipf_key(data, number, table, &data->popularity[table]);
    }
    *words = 1 + (Word)builtin_draw(data, number, 4, 50);
}

static void frequencies_facts(const BuiltinData *data, Frequencies *columns) {
    for (size_t table = CUSTOMERS; table <= STORES; table++) {
        *columns++ = frequencies_zipf(&data->popularity[table]);
    }
}

static void make_customer(const BuiltinData *data, uint64_t number, Word *words) {
    words[0] = (Word)number + 1;
    words[1] = (Word)builtin_draw(data, number, 5, NATIONS);
}

static void frequencies_customers(const BuiltinData *data, Frequencies *columns) {
    (void)data;
    columns[1] = frequencies_even(0, NATIONS);
}

static void make_product(const BuiltinData *data, uint64_t number, Word *words) {
    words[0] = (Word)number + 1;
    words[1] = 100 + (Word)builtin_draw(data, number, 6, 100000);
}

static void make_store(const BuiltinData *data, uint64_t number, Word *words) {
    words[0] = (Word)number + 1;
    words[1] = (Word)builtin_draw(data, number, 7, DISTRICTS);
}

static void frequencies_stores(const BuiltinData *data, Frequencies *columns) {
    (void)data;
    columns[1] = frequencies_even(0, DISTRICTS);
}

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
    {{"facts", 32 * MIB, make_fact, frequencies_facts,
      .columns = {{.name = "customer_id"},
                  {.name = "product_id"},
                  {.name = "store_id"},
                  {.name = "quantity"}}},
     {"customers", MIB, make_customer, frequencies_customers,
      .columns = {{"customer_id", .is_unique = true}, {.name = "nation"}}},
     {"products", 64 * KIB, make_product,
      .columns = {{"product_id", .is_unique = true}, {.name = "price"}}},
     {"stores", 256, make_store, frequencies_stores,
      .columns = {{"store_id", .is_unique = true}, {.name = "district"}}}},
    build,
    "SELECT nation, district, sum(quantity) AS quantity, sum(price) AS price\n"
    "FROM facts\n"
    "JOIN customers ON facts.customer_id = customers.customer_id\n"
    "JOIN products ON facts.product_id = products.product_id\n"
    "JOIN stores ON facts.store_id = stores.store_id\n"
    "GROUP BY nation, district;\n"};
