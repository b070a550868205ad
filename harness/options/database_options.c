/* The options that name a database, which `inspect`, `join`, `predict` and `query` share. */
#include "harness/options/groups.h"

#include "datasets/read/text/dialect.h"
#include "kernels/base/numbers.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

void database_options_add(Options *options, DatabaseOptions *database) {
    const Option list[] = {
        {"database", "NAME", "place rows as this database does, and advise in its SQL: {}",
         OPTION_CHOICE, &database->choice.id, .choices = database_names},
        {"column-type", "COL=TYPE",
         "a key column's type there, where the values do not show it: {}; may be repeated",
         OPTION_LIST, &database->column_types, .choices = stored_type_names},
        {"sharding", "HOW", "ClickHouse's expression: plain, intHash64 or cityHash64 (default)",
         OPTION_CHOICE, &database->choice.sharding, .choices = sharding_names},
    };
    options_add(options, TOPIC_DATABASE, list, LENGTH(list));
}

void database_options_add_settings(Options *options, DatabaseOptions *database) {
    options_add(options, TOPIC_DATABASE,
                &(Option){"setting", "NAME=VALUE",
                          "a Spark setting that is not at its default, for advice; may be repeated",
                          OPTION_LIST, .target = &database->given_settings},
                1);
}

/* As Spark reads a size: 10m and 10MB are 10 MiB. NAN if it is none. */
static double spark_number(const char *text) {
    static const char UNITS[] = "kmgt";
    char *end = NULL;
    double number = strtod(text, &end);
    const char *unit = *end ? strchr(UNITS, tolower((unsigned char)*end)) : NULL;
    const char *rest = end + (unit != NULL);
    return end > text && isfinite(number) && (!*rest || strcasecmp(rest, "b") == 0)
               ? ldexp(number, unit ? 10 * (int)(unit - UNITS + 1) : 0)
               : NAN;
}

static void read_setting(DatabaseOptions *database, const char *given, Region *region,
                         Error *error) {
    static const char *const names[] = {SPARK_BROADCAST_THRESHOLD, SPARK_SPLIT_FACTOR,
                                        SPARK_SPLIT_THRESHOLD, SPARK_SPLIT_SIZE, NULL};
    int length = (int)strcspn(given, "=");
    int setting =
        parse_choice("--setting", region_printf(region, "%.*s", length, given), names, error);
    double value = given[length] ? spark_number(given + length + 1) : NAN;
    if (database->choice.id != DATABASE_spark) {
        error_set(error, STATUS_BAD_INPUT, "--setting needs --database spark");
    } else if (!(value >= (setting == SETTING_BROADCAST ? -1 : 1))) {
        error_set(error, STATUS_BAD_INPUT,
                  "--setting takes NAME=VALUE with a positive number such as 10MB, or -1 for no "
                  "broadcast, not '%s'",
                  given);
    } else if (setting >= 0) {
        database->settings[setting] = value;
    }
}

static void declare_type(DatabaseChoice *choice, const char *given, Error *error) {
    const char *mark = strrchr(given, '=');
    if (!mark || mark == given) {
        error_set(error, STATUS_BAD_INPUT, "--column-type takes COL=TYPE, not '%s'", given);
        return;
    }
    int type = parse_choice("--column-type", mark + 1, stored_type_names, error);
    DeclaredType declared = {{given, (size_t)(mark - given)}, .type = (StoredType)type};
    for (size_t i = 0; i < choice->declared_count; i++) {
        if (choice->declared[i].type != declared.type &&
            dialect_names_match(choice->declared[i].column, declared.column)) {
            error_set(error, STATUS_BAD_INPUT, "--column-type gives %s two types; give it one",
                      span_shown(declared.column, 60).text);
        }
    }
    choice->declared[choice->declared_count++] = declared;
}

Status database_options_resolve(DatabaseOptions *database, Region *region, Error *error) {
    const Names *types = &database->column_types;
    DatabaseChoice *choice = &database->choice;
    choice->declared = region_new(region, types->count * sizeof(DeclaredType));
    if (choice->sharding && choice->id != DATABASE_clickhouse) {
        error_set(error, STATUS_BAD_INPUT, "--sharding needs --database clickhouse");
    }
    if (types->count && choice->id == NO_DATABASE) {
        error_set(error, STATUS_BAD_INPUT, "--column-type needs --database NAME");
    }
    for (size_t i = 0; i < types->count; i++) {
        declare_type(choice, types->items[i], error);
    }
    for (PlannerSetting setting = 0; setting < PLANNER_SETTINGS; setting++) {
        database->settings[setting] = NAN;
    }
    for (size_t i = 0; i < database->given_settings.count; i++) {
        read_setting(database, database->given_settings.items[i], region, error);
    }
    return error->status;
}
