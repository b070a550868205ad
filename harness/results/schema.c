/* Schemas nest only as deep as the structs do, which bounds the recursion. */
// NOLINTBEGIN(misc-no-recursion)
#include "harness/results/json.h"

#include "harness/host/whole_file.h"
#include "kernels/base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio_ext.h>
#include <stdlib.h>

const Schema schema_flag = {FORM_FLAG, .size = sizeof(bool)};
const Schema schema_count = {FORM_COUNT, .size = sizeof(uint64_t)};
const Schema schema_checksum = {FORM_CHECKSUM, .size = sizeof(uint64_t)};
const Schema schema_number = {FORM_NUMBER, .size = sizeof(double)};
const Schema schema_text = {FORM_TEXT, .size = sizeof(char *)};
const Schema schema_text_or_null = {FORM_TEXT_OR_NULL, .size = sizeof(char *)};
const Schema schema_text_or_false = {FORM_TEXT_OR_FALSE, .size = sizeof(char *)};
const Schema schema_counts = {FORM_LIST, sizeof(Counts), .item = &schema_count};
const Schema schema_texts = {FORM_LIST, sizeof(Strings), .item = &schema_text};
const Schema schema_numbers = {FORM_LIST, sizeof(Samples), .item = &schema_number};
const Schema schema_durations = {FORM_LIST, sizeof(Samples),
                                 .item = &(const Schema){FORM_DURATION, .size = sizeof(double)}};

/* Any LIST. It is copied in and out, since C lets no struct be read as another. */
typedef LIST(char) AnyList;

/* The items of a list, a map or a table; none for the other forms. */
static AnyList items_of(const Schema *schema, const void *value) {
    AnyList list = {0};
    if (schema->form == FORM_TABLE) {
        list = (AnyList){(char *)value, schema->name_count, 0};
    } else if (schema->item) {
        memcpy(&list, value, sizeof list);
    }
    return list;
}

static char *add_item(const Schema *item, void *value) {
    AnyList list;
    memcpy(&list, value, sizeof list);
    list.items = memory_grow(list.items, &list.capacity, ++list.count, item->size);
    memcpy(value, &list, sizeof list);
    return memset(list.items + (list.count - 1) * item->size, 0, item->size);
}

void schema_free(const Schema *schema, void *value) {
    for (const Member *member = schema->members; member && member->schema; member++) {
        schema_free(member->schema, (char *)value + member->offset);
    }
    AnyList list = items_of(schema, value);
    for (size_t i = 0; i < list.count; i++) {
        schema_free(schema->item, list.items + i * schema->item->size);
    }
    if (schema->form == FORM_LIST || schema->form == FORM_MAP) {
        free(list.items);
    } else if (schema->form >= FORM_TEXT && schema->form <= FORM_TEXT_OR_FALSE) {
        free(*(char **)value);
    }
    if (schema->form != FORM_STRUCT) { /* several tables may describe one struct */
        memset(value, 0, schema->size);
    }
}

static bool is_empty(const Schema *schema, const char *value) {
    bool empty = true;
    for (const Member *member = schema->members; member && member->schema; member++) {
        empty &= is_empty(member->schema, value + member->offset);
    }
    for (size_t i = 0; !schema->members && i < schema->size; i++) {
        empty &= value[i] == 0;
    }
    return empty;
}

static bool applies(const Member *member, const void *owner) {
    return member->presence != UNSTORED && (!member->when || member->when(owner));
}

static json_t *store_struct(const Schema *schema, const char *value) {
    json_t *object = json_object();
    for (const Member *member = schema->members; member->schema; member++) {
        if (!applies(member, value) ||
            (member->presence == OPTIONAL && is_empty(member->schema, value + member->offset)) ||
            (member->presence == FLAGGED && !*(const bool *)(value + member->flag_offset))) {
            continue;
        }
        json_t *stored = json_store(member->schema, value + member->offset);
        if (member->name) {
            json_object_set_new(object, member->name, stored);
        } else {
            json_object_update_new(object, stored);
        }
    }
    return object;
}

