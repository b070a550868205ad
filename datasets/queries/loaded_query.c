#include "datasets/queries/loaded_query.h"

#include <stdlib.h>

void loaded_query_free(LoadedQuery *loaded) {
    if (loaded->source && loaded->source->close) {
        loaded->source->close(loaded->context);
    }
    for (size_t scan = 0; scan < MAX_OPERATORS; scan++) {
        base_table_free(&loaded->tables[scan]);
    }
    query_placing_free(&loaded->placing);
    free(loaded->name);
    free(loaded->query);
    free(loaded->untimed);
    *loaded = (LoadedQuery){0};
}
