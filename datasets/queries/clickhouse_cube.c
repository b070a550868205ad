/* ClickHouse's GLOBAL JOIN case, whole: 288 refunds are left-joined to two huge tables and a small
 * one, under a CUBE with count(distinct). Some rows of each join find no partner. */
#include "datasets/queries/builtin.h"

enum { REFUNDS, ACCOUNTS, COUNTRIES, ORDERS };

/* The word of the text "other", in every column that has it. */
enum { OTHER = 0 };

enum {
    REFUNDED_USERS = 200,
    COMMON_COUNTRIES = 12,
    LISTED_COUNTRIES = 265,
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
static Word missing_word(const ColumnDomain *domain, uint64_t number) {
    bool is_past = column_draw(domain, number, 4 + domain->draw, 8) == 0;
    return 1 + (Word)(column_draw(domain, number, domain->draw, domain->count) +
                      (is_past ? domain->count : 0));
}

static Word user_word(const ColumnDomain *domain, uint64_t number) {
    return missing_word(domain, column_draw(domain, number, 8, REFUNDED_USERS));
}

static Word country_word(const ColumnDomain *domain, uint64_t number) {
    uint64_t countries = column_draw(domain, number, 12, 2) ? COMMON_COUNTRIES : domain->count;
    return 1 + (Word)column_draw(domain, number, 13, countries);
}

/* A model looks at each of the few refunds, and so needs no frequencies. */
static const ColumnRule OFTEN_MISSING = {.word = missing_word}, REFUNDED_USER = {.word = user_word},
                        COUNTRY = {.word = country_word};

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
    {{"refunds", 288,
      .columns = {{"user_id", FOREIGN_KEY(REFUNDED_USER, ACCOUNTS)},
                  {"order_id", FOREIGN_KEY(OFTEN_MISSING, ORDERS)},
                  {"amount", UNIFORM(9, 100, 50000)},
                  {"day", UNIFORM(10, 1, DAYS), .spell = spell_day},
                  {"pay_method", UNIFORM(11, 0, 3), .spell = spell_pay_method}}},
     {"accounts", 53912447,
      .columns = {{"user_id", PRIMARY_KEY},
                  {"country", &COUNTRY, .first = 1, .count = LISTED_COUNTRIES + UNLISTED_COUNTRIES,
                   .spell = spell_country}}},
     {"countries", LISTED_COUNTRIES,
      .columns = {{"country", &serial_column, .spell = spell_country},
                  {"region", UNIFORM(14, 1, REGIONS), .spell = spell_region}}},
     {"orders",
      61966255,
      .columns = {{"order_id", PRIMARY_KEY}, {"device_type", UNIFORM(15, 1, 5)}},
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
