#include "datasets/queries/loaded_query.h"

#include <stdlib.h>

size_t loaded_query_shown_number(const LoadedQuery *loaded, const Fragment *fragment,
                                 size_t number) {
    size_t shown = query_shown_number(fragment->query, number);
    for (const Fragment *earlier = loaded->fragments; earlier < fragment; earlier++) {
        shown += query_shown_number(earlier->query, query_root(earlier->query));
    }
    return shown;
}

void fragment_unload(Fragment *fragment) {
    query_release(fragment->prepared);
    for (size_t scan = 0; scan < MAX_OPERATORS; scan++) {
        base_table_free(&fragment->tables[scan]);
    }
    query_placing_free(&fragment->placing);
    free(fragment->query);
    fragment->prepared = NULL;
    fragment->placing = (QueryPlacing){0};
    fragment->query = NULL;
}

void loaded_query_free(LoadedQuery *loaded) {
    if (loaded->source) {
        loaded->source->close(loaded->context);
    }
    for (size_t i = 0; i < loaded->fragment_count; i++) {
        fragment_unload(&loaded->fragments[i]);
    }
    free(loaded->fragments);
    free(loaded->untimed);
    *loaded = (LoadedQuery){0};
}
