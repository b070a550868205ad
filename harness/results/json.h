/* Short ways to read and make Jansson values. A missing member reads as 0, false or "". */
#pragma once

#include "mpi/comm/cluster.h"

#include <jansson.h>

static inline double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static inline uint64_t count_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    double real = json_real_value(value);
    return json_is_integer(value)      ? (uint64_t)json_integer_value(value)
           : real > 0 && real < 0x1p64 ? (uint64_t)real
                                       : 0;
}

static inline bool flag_at(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static inline const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool text_at_is(const json_t *object, const char *key, const char *text);

void set_number(json_t *object, const char *key, double number);
void set_count(json_t *object, const char *key, uint64_t count);
void set_text(json_t *object, const char *key, const char *text);

/* Takes any bytes: those that are not UTF-8 are spelled out. */
json_t *json_text(const char *text);

/* The object or array at `key`, made by `make` if there is none. */
json_t *member_or_new(json_t *object, const char *key, json_t *make(void));

/* The least, the greatest and the sum of a number over an array of objects. `inner`, unless NULL,
 * is a member of the object at `key`. */
typedef struct {
    double min, max, sum;
} Spread;

Spread spread_of(const json_t *array, const char *key, const char *inner);

/* Takes each rank's value, and returns the array of all on the first rank. Collective. */
json_t *json_gather(const Cluster *cluster, json_t *own);
