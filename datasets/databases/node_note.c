/* Whether the node numbers that we print are the database's own, and if not, why. */
#include "datasets/databases/stored_column.h"

#include "datasets/keys/key.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

NodeNote node_note_inexact(const char *format, ...) {
    NodeNote note = {.text = "Node numbers are not exact: "};
    size_t used = strlen(note.text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.text + used, sizeof note.text - used, format, arguments);
    va_end(arguments);
    return note;
}

void node_note_merge(NodeNote *note, NodeNote later) {
    if (!note->text[0] || (note->is_exact && later.text[0] && !later.is_exact)) {
        *note = later;
    }
}

bool node_depends_on_width(const DatabaseChoice *choice, const StoredColumn *column) {
    enum { A_PRIME = 65521 };
    int64_t number = column->has_negatives ? -1 : 1;
    return database_places(choice) && type_is_integer(column->type) &&
           database_node(choice, &(Datum){TYPE_INT4, .number = number}, 1, A_PRIME) !=
               database_node(choice, &(Datum){TYPE_INT8, .number = number}, 1, A_PRIME);
}

/* Another type that the column may have, under which its rows would lie elsewhere. */
static const char *rival_of(const DatabaseChoice *choice, const StoredColumn *column) {
    if (!column->is_guessed || column->rival) {
        return column->rival;
    }
    return column->type == TYPE_DATE ? databases[choice->id]->date_rival
           : column->type == TYPE_INT4 && node_depends_on_width(choice, column) ? "int8"
                                                                                : NULL;
}

static NodeNote doubt_about_types(const DatabaseChoice *choice, const StoredColumn *columns,
                                  const char *const *names, size_t count) {
    const char *title = databases[choice->id]->title;
    for (size_t part = 0; part < count; part++) {
        DisplayText name = span_shown(span_of(names[part]), 40);
        const char *rival = rival_of(choice, &columns[part]);
        if (columns[part].type == TYPE_OTHER) {
            return node_note_inexact("%s is no int4, int8, text or date, and %s's hash of other "
                                     "types is not covered. The spread carries over.",
                                     name.text, title);
        }
        if (rival) {
            return node_note_inexact("%s was guessed to be %s, and as %s it would lie otherwise "
                                     "in %s. --column-type gives the type.",
                                     name.text, stored_type_names[columns[part].type], rival,
                                     title);
        }
    }
    return (NodeNote){0};
}

static const char *objection_to(const DatabaseChoice *choice, const StoredColumn *columns,
                                size_t count) {
    Datum specimen[MAX_KEY_PARTS];
    for (size_t part = 0; part < count; part++) {
        specimen[part] = (Datum){columns[part].type, .is_null = columns[part].has_nulls};
    }
    const Database *database = databases[choice->id];
    return database->objection ? database->objection((StoredKey){specimen, count, choice->sharding})
                               : NULL;
}

static NodeNote exact_note(const DatabaseChoice *choice, const StoredColumn *columns,
                           const char *const *names, size_t count) {
    const Database *database = databases[choice->id];
    Text types = {0};
    for (size_t part = 0; part < count; part++) {
        bool is_any_integer = columns[part].is_guessed && type_is_integer(columns[part].type) &&
                              !node_depends_on_width(choice, &columns[part]);
        text_printf(&types, "%s %s as %s", part ? "," : ", for",
                    span_shown(span_of(names[part]), 40).text,
                    is_any_integer ? "an integer" : stored_type_names[columns[part].type]);
    }
    NodeNote note = {.is_exact = true};
    snprintf(note.text, sizeof note.text, "Node numbers are those of %s's %ss%s.", database->title,
             database->node_word, count ? types.data : "");
    free(types.data);
    return note;
}

NodeNote node_note_of(const DatabaseChoice *choice, const StoredColumn *columns,
                      const char *const *names, size_t count) {
    if (!database_is_named(choice)) {
        return (NodeNote){0};
    }
    if (!database_places(choice)) {
        return node_note_inexact("%s does not publish its hash, so skewbench's stands in. The "
                                 "spread carries over.",
                                 databases[choice->id]->title);
    }
    const char *objection = count ? objection_to(choice, columns, count) : NULL;
    NodeNote doubt = objection ? node_note_inexact("%s.", objection)
                               : doubt_about_types(choice, columns, names, count);
    if (!doubt.text[0] && choice->id == DATABASE_clickhouse && !choice->sharding) {
        return node_note_inexact(
            "cityHash64 was assumed. --sharding gives the table's expression.");
    }
    return doubt.text[0] ? doubt : exact_note(choice, columns, names, count);
}
