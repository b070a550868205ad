/* Decides how the keys of two spooled tables compare. */
#include "datasets/load/steps.h"

#include "datasets/keys/column_type.h"
#include "datasets/load/chunk.h"
#include "kernels/base/heartbeat.h"

#include <stdlib.h>

typedef struct {
    const Cluster *cluster;
    const FileSide *files;
    const LoadRules *rules;
    const Spool *spools;
    ColumnPair pairs[MAX_KEY_PARTS];
    KeyShape shape;
} Matching;

/* The variants of the doubtful readings are numbered from 0. */
enum { STRICT = -2, CERTAIN = -1 };

/* Applies one step of reading.h to every part. Returns whether that can change anything. */
static bool loosen(const Matching *matching, int step, KeyShape *shape) {
    bool any = false;
    for (size_t part = 0; part < shape->parts; part++) {
        const ColumnPair *pair = &matching->pairs[part];
        KeyReading readings[] = {shape->readings[LEFT][part], shape->readings[RIGHT][part]};
        if (step == STRICT) {
            readings_strict(pair, readings);
        } else if (pair->key_type == KEY_TYPE_TEXT) {
            continue;
        } else if (step == CERTAIN) {
            any |= readings_certain(pair, readings);
        } else if (readings_doubtful(pair, (unsigned)step, readings)) {
            any = true;
        } else {
            readings_doubtful(pair, 0, readings);
        }
        shape->readings[LEFT][part] = readings[LEFT];
        shape->readings[RIGHT][part] = readings[RIGHT];
    }
    return any;
}

static void ask_about_words(const Matching *matching, size_t part, Side side, NullWords words,
                            Error *error) {
    NullWords doubtful =
        reading_doubtful_words(&matching->pairs[part], &matching->shape.readings[side][part], side);
    const ColumnType *const *types = matching->pairs[part].types;
    char *question =
        null_question(words, doubtful,
                      column_type_idly_quoted(types[LEFT]) | column_type_idly_quoted(types[RIGHT]));
    error_set(error, STATUS_BAD_INPUT, "%s: %s", source_name(matching->files[side].path), question);
    free(question);
}

static void ask_about_strays(const Matching *matching, size_t part, Side side, Error *error) {
    const FileSide *file = &matching->files[side];
    const ColumnType *const *types = matching->pairs[part].types;
    char *question = null_question_about_strays(
        types[side], types[file->any_null_matters ? side : other_side(side)], &file->options);
    if (question) {
        error_set(error, STATUS_BAD_INPUT, "%s: %s", source_name(file->path), question);
    }
    free(question);
}

/* A word that only one side has matches nothing either way. */
static Status check_words(const Matching *matching, Error *error) {
    for (size_t part = 0; part < matching->shape.parts; part++) {
        const ColumnPair *pair = &matching->pairs[part];
        for (Side side = LEFT; side < SIDES; side++) {
            const ColumnType *other = pair->types[other_side(side)];
            const KeyReading *others = &matching->shape.readings[other_side(side)][part];
            NullWords met = (other->bare_words & ~others->bare_nulls) |
                            (other->quoted_words & ~others->quoted_nulls) | other->literal_words |
                            (NullWords)other->has_empty_nulls << NULL_WORD_EMPTY;
            NullWords words =
                reading_doubtful_words(pair, &matching->shape.readings[side][part], side) &
                (matching->files[side].any_null_matters ? ~0U : met);
            if (words) {
                ask_about_words(matching, part, side, words, error);
            }
            ask_about_strays(matching, part, side, error);
        }
    }
    return error->status;
}

/* Returns false if neither side lacks a notation. */
static bool ask_about_notation(const Matching *matching, const char *cause, Error *error) {
    for (size_t part = 0; part < matching->shape.parts; part++) {
        for (Side side = LEFT; side < SIDES; side++) {
            const char *option = reading_lacks(&matching->pairs[part], side);
            bool is_mark = option && strcmp(option, "decimal-mark") == 0;
            if (option) {
                error_set(error, STATUS_BAD_INPUT,
                          "%s: the %s of %s can be read in two ways. Add --%s%s %s, or --key-type "
                          "strict to take them as they are written",
                          cause, is_mark ? "numbers" : "dates",
                          source_name(matching->files[side].path),
                          file_side_prefix(&matching->files[side], side), option,
                          is_mark ? "point or comma" : "dmy or mdy");
                return true;
            }
        }
    }
    return false;
}