static json_t *store_items(const Schema *schema, const void *value) {
    json_t *json = schema->form == FORM_LIST ? json_array() : json_object();
    AnyList list = items_of(schema, value);
    for (size_t i = 0; i < list.count; i++) {
        const char *item = list.items + i * schema->item->size;
        if (schema->form == FORM_LIST) {
            json_array_append_new(json, json_store(schema->item, item));
        } else if (schema->form == FORM_MAP) {
            const Member *pair = schema->item->members;
            json_object_set_new(json, *(char *const *)(item + pair[0].offset),
                                json_store(pair[1].schema, item + pair[1].offset));
        } else if (!schema->omits_empty || !is_empty(schema->item, item)) {
            json_object_set_new(json, schema->names[i], json_store(schema->item, item));
        }
    }
    return json;
}

/* Takes any bytes: those that are not UTF-8 are spelled out. */
static json_t *store_text(const char *text) {
    json_t *json = json_string(text);
    return json ? json : json_string(span_shown(span_of(text), 480).text);
}

static json_t *no_text(const Schema *schema) {
    return schema->form == FORM_TEXT_OR_NULL    ? json_null()
           : schema->form == FORM_TEXT_OR_FALSE ? json_false()
                                                : NULL;
}

static json_t *store_count(uint64_t count) {
    return count > INT64_MAX ? json_real((double)count) : json_integer((json_int_t)count);
}

json_t *json_store(const Schema *schema, const void *value) {
    switch (schema->form) {
    case FORM_FLAG:
        return json_boolean(*(const bool *)value);
    case FORM_COUNT:
        return store_count(*(const uint64_t *)value);
    case FORM_CHECKSUM:
        return json_sprintf("%016" PRIx64, *(const uint64_t *)value);
    case FORM_NUMBER:
    case FORM_DURATION:
        return json_real(*(const double *)value);
    case FORM_CHOICE:
        return json_string(schema->names[*(const int *)value]);
    case FORM_TEXT:
    case FORM_TEXT_OR_NULL:
    case FORM_TEXT_OR_FALSE:
        return *(char *const *)value ? store_text(*(char *const *)value) : no_text(schema);
    case FORM_STRUCT:
        return store_struct(schema, value);
    default:
        return store_items(schema, value);
    }
}

/* Called on the way out: the innermost name is the member, and the others lead to it. */
static bool fail_within(JsonFault *fault, const char *name, size_t index) {
    if (!fault->member) {
        fault->member = name;
        return false;
    }
    const char *dot = *fault->path && *fault->path != '[' ? "." : "";
    char *path = name ? memory_printf("%s%s%s", name, dot, fault->path)
                      : memory_printf("[%zu]%s%s", index, dot, fault->path);
    snprintf(fault->path, sizeof fault->path, "%s", path);
    free(path);
    return false;
}

static bool load_struct(const Schema *schema, const json_t *json, char *value, JsonFault *fault) {
    for (const Member *member = schema->members; member->schema; member++) {
        const json_t *own = member->name ? json_object_get(json, member->name) : json;
        if (member->presence == UNSTORED ||
            (!own && !(member->presence == REQUIRED && applies(member, value)))) {
            continue;
        }
        if (!own || !json_load(member->schema, own, value + member->offset, fault)) {
            return member->name && fail_within(fault, member->name, 0);
        }
        if (member->presence == FLAGGED) {
            *(bool *)(value + member->flag_offset) = true;
        }
    }
    fault->member = schema->fault ? schema->fault(value) : NULL;
    return !fault->member;
}

static bool load_list(const Schema *schema, const json_t *json, void *value, JsonFault *fault) {
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (!json_load(schema->item, json_array_get(json, i), add_item(schema->item, value),
                       fault)) {
            return fail_within(fault, NULL, i);
        }
    }
    return true;
}

static bool load_table(const Schema *schema, const json_t *json, char *value, JsonFault *fault) {
    for (size_t i = 0; i < schema->name_count; i++) {
        const json_t *own = json_object_get(json, schema->names[i]);
        if (own && !json_load(schema->item, own, value + i * schema->item->size, fault)) {
            return fail_within(fault, schema->names[i], 0);
        }
    }
    return true;
}

static bool load_map(const Schema *schema, const json_t *json, void *value, JsonFault *fault) {
    const Member *pair = schema->item->members;
    const char *name = NULL;
    json_t *own = NULL;
    json_object_foreach((json_t *)json, name, own) {
        char *item = add_item(schema->item, value);
        *(char **)(item + pair[0].offset) = text_copy(name);
        if (!json_load(pair[1].schema, own, item + pair[1].offset, fault)) {
            return false;
        }
    }
    return true;
}

