/* Where the chosen columns of a table are in one of its parts. */
#include "datasets/read/table_file.h"

#include <stdlib.h>

/* The index of the name, which is `likely` unless the columns are in another order. */
static size_t find_name(const Strings *names, const char *name, size_t likely) {
    bool is_there =
        likely < names->count && dialect_names_match(span_of(names->items[likely]), span_of(name));
    return is_there ? likely : dialect_find_name(names, name);
}

Value column_places_folder_value(const FileOptions *options, bool is_parquet, Span text) {
    bool is_null =
        text.length == 0 || (is_parquet && span_equals(text, "NULL")); /* as DuckDB writes */
    for (size_t i = 0; i < options->null_count; i++) {
        is_null |= span_equals(text, options->nulls[i]);
    }
    return is_null ? (Value){{text.data, 0}, .is_null = true} : value_of_text(text);
}

Status column_places_find(ColumnPlaces *places, const TableFile *file, size_t part,
                          const Strings *names, const size_t *columns, size_t count, Error *error) {
    const char *path = file->parts.paths.items[part];
    *places = (ColumnPlaces){memory_new(count, sizeof(size_t)),
                             .constants = memory_new(count, sizeof(Value))};
    Strings folder_names = {0};
    parts_folder_columns(&file->parts, part, &folder_names, &places->folder_values);
    for (size_t choice = 0; choice < count && error->status == STATUS_OK; choice++) {
        const char *name = file->columns.items[columns[choice]];
        places->fields[choice] = names ? find_name(names, name, columns[choice]) : columns[choice];
        if (places->fields[choice] < (names ? names->count : file->own_columns)) {
            continue;
        }
        size_t folder = dialect_find_name(&folder_names, name);
        if (folder == folder_names.count) {
            error_set(error, STATUS_BAD_INPUT,
                      "%s has no column '%s': its header or path differs from that of the folder's "
                      "other files",
                      path, name);
            break;
        }
        Span text = span_of(places->folder_values.items[folder]);
        places->fields[choice] = IN_FOLDER_NAME;
        places->constants[choice] = column_places_folder_value(&file->options, file->parquet, text);
        if (!span_is_utf8(text)) {
            error_set(error, STATUS_BAD_INPUT,
                      "%s: '%s' in column %s is not UTF-8; rename the folder", path,
                      span_shown(text, 40).text, name);
        }
    }
    strings_free(&folder_names);
    return error->status;
}

void column_places_free(ColumnPlaces *places) {
    free(places->fields);
    free(places->constants);
    strings_free(&places->folder_values);
    *places = (ColumnPlaces){0};
}