static void try_doubtful(Matching *matching, Error *error) {
    bool needs_loss = false;
    for (size_t part = 0; part < matching->shape.parts; part++) {
        needs_loss |= readings_share_doubt(&matching->pairs[part]);
    }
    bool is_wanted = matching->rules->key_type == KEY_TYPE_LOOSE;
    ExtraMatch extra = {0};
    KeyShape looser;
    for (int variant = 0; variant < DOUBTFUL_VARIANTS && !extra.found; variant++) {
        looser = matching->shape;
        if (loosen(matching, variant, &looser)) {
            extra = extra_match_find(matching->cluster, matching->spools, &matching->shape, &looser,
                                     needs_loss && !is_wanted);
        }
    }
    if (!extra.found) {
        return;
    }
    char *cause = memory_printf("the left key %s and the right key %s may be one value",
                                extra.keys[LEFT].text, extra.keys[RIGHT].text);
    if (!ask_about_notation(matching, cause, error) && !is_wanted) {
        error_set(error, STATUS_BAD_INPUT,
                  "%s, spelled in two ways; add --key-type loose to match such keys, or --key-type "
                  "strict to keep them apart",
                  cause);
    }
    matching->shape = looser;
    free(cause);
}

static bool fits_int64(const Matching *matching, Side side) {
    const Spool *spool = &matching->spools[side];
    const KeyReading *reading = matching->shape.readings[side];
    if (reading_is_plain(reading)) {
        return !spool->facts.types[0].exceeds_int64;
    }
    uint64_t fits = true;
    Text scratch = {0};
    for (size_t i = 0; fits && i < spool->groups.count; i++) {
        for (size_t index = 0; index < spool->groups.items[i].count; index++) {
            ChunkCursor cursor = chunk_open(spool, reading, spool->groups.items[i], index);
            for (SpooledRow row = {0}; fits && chunk_next_row(&cursor, &row);) {
                fits = row.is_null ||
                       integer_parse(reading_spell(reading, row.values[0].text, &scratch),
                                     &(int64_t){0});
            }
        }
        heartbeat();
    }
    free(scratch.data);
    cluster_min(matching->cluster, &fits, 1);
    return fits;
}

/* --key-type number does not say which mark is the decimal one. */
static void check_marks(const Matching *matching, Error *error) {
    for (size_t part = 0; part < matching->shape.parts; part++) {
        for (Side side = LEFT; side < SIDES; side++) {
            const ColumnType *type = matching->pairs[part].types[side];
            if ((type->quirks & QUIRK_SEPARATED) && reading_lacks(&matching->pairs[part], side)) {
                ask_about_notation(matching, "--key-type number", error);
            }
        }
    }
}

static void finish(Matching *matching, Dataset *dataset) {
    KeyShape *shape = &matching->shape;
    for (size_t part = 0; part < shape->parts; part++) {
        KeyReading readings[] = {shape->readings[LEFT][part], shape->readings[RIGHT][part]};
        shape->is_number[part] = readings_give_numbers(&matching->pairs[part], readings);
        for (Side side = LEFT; side < SIDES; side++) {
            const ColumnType *type = matching->pairs[part].types[side];
            dataset->has_null_keys |= matching->spools[side].facts.null_rows ||
                                      reading_finds_nulls(&readings[side], type);
        }
    }
    shape->is_integer = shape->parts == 1 && shape->is_number[0] && fits_int64(matching, LEFT) &&
                        fits_int64(matching, RIGHT);
    dataset->shape = *shape;
}

Status matching_choose(const Cluster *cluster, const FileSide files[SIDES], const LoadRules *rules,
                       const Spool spools[SIDES], Dataset *dataset, Error *error) {
    Matching matching = {cluster, files, rules, spools, .shape.parts = spools[LEFT].facts.parts};
    for (size_t part = 0; part < matching.shape.parts; part++) {
        matching.pairs[part] =
            column_pair(&spools[LEFT].facts.types[part], &spools[RIGHT].facts.types[part],
                        (Notation[]){spools[LEFT].facts.notation, spools[RIGHT].facts.notation},
                        rules->key_type);
    }
    loosen(&matching, STRICT, &matching.shape);
    if (check_words(&matching, error) != STATUS_OK) {
        return error->status;
    }
    KeyShape certain = matching.shape;
    if (rules->key_type == KEY_TYPE_NUMBER) {
        check_marks(&matching, error);
    } else if (loosen(&matching, CERTAIN, &certain) &&
               extra_match_find(cluster, spools, &matching.shape, &certain, false).found) {
        matching.shape = certain;
    }
    if (rules->key_type == KEY_TYPE_DETECT || rules->key_type == KEY_TYPE_LOOSE) {
        try_doubtful(&matching, error);
    }
    finish(&matching, dataset);
    return error->status;
}