/* Tools such as jq write a large count as a real. */
static bool load_count(const json_t *json, uint64_t *count) {
    double number = json_number_value(json);
    if (!json_is_number(json) || number < 0 || number >= 0x1p64) {
        return false;
    }
    *count = json_is_integer(json) ? (uint64_t)json_integer_value(json) : (uint64_t)round(number);
    return true;
}

static bool load_checksum(const char *text, uint64_t *checksum) {
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    *checksum = strtoull(text, NULL, 16);
    return digits > 0 && digits <= 16 && !text[digits];
}

static bool load_choice(const Schema *schema, const char *text, int *choice) {
    for (size_t i = 0; i < schema->name_count; i++) {
        if (strcmp(text, schema->names[i]) == 0) {
            *choice = (int)i;
            return true;
        }
    }
    return false;
}

bool json_load(const Schema *schema, const json_t *json, void *value, JsonFault *fault) {
    const char *text = json_string_value(json);
    switch (schema->form) {
    case FORM_FLAG:
        *(bool *)value = json_is_true(json);
        return json_is_boolean(json);
    case FORM_COUNT:
        return load_count(json, value);
    case FORM_CHECKSUM:
        return text && load_checksum(text, value);
    case FORM_NUMBER:
    case FORM_DURATION:
        *(double *)value = json_number_value(json);
        return schema->form == FORM_NUMBER ? json_is_number(json) : json_number_value(json) > 0;
    case FORM_CHOICE:
        return text && load_choice(schema, text, value);
    case FORM_TEXT:
    case FORM_TEXT_OR_NULL:
    case FORM_TEXT_OR_FALSE:
        *(char **)value = text_copy(text);
        return text || json_equal(json, no_text(schema));
    case FORM_STRUCT:
        return json_is_object(json) && load_struct(schema, json, value, fault);
    case FORM_LIST:
        return json_is_array(json) && load_list(schema, json, value, fault);
    case FORM_TABLE:
        return json_is_object(json) && load_table(schema, json, value, fault);
    default:
        return json_is_object(json) && load_map(schema, json, value, fault);
    }
}
// NOLINTEND(misc-no-recursion)

void schema_gather(const Cluster *cluster, const Schema *schema, void *own, void *list) {
    json_t *json = json_store(schema, own);
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    schema_free(schema, own);
    Bytes all = cluster_gather_all(cluster, text, strlen(text) + 1);
    const char *at = all.data;
    for (int rank = 0; cluster->rank == 0 && rank < cluster->size; rank++, at += strlen(at) + 1) {
        json = json_loads(at, 0, NULL);
        json_load(schema, json, add_item(schema, list), &(JsonFault){0});
        json_decref(json);
    }
    free(all.data);
    free(text);
}

json_t *json_read(const char *path, Error *error) {
    FILE *file = fopen(path, "r");
    if (!file) {
        error_set(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    /* The library reads byte by byte, and would take a lock for each. */
    __fsetlocking(file, FSETLOCKING_BYCALLER);
    json_error_t problem;
    json_t *document = json_loadf(file, 0, &problem);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    double version = json_number_value(json_object_get(document, "format_version"));
    if (version > FORMAT_VERSION) {
        error_set(error, STATUS_BAD_INPUT,
                  "%s has format_version %.0f, and this skewbench reads up to %d; upgrade it", path,
                  version, FORMAT_VERSION);
        json_decref(document);
        return NULL;
    }
    if (!document && failure) {
        error_set(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(failure));
    } else if (!document) {
        error_set(error, STATUS_BAD_INPUT, "%s, line %d: damaged, or not JSON: %s", path,
                  problem.line, problem.text);
    }
    return document;
}

Status json_report_fault(const JsonFault *fault, const char *path, Error *error) {
    return error_set(error, STATUS_BAD_INPUT, "%s is damaged: %s has no valid '%s'", path,
                     *fault->path ? fault->path : "it", fault->member);
}

Status json_write(json_t *document, const char *path, Error *error) {
    json_object_set_new(document, "format_version", json_integer(FORMAT_VERSION));
    WholeFile file;
    Error own = {0};
    if (whole_file_open(&file, path, &own) == STATUS_OK) {
        json_dumpf(document, file.stream, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
        fputc('\n', file.stream);
        whole_file_close(&file, &own);
    }
    json_decref(document);
    return own.status == STATUS_OK ? STATUS_OK : error_set(error, own.status, "%s", own.message);
}

Status schema_write(const Schema *schema, const void *value, const char *path, Error *error) {
    return json_write(json_store(schema, value), path, error);
}
