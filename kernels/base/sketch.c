#include "kernels/base/sketch.h"

#include "kernels/base/hash.h"
#include "kernels/base/memory.h"

#include <stdlib.h>

/* So many that most are empty, and the branches of a lookup are predictable. */
enum { CHAINS_PER_COUNTER = 8 };

Sketch sketch_open(uint32_t counters) {
    return (Sketch){memory_new(counters, sizeof(SketchCounter)),
                    memory_new((size_t)counters * CHAINS_PER_COUNTER, sizeof(SketchCounter *)),
                    .size = counters};
}

/* The link that points to the key's counter, or else the one that ends its chain. */
static SketchCounter **link_to(const Sketch *sketch, uint64_t key) {
    SketchCounter **link =
        &sketch->chains[hash_pick(hash_mix(key), sketch->size * CHAINS_PER_COUNTER)];
    while (*link && (*link)->key != key) {
        link = &(*link)->next;
    }
    return link;
}

/* Takes the first counter with the least count from its key. */
static SketchCounter *evict(Sketch *sketch) {
    while (sketch->counters[sketch->cursor].count > sketch->least) {
        if (++sketch->cursor == sketch->size) {
            sketch->cursor = 0;
            sketch->least++;
        }
    }
    SketchCounter *counter = &sketch->counters[sketch->cursor];
    *link_to(sketch, counter->key) = counter->next;
    return counter;
}

void sketch_add(Sketch *sketch, uint64_t key) {
    SketchCounter *counter = *link_to(sketch, key);
    if (!counter) {
        counter = sketch->used < sketch->size ? &sketch->counters[sketch->used++] : evict(sketch);
        *counter = (SketchCounter){key, counter->count, counter->count, NULL};
        *link_to(sketch, key) = counter;
    }
    counter->count++;
}

void sketch_close(Sketch *sketch) {
    free(sketch->counters);
    free(sketch->chains);
}
