#include "datasets/keys/reading.h"

static const Quirks DOUBTS = QUIRK_LEADING_ZERO | QUIRK_LEDGER | QUIRK_AFFIX | QUIRK_SHORT_YEAR;
static const Quirks SPACING = QUIRK_PADDED | QUIRK_LOOKALIKE;

static uint64_t count_of(const ColumnType *type, ValueKind kind) {
    uint64_t numbers = type->numbers + type->kinds[KIND_NUMBER];
    /* Among millions of UUIDs without dashes, some have no letter. */
    if (type->kinds[KIND_UUID] && range_is_one_value(type->lengths, type->lengths)) {
        return kind == KIND_NUMBER ? 0 : type->kinds[kind] + (kind == KIND_UUID ? numbers : 0);
    }
    return kind == KIND_NUMBER ? numbers : type->kinds[kind];
}

bool reading_is_all(const ColumnType *type, ValueKind kind) {
    return count_of(type, kind) == type->numbers + type->others;
}

/* The kind of all values but a few words. Strays such as 1.2.3 or 12A show a column of codes, but
 * MySQL's 0000-00-00 does not. */
static ValueKind main_kind(const ColumnType *type) {
    bool has_codes = type->stray_count > MOST_STRAYS;
    for (size_t i = 0; i < type->stray_count && !has_codes; i++) {
        has_codes = strpbrk(type->strays[i], "123456789") != NULL;
    }
    for (ValueKind kind = KIND_NUMBER; kind < KINDS && !has_codes; kind++) {
        uint64_t count = count_of(type, kind);
        if (count && type->kinds[KIND_TEXT] <= (kind == KIND_TRUTH ? 0 : count) &&
            count + type->kinds[KIND_TEXT] == type->numbers + type->others) {
            return kind;
        }
    }
    return KIND_TEXT;
}

static bool is_typed(const ColumnType *type) {
    return reading_is_all(type, KIND_NUMBER) || reading_is_all(type, KIND_MOMENT) ||
           reading_is_all(type, KIND_TIME) || reading_is_all(type, KIND_UUID);
}

/* No word is a value among numbers, dates, times or UUIDs. */
static bool holds_no_words(const ColumnPair *pair) {
    const ColumnType *const *types = pair->types;
    return pair->key_type == KEY_TYPE_NUMBER ||
           (is_typed(types[0]) && is_typed(types[1]) &&
            types[0]->numbers + types[0]->others + types[1]->numbers + types[1]->others > 0);
}

/* The mark that a side's numbers must have. Points that could be either are taken for decimal
 * ones, unless the other side writes commas. */
static DecimalMark mark_of(const ColumnPair *pair, Side side) {
    const ColumnType *type = pair->types[side];
    if (pair->said[side].mark || type->defies_mark[MARK_POINT] || type->defies_mark[MARK_COMMA]) {
        return pair->said[side].mark           ? pair->said[side].mark
               : type->defies_mark[MARK_COMMA] ? MARK_POINT
                                               : MARK_COMMA;
    }
    bool is_open = (type->quirks & QUIRK_SEPARATED) ||
                   (type->has_fractions && pair->types[!side]->defies_mark[MARK_POINT]);
    return is_open ? MARK_UNKNOWN : MARK_POINT;
}

/* A side whose dates could be either is written as the other side's are. */
static DateOrder order_of(const ColumnPair *pair, Side side) {
    for (unsigned i = 0; i < 2; i++) {
        const ColumnType *type = pair->types[side ^ i];
        if (!(type->quirks & QUIRK_YEAR_LAST)) {
            return i ? ORDER_UNKNOWN : DAY_FIRST;
        }
        if (pair->said[side ^ i].order) {
            return pair->said[side ^ i].order;
        }
        if (type->defies_order[DAY_FIRST] != type->defies_order[MONTH_FIRST]) {
            return type->defies_order[DAY_FIRST] ? MONTH_FIRST : DAY_FIRST;
        }
    }
    return ORDER_UNKNOWN;
}

Notation reading_notation(const ColumnType *type, Notation said) {
    ColumnPair pair = {{type, type}, {said, said}, KEY_TYPE_DETECT};
    return (Notation){mark_of(&pair, LEFT), order_of(&pair, LEFT)};
}

