/* ClickHouse's GLOBAL JOIN case, whole: 288 refunds are left-joined to two huge tables and a small
 * one, under a CUBE with count(distinct). Some rows of each join find no partner. */
#include "datasets/queries/builtin.h"

enum { REFUNDS, ACCOUNTS, COUNTRIES, ORDERS };

/* The word of the text "other", in every column that has it. */
enum { OTHER = 0 };

enum {
    REFUNDED_USERS = 200,
    COMMON_COUNTRIES = 12,
    UNLISTED_COUNTRIES = 30,
    REGIONS = 7,
    DAYS = 7
};

static char *spell_country(char *out, Word word) {
    return word == OTHER ? stpcpy(out, "other") : out + sprintf(out, "country-%03d", (int)word);
}

static char *spell_region(char *out, Word word) {
    return word == OTHER ? stpcpy(out, "other") : out + sprintf(out, "region-%d", (int)word);
}

static char *spell_day(char *out, Word word) {
    return out + sprintf(out, "2021-03-%02d", (int)word);
}

static char *spell_pay_method(char *out, Word word) {
    return stpcpy(out, (const char *[]){"card", "wallet", "transfer"}[word]);
}

static char *spell_app(char *out, Word word) {
    return stpcpy(out, (const char *[]){"other", "ios", "android", "web"}[word]);
}

static Word app_of(Word device_type) {
    return (const Word[]){OTHER, 1, 1, 2, 3, OTHER}[device_type];
}

/* One key in eight is past the table's last. */
static Word key_into(const BuiltinData *data, size_t table, uint64_t number) {
    return 1 + (Word)(builtin_draw(data, number, table, data->rows[table]) +
                      (builtin_draw(data, number, 4 + table, 8) ? 0 : data->rows[table]));
}

static void make_refund(const BuiltinData *data, uint64_t number, Word *words) {
    words[0] = key_into(data, ACCOUNTS, builtin_draw(data, number, 8, REFUNDED_USERS));
    words[1] = key_into(data, ORDERS, number);
    words[2] = 100 + (Word)builtin_draw(data, number, 9, 50000);
    words[3] = 1 + (Word)builtin_draw(data, number, 10, DAYS);
    words[4] = (Word)builtin_draw(data, number, 11, 3);
}

static void make_account(const BuiltinData *data, uint64_t number, Word *words) {
    uint64_t countries = builtin_draw(data, number, 12, 2)
                             ? COMMON_COUNTRIES
                             : data->rows[COUNTRIES] + UNLISTED_COUNTRIES;
    words[0] = (Word)number + 1;
    words[1] = 1 + (Word)builtin_draw(data, number, 13, countries);
}

static void make_country(const BuiltinData *data, uint64_t number, Word *words) {
    words[0] = (Word)number + 1;
    words[1] = 1 + (Word)builtin_draw(data, number, 14, REGIONS);
}

static void make_order(const BuiltinData *data, uint64_t number, Word *words) {
    words[0] = (Word)number + 1;
    words[1] = 1 + (Word)builtin_draw(data, number, 15, 5);
}

/* No country is called "other", so the padded column serves as the next join's key too. */
static void build(QueryBuilder *builder) {
    size_t rows =
        builder_join(builder, JOIN_LEFT, REFUNDS, "refunds.user_id", ACCOUNTS, "accounts.user_id");
    builder_pad(builder, "accounts.country", OTHER);
    rows =
        builder_join(builder, JOIN_LEFT, rows, "accounts.country", COUNTRIES, "countries.country");
    builder_pad(builder, "countries.region", OTHER);
    rows = builder_join(builder, JOIN_LEFT, rows, "refunds.order_id", ORDERS, "orders.order_id");
    builder_pad(builder, "orders.app", OTHER);
    size_t cube =
        builder_aggregate(builder, rows,
                          (const char *[]){"countries.region", "accounts.country", "orders.app",
                                           "refunds.day", "refunds.pay_method", NULL});
    Aggregation *aggregation = &builder->query->operators[cube].aggregation;
    for (uint32_t set = 1U << aggregation->groups.count; set-- > 0;) {
        aggregation->sets[aggregation->set_count++] = set;
    }
    builder_result(builder, "users", FUNCTION_COUNT_DISTINCT, "refunds.user_id");
    builder_result(builder, "amount", FUNCTION_SUM, "refunds.amount");
}

const BuiltinQuery builtin_clickhouse_cube = {
    "clickhouse-cube",
    {{"refunds", 288, make_refund,
      .columns = {{.name = "user_id"},
                  {.name = "order_id"},
                  {.name = "amount"},
                  {"day", .spell = spell_day},
                  {"pay_method", .spell = spell_pay_method}}},
     {"accounts", 53912447, make_account,
      .columns = {{"user_id", .is_unique = true}, {"country", .spell = spell_country}}},
     {"countries", 265, make_country,
      .columns = {{"country", .spell = spell_country, .is_unique = true},
                  {"region", .spell = spell_region}}},
     {"orders",
      61966255,
      make_order,
      .columns = {{"order_id", .is_unique = true}, {.name = "device_type"}},
      app_of,
      {"app", .spell = spell_app}}},
    build,
    "SELECT region, country, app, day, pay_method,\n"
    "       count(DISTINCT user_id) AS users, sum(amount) AS amount\n"
    "FROM (\n"
    "    SELECT coalesce(countries.region, 'other') AS region,\n"
    "           coalesce(accounts.country, 'other') AS country,\n"
    "           CASE WHEN orders.device_type IN (1, 2) THEN 'ios'\n"
    "                WHEN orders.device_type = 3 THEN 'android'\n"
    "                WHEN orders.device_type = 4 THEN 'web'\n"
    "                ELSE 'other' END AS app,\n"
    "           refunds.day, refunds.pay_method, refunds.user_id, refunds.amount\n"
    "    FROM refunds\n"
    "    LEFT JOIN accounts ON refunds.user_id = accounts.user_id\n"
    "    LEFT JOIN countries ON accounts.country = countries.country\n"
    "    LEFT JOIN orders ON refunds.order_id = orders.order_id\n"
    ") AS refunded\n"
    "GROUP BY CUBE (region, country, app, day, pay_method);\n"};
