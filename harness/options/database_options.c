/* The options that name a database, which `inspect`, `join`, `predict` and `query` share. */
#include "harness/options/groups.h"

#include "datasets/read/text/dialect.h"
#include "kernels/base/numbers.h"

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
    return error->status;
}