/* As 1.000 is beside whole numbers: nothing in either column shows what the point means. */
static bool may_have_thousands_points(const ColumnPair *pair, Side side) {
    const ColumnType *type = pair->types[side];
    return !pair->said[side].mark && type->has_fractions && !type->defies_mark[MARK_COMMA] &&
           !type->defies_mark[MARK_POINT] && !pair->types[!side]->has_fractions;
}

const char *reading_lacks(const ColumnPair *pair, Side side) {
    ValueKind kind = main_kind(pair->types[side]);
    if (kind == KIND_NUMBER && (!mark_of(pair, side) || may_have_thousands_points(pair, side))) {
        return "decimal-mark";
    }
    return kind == KIND_MOMENT && !order_of(pair, side) ? "date-order" : NULL;
}

void readings_strict(const ColumnPair *pair, KeyReading readings[2]) {
    bool are_plain =
        pair->key_type != KEY_TYPE_TEXT && !pair->types[0]->others && !pair->types[1]->others;
    bool says_comma = pair->said[0].mark == MARK_COMMA || pair->said[1].mark == MARK_COMMA;
    bool are_numbers =
        reading_is_all(pair->types[0], KIND_NUMBER) && reading_is_all(pair->types[1], KIND_NUMBER);
    bool is_told = pair->key_type == KEY_TYPE_NUMBER ||
                   (says_comma && are_numbers && pair->key_type != KEY_TYPE_TEXT &&
                    !((pair->types[0]->quirks | pair->types[1]->quirks) & DOUBTS));
    for (Side side = LEFT; side < SIDES; side++) {
        const ColumnType *type = pair->types[side];
        KeyReading *reading = &readings[side];
        *reading = (KeyReading){.drops_affix = is_told};
        if (holds_no_words(pair)) {
            reading->bare_nulls = reading->quoted_nulls = ~0U;
        } else if (type->others && !type->has_unquoted) {
            reading->bare_nulls = ~0U << FIRST_NULL_WORD; /* R quotes every text, but not NA */
        }
        are_plain &= holds_no_words(pair) || !(type->bare_words | type->quoted_words);
        if (is_told &&
            (says_comma || (type->quirks & ~(Quirks)(QUIRK_LEADING_ZERO | QUIRK_PADDED)))) {
            reading->notation.mark = mark_of(pair, side) ? mark_of(pair, side) : MARK_POINT;
        }
    }
    readings[0].kind = readings[1].kind = are_plain || is_told ? KIND_NUMBER : KIND_TEXT;
}

/* Whether equal values are sure to be written alike already. */
static bool is_uniform(const ColumnPair *pair, ValueKind kind) {
    const ColumnType *a = pair->types[0];
    const ColumnType *b = pair->types[1];
    Quirks quirks = a->quirks | b->quirks;
    bool has_one_length = range_is_one_value(a->lengths, b->lengths);
    if (kind == KIND_MOMENT || kind == KIND_TIME || kind == KIND_UUID) {
        return range_is_one_value(a->styles, b->styles) &&
               (has_one_length || !(quirks & (QUIRK_TRAILING_ZERO | QUIRK_PADDED))) &&
               (order_of(pair, 0) == order_of(pair, 1) || kind != KIND_MOMENT);
    }
    return kind == KIND_NUMBER && has_one_length && !(quirks & ~(Quirks)QUIRK_LEADING_ZERO) &&
           !a->has_fractions && !b->has_fractions;
}

bool readings_certain(const ColumnPair *pair, KeyReading readings[2]) {
    const ColumnType *const *types = pair->types;
    Quirks quirks = types[0]->quirks | types[1]->quirks;
    ValueKind kind = main_kind(types[0]) == main_kind(types[1]) ? main_kind(types[0]) : KIND_TEXT;
    bool is_sure = kind != KIND_TEXT && kind != KIND_TRUTH && !(quirks & DOUBTS) &&
                   !(types[0]->quirks & types[1]->quirks & QUIRK_BARE_EXPONENT);
    for (Side side = LEFT; side < SIDES; side++) {
        is_sure &= kind == KIND_NUMBER ? reading_is_all(types[side], kind) && mark_of(pair, side)
                                       : kind != KIND_MOMENT || order_of(pair, side);
    }
    if (readings[0].kind == KIND_NUMBER || (is_sure && is_uniform(pair, kind)) ||
        (!is_sure && !(quirks & QUIRK_DECOMPOSED))) {
        return false;
    }
    for (Side side = LEFT; side < SIDES; side++) {
        readings[side].kind = is_sure ? kind : KIND_TEXT;
        readings[side].normalization = is_sure ? NORMALIZE_NOTHING : NORMALIZE_ACCENTS;
        readings[side].notation = (Notation){mark_of(pair, side), order_of(pair, side)};
    }
    return true;
}

