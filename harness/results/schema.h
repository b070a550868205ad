/* Describes a struct by a table of its members. That one table stores the struct as JSON, loads and
 * checks it, sends it between ranks and frees it, so a new member is one line in the struct and one
 * in its table. A struct that has a schema owns its texts and lists. */
#pragma once

#include "harness/results/samples.h"
#include "kernels/base/list.h"
#include "mpi/comm/cluster.h"

typedef enum {
    FORM_FLAG,         /* bool */
    FORM_COUNT,        /* uint64_t */
    FORM_CHECKSUM,     /* uint64_t, as hexadecimal text */
    FORM_NUMBER,       /* double */
    FORM_DURATION,     /* double, above zero */
    FORM_CHOICE,       /* an enum, as one of `names` */
    FORM_TEXT,         /* char * */
    FORM_TEXT_OR_NULL, /* these two say how a NULL is stored */
    FORM_TEXT_OR_FALSE,
    FORM_STRUCT, /* `members` */
    FORM_LIST,   /* a LIST of `item` */
    FORM_TABLE,  /* an array with an `item` for each of `names`, as an object */
    FORM_MAP,    /* a LIST of `item`, whose two members are a name and a value, as an object */
} SchemaForm;

typedef enum {
    REQUIRED,
    ADDED,    /* always stored, but earlier files lack it */
    OPTIONAL, /* left out when it is zero or empty */
    FLAGGED,  /* there if the struct's `has_NAME` says so */
    UNSTORED, /* listed only to be freed */
} Presence;

typedef struct Schema Schema;

typedef struct {
    const char *name; /* NULL: the member's own members are stored in its place */
    size_t offset;
    const Schema *schema;
    Presence presence;
    size_t flag_offset;
    /* Optional: the member is stored, and required, only where this holds of the struct. It may
     * look at the members that come before. */
    bool (*when)(const void *owner);
} Member;

struct Schema {
    SchemaForm form;
    size_t size;
    const Member *members;                    /* ends with one that has no schema */
    const char *(*fault)(const void *loaded); /* optional: names a member that makes no sense */
    const Schema *item;
    const char *const *names;
    size_t name_count;
    bool omits_empty; /* of a table's items */
};

extern const Schema schema_flag, schema_count, schema_checksum, schema_number, schema_text,
    schema_text_or_null, schema_text_or_false, schema_counts, schema_texts, schema_numbers,
    schema_durations;

// clang-format off
#define SCHEMA_OF(value) _Generic((value),                                                         \
    bool: &schema_flag, uint64_t: &schema_count, double: &schema_number, char *: &schema_text,     \
    Counts: &schema_counts, Strings: &schema_texts, Samples: &schema_numbers)
// clang-format on

/* The start of a table's row. The compiler picks a FIELD's schema from its type. */
#define FIELD_AS(Type, member, its_schema)                                                         \
    .name = #member, .offset = offsetof(Type, member), .schema = (its_schema)
#define FIELD(Type, member) FIELD_AS(Type, member, SCHEMA_OF(((Type *)0)->member))
#define FLATTENED(Type, member, its_schema) .offset = offsetof(Type, member), .schema = (its_schema)
#define FLAGGED_BY(Type, flag) .presence = FLAGGED, .flag_offset = offsetof(Type, flag)

#define STRUCT_OF(Type, ...)                                                                       \
    .form = FORM_STRUCT, .size = sizeof(Type), .members = (const Member[]) {                       \
        __VA_ARGS__, {                                                                             \
            0                                                                                      \
        }                                                                                          \
    }
#define LIST_OF(its_item) (&(const Schema){FORM_LIST, sizeof(Counts), .item = (its_item)})
#define MAP_OF(its_item) (&(const Schema){FORM_MAP, sizeof(Counts), .item = (its_item)})
#define CHOICE_OF(its_names, count)                                                                \
    (&(const Schema){FORM_CHOICE, sizeof(int), .names = (its_names), .name_count = (count)})

/* Writes the value as a JSON file of its own. */
Status schema_write(const Schema *schema, const void *value, const char *path, Error *error);

/* Frees what the value owns, and zeroes its members. */
void schema_free(const Schema *schema, void *value);

/* Takes each rank's value, and adds them all to the LIST at `list` on the first rank. Collective.
 */
void schema_gather(const Cluster *cluster, const Schema *schema, void *own, void *list);