/* A spreadsheet rewrites those codes of a column that look like numbers, and leaves the rest. */
static bool has_numbers_among_codes(const ColumnPair *pair) {
    ValueKind a = main_kind(pair->types[0]);
    ValueKind b = main_kind(pair->types[1]);
    return a == KIND_TEXT && b == KIND_TEXT
               ? pair->types[0]->numbers || pair->types[1]->numbers
               : (a == KIND_TEXT && b == KIND_NUMBER) || (a == KIND_NUMBER && b == KIND_TEXT);
}

/* Numbers may stand for dates, and 0 and 1 for false and true. */
static ValueKind doubtful_kind(const ColumnPair *pair) {
    if (has_numbers_among_codes(pair)) {
        return KIND_NUMBER;
    }
    ValueKind a = main_kind(pair->types[0]);
    ValueKind b = main_kind(pair->types[1]);
    return a == b || b == KIND_NUMBER ? a : a == KIND_NUMBER ? b : KIND_TEXT;
}

static bool has_doubt(const ColumnPair *pair, ValueKind kind) {
    const ColumnType *const *types = pair->types;
    Quirks quirks = types[0]->quirks | types[1]->quirks;
    if (reading_lacks(pair, 0) || reading_lacks(pair, 1) || kind == KIND_TRUTH) {
        return true;
    }
    if (kind == KIND_NUMBER) {
        return (types[0]->others || types[1]->others) && !is_uniform(pair, kind);
    }
    return kind == KIND_MOMENT ? !is_uniform(pair, kind) : (quirks & SPACING) != 0;
}

/* Bits 0 and 1 of the variant choose each side's notation, and bit 2 takes affixes at face value.
 */
bool readings_doubtful(const ColumnPair *pair, unsigned variant, KeyReading readings[2]) {
    const ColumnType *const *types = pair->types;
    ValueKind kind = doubtful_kind(pair);
    Quirks quirks = types[0]->quirks | types[1]->quirks;
    bool drops_affix = kind == KIND_MOMENT
                           ? (quirks & QUIRK_ZONE) && (types[0]->numbers || types[1]->numbers ||
                                                       (quirks & QUIRK_NO_ZONE))
                           : (types[0]->quirks ^ types[1]->quirks) & QUIRK_AFFIX;
    /* A column of codes is not searched for every habit, so what it shows of them is chance. */
    bool has_codes = has_numbers_among_codes(pair);
    drops_affix &= !has_codes;
    bool shares_order =
        kind == KIND_MOMENT && (types[0]->quirks & types[1]->quirks & QUIRK_YEAR_LAST);
    unsigned choices = (drops_affix ? 4U : 0U) | (reading_lacks(pair, 0) ? 1U : 0U) |
                       (reading_lacks(pair, 1) && !shares_order ? 2U : 0U);
    if ((variant & ~choices) || !has_doubt(pair, kind)) {
        return false;
    }
    for (Side side = LEFT; side < SIDES; side++) {
        bool is_second = variant >> (shares_order ? 0 : side) & 1;
        KeyReading *reading = &readings[side];
        reading->kind = kind;
        reading->notation = reading_lacks(pair, side)
                                ? (Notation){is_second ? MARK_COMMA : MARK_POINT,
                                             is_second ? MONTH_FIRST : DAY_FIRST}
                                : (Notation){mark_of(pair, side), order_of(pair, side)};
        if (has_codes && main_kind(types[side]) == KIND_TEXT) {
            reading->notation.mark = MARK_POINT;
        }
        reading->normalization =
            quirks & (SPACING | QUIRK_DECOMPOSED) ? NORMALIZE_SPACES : NORMALIZE_NOTHING;
        reading->drops_affix = drops_affix;
        reading->takes_at_face = variant & 4;
    }
    return true;
}

KeyReading reading_alone(const ColumnType *type, Notation said, KeyType key_type) {
    ColumnPair pair = column_pair(type, type, (Notation[]){said, said}, key_type);
    KeyReading readings[2];
    readings_strict(&pair, readings);
    if (pair.key_type != KEY_TYPE_TEXT) {
        readings_certain(&pair, readings);
    }
    if (key_type == KEY_TYPE_LOOSE) {
        readings_doubtful(&pair, 0, readings);
    }
    return readings[0];
}

static bool has_sure_kind(const ColumnType *type, ValueKind kind, KeyType key_type) {
    bool mixes_zones = (type->quirks & QUIRK_ZONE) && (type->quirks & QUIRK_NO_ZONE);
    bool has_doubts = mixes_zones || (type->quirks & (DOUBTS | QUIRK_BARE_EXPONENT));
    bool contradicts_itself =
        kind == KIND_NUMBER ? type->defies_mark[MARK_POINT] && type->defies_mark[MARK_COMMA]
                            : type->defies_order[DAY_FIRST] && type->defies_order[MONTH_FIRST];
    return key_type != KEY_TYPE_TEXT && !type->is_text && reading_is_all(type, kind) &&
           !contradicts_itself && (key_type == KEY_TYPE_LOOSE || !has_doubts);
}

ValueKind reading_typed(const ColumnType *type, Notation said, KeyType key_type,
                        KeyReading *reading, const char **lacks) {
    /* One option serves all the columns of a file, so it may have been meant for another. */
    said.mark = type->defies_mark[said.mark] ? MARK_UNKNOWN : said.mark;
    said.order = type->defies_order[said.order] ? ORDER_UNKNOWN : said.order;
    const ColumnPair pair = {{type, type}, {said, said}, KEY_TYPE_DETECT};
    ValueKind kind = main_kind(type);
    bool is_typed = kind != KIND_TEXT && kind != KIND_UUID && has_sure_kind(type, kind, key_type);
    *lacks = is_typed ? reading_lacks(&pair, LEFT) : NULL;
    *reading = reading_alone(type, said, *lacks || type->is_text ? KEY_TYPE_TEXT : key_type);
    if (!is_typed || *lacks) {
        if (key_type != KEY_TYPE_LOOSE) { /* a text must equal the literal that it was written as */
            reading->kind = KIND_TEXT;
            reading->normalization = NORMALIZE_NOTHING;
        }
        return KIND_TEXT;
    }
    reading->kind = kind;
    reading->notation = reading_notation(type, said);
    reading->drops_affix = kind == KIND_NUMBER;
    return kind;
}

bool readings_share_doubt(const ColumnPair *pair) {
    return has_numbers_among_codes(pair) || (pair->types[0]->quirks & pair->types[1]->quirks &
                                             (DOUBTS | SPACING | QUIRK_BARE_EXPONENT));
}

NullWords reading_doubtful_words(const ColumnPair *pair, const KeyReading *reading, Side side) {
    const ColumnType *type = pair->types[side];
    bool has_only_codes = !pair->types[0]->has_non_codes && !pair->types[1]->has_non_codes;
    NullWords words = (type->bare_words & ~reading->bare_nulls & ~0U << FIRST_NULL_WORD) |
                      (column_type_idly_quoted(type) & ~reading->quoted_nulls);
    return (has_only_codes ? words & ~(1U << NULL_WORD_NA) : words) |
           (type->has_empty_nulls && !holds_no_words(pair) ? 1U << NULL_WORD_EMPTY : 0);
}

bool readings_give_numbers(const ColumnPair *pair, const KeyReading readings[2]) {
    bool all = true;
    for (Side side = LEFT; side < SIDES; side++) {
        const ColumnType *type = pair->types[side];
        DecimalMark mark = readings[side].notation.mark;
        all &= readings[side].kind == KIND_NUMBER && reading_is_all(type, KIND_NUMBER) &&
               !(mark && type->defies_mark[mark]) &&
               (readings[side].drops_affix || !(type->quirks & QUIRK_AFFIX));
    }
    return all;
}
