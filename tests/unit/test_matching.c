/* Which keys of two files match: one value in two spellings, and words that may mean NULL. */
#include "datasets/load/load.h"
#include "datasets/values/number.h"
#include "tests/unit/support/duck.h"
#include "tests/unit/support/reading.h"
#include "tests/unit/support/sql_case.h"
#include "tests/unit/support/support.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const ONLY_EMPTY[] = {""};

static const char *const QUOTED_NULL[] = {"", "\"NULL\""};

#define HEX_20 "0123456789ABCDEF0123"

/* Keys are parted by ~, and after a leading ! the other column is quoted. The result is the
 * matching pairs and the left NULLs, or a message. */
static const struct {
    const char *left, *right, *expected;
    struct {
        KeyType key_type;
        FileOptions options;
    } said;
} CASES[] = {
    /* Numbers. */
    {"1e+05~1.5E3~25e-1~+3~.5~-.25~7.", "100000~1500~2.5~3~0.5~-0.25~7", "7 0;", {0}},
    {"1.2345678901234567890123e+22",
     "12345678901234567890123~12345678901234567890124",
     "1 0;",
     {0}},
    {"1e21~0E-10", "1000000000000000000000~0", "2 0;", {0}},
    {"0E9~1E2~JFK", "0E8~10E1~JFK", "1 0;", {0}},
    {"01~10", "1~10", "the left key '01' and the right key '1' may be one", {0}},
    {"01~10", "1~10", "2 0;", {.key_type = KEY_TYPE_LOOSE}},
    {"01~10", "1~10", "1 0;", {.key_type = KEY_TYPE_STRICT}},
    {"01~10", "1~10", "2 0;", {.key_type = KEY_TYPE_NUMBER}},
    {"01234~10001", "10001~20002", "1 0;", {0}},
    {"007~07~7", "007~07", "2 0;", {0}},
    {"001", "00001", "add --key-type loose", {0}},
    {"1.1~1.10~1.2.3", "1.1~1.2.3", "2 0;", {0}},
    {"2.0~3~other", "2~3", "add --key-type loose", {0}},
    {"007~A12~B3~C4~D5", "7~A12", "the left key '007' and the right key '7' may be one", {0}},
    {"007~A12~B3~C4~D5", "7~A12", "2 0;", {.key_type = KEY_TYPE_LOOSE}},
    {"1.0~2.0", "1~2~A3", "add --key-type loose", {0}},
    {"007~7~A1", "007~7~A1", "3 0;", {0}},
    {"7~7.0", "7", "1 0;", {.key_type = KEY_TYPE_TEXT}},
    {"1,000~12,345,678~1,00,000", "1000~12345678~100000", "3 0;", {0}},
    {"1,5~1.234,5~1\u00a0000", "1.5~1234.5~1000", "3 0;", {0}},
    {"1,000~999", "1000~999", "--left-decimal-mark point or comma", {0}},
    {"1,000~999", "1000~999", "--left-decimal-mark point or comma", {.key_type = KEY_TYPE_NUMBER}},
    {"1,000~999", "1000~999", "2 0;", {.options = {.notation.mark = MARK_POINT}}},
    {"1,000~999", "1~999", "2 0;", {.options = {.notation.mark = MARK_COMMA}}},
    {"1.000~999", "1000~999", "--left-decimal-mark", {0}},
    {"1.000~999", "1000~999", "2 0;", {.options = {.notation.mark = MARK_COMMA}}},
    {"1.000~999", "1000~999", "1 0;", {.options = {.notation.mark = MARK_POINT}}},
    {"1,000~2,000", "1,000~1,000", "2 0;", {0}},
    {"1.500~2", "1.5~2", "2 0;", {0}},
    {"1.50~2", "1.50~A3", "1 0;", {0}},
    {"9007199254740993~1e-30", "9007199254740992", "0 0;", {0}},
    {"1.4000000000~12345678901234567890.5", "1~12345678901234567890123456", "0 0;", {0}},
    {"\u22124", "-4", "1 0;", {0}},
    {"$1,200.50~(3)~4-", "1200.5~-3~-4", "add --key-type loose", {0}},
    {"$1,200.50~(3)~4-", "1200.5~-3~-4", "3 0;", {.key_type = KEY_TYPE_LOOSE}},
    {"$5", "\u20ac5", "0 0;", {.key_type = KEY_TYPE_LOOSE}},
    {"5%~12.5%", "0.05~0.125", "2 0;", {.key_type = KEY_TYPE_LOOSE}},
    {"5%", "5", "1 0;", {.key_type = KEY_TYPE_LOOSE}},
    {"\uff11\uff12~3", "12~3", "2 0;", {.key_type = KEY_TYPE_LOOSE}},
    /* Dates. */
    {"2024-03-01~2024-03-01T06:00:00.500",
     "2024-03-01 00:00:00.000~2024-03-01 06:00:00.5",
     "2 0;",
     {0}},
    {"2024-03-01 00:30:00+01~infinity", "2024-02-29T23:30:00Z~infinity", "2 0;", {0}},
    {"2024-03-01 06:00:00.000000001", "2024-03-01 06:00:00~2024-03-01", "0 0;", {0}},
    {"2024-03-01 06:00:00 UTC", "2024-03-01 06:00:00", "add --key-type loose", {0}},
    {"2024-03-01 06:00:00+05:30", "2024-03-01 06:00:00", "1 0;", {.key_type = KEY_TYPE_LOOSE}},
    {"31/01/2024~01/02/2024", "2024-01-31~2024-02-01", "2 0;", {0}},
    {"1/31/2024 6:00:00 PM~01.02.2024~5 Mar 2024~March 6, 2024",
     "2024-01-31 18:00~2024-02-01~2024/3/5~2024-03-06",
     "4 0;",
     {0}},
    {"01/02/2024", "2024-02-01", "--left-date-order dmy or mdy", {0}},
    {"01/02/2024", "2024-01-02", "1 0;", {.options = {.notation.order = MONTH_FIRST}}},
    {"01/02/2024", "2024-01-02", "0 0;", {.options = {.notation.order = DAY_FIRST}}},
    {"01/02/2024", "02/01/2024", "0 0;", {0}},
    {"45352~20240302", "2024-03-01~2024-03-02", "add --key-type loose", {0}},
    {"45352~20240302", "2024-03-01~2024-03-02", "2 0;", {.key_type = KEY_TYPE_LOOSE}},
    {"2024-03-01~0000-00-00", "2024-03-01 00:00:00", "1 0;", {0}},
    {"01MAR2024~02MAR2024:10:00:00~Mar  3 2024  1:00AM~Monday, March 4, 2024~05-MAR-2024 "
     "10.30.00.000000 PM",
     "2024-03-01~2024-03-02 10:00~2024-03-03 01:00~2024-03-04~2024-03-05 22:30",
     "5 0;",
     {0}},
    {"1MAR24", "2024-03-01", "0 0;", {0}},
    {"20240301T100000Z~20240301T1230+0100",
     "2024-03-01T10:00:00Z~2024-03-01 11:30:00+00",
     "2 0;",
     {0}},
    {"20240301T100000.50", "2024-03-01T10:00:00.5", "1 0;", {0}},
    {"20240301T100000Z", "2024-03-01 10:00:00", "add --key-type loose", {0}},
    /* Times. */
    {"9:05~1:30 PM~10:00:00.50", "09:05:00~13:30:00~10:00:00.5", "3 0;", {0}},
    {"09:05:00~09:05:01~NULL", "09:05:00.000~09:05:01.001~NULL", "1 1;", {0}},
    {"9:05.0", "09:05:00", "0 0;", {0}},
    {"1:10~3:1~119:105", "01:10~3:1", "1 0;", {0}},
    /* Digests. */
    {"0X0123456789ABCDEF0123456789ABCDEF", "0x0123456789ABCDEF0123456789ABCDEF", "1 0;", {0}},
    {"0x" HEX_20 HEX_20, "0123456789abcdef01230123456789abcdef0123", "1 0;", {0}},
    {"\\x" HEX_20 HEX_20 HEX_20 "ABCD", HEX_20 HEX_20 HEX_20 "abcd", "1 0;", {0}},
    {HEX_20 HEX_20 "A", HEX_20 HEX_20 "a", "0 0;", {0}},
    /* Text. */
    {"'007~'010", "007~010", "add --key-type loose", {0}},
    {"'007~'010", "007~010", "2 0;", {.key_type = KEY_TYPE_LOOSE}},
    {"0x123E4567E89B12D3A456426614174000~\\x123e4567e89b12d3a456426614174000",
     "123e4567-e89b-12d3-a456-426614174000",
     "2 0;",
     {0}},
    {"{123E4567-E89B-12D3-A456-426614174000}~123e4567e89b12d3a456426614174000",
     "123e4567-e89b-12d3-a456-426614174000",
     "2 0;",
     {0}},
    {"ab~AB", "ab", "1 0;", {0}},
    {"Jose\u0301", "Jos\u00e9", "1 0;", {0}},
    {"AB  ~C", "AB~C", "add --key-type loose", {0}},
    {"AB  ~a\u00a0b", "AB~a b", "2 0;", {.key_type = KEY_TYPE_LOOSE}},
    {"AB  ~C", "AB~C", "1 0;", {.key_type = KEY_TYPE_STRICT}},
    {"AB  ~C   ", "AB  ~D   ", "1 0;", {0}},
    {"t~f", "True~False", "add --key-type loose", {0}},
    {"t~f", "1~0", "2 0;", {.key_type = KEY_TYPE_LOOSE}},
    {"F~M", "f~m", "0 0;", {0}},
    {"=\"007\"~=\"A1\"", "007~A1", "2 0;", {.key_type = KEY_TYPE_LOOSE}},
    {"123E4567E89B12D3A456426614174000~12345678901234567890123456789012",
     "123e4567e89b12d3a456426614174000",
     "1 0;",
     {0}},
    /* NULL. */
    {"1~undefined~NA", "1~undefined", "add --null '' --null NA --null undefined if it does", {0}},
    {"1~undefined", "1~undefined", "2 0;", {.options = {.nulls = ONLY_EMPTY, .null_count = 1}}},
    {"1~undefined", "1~2", "1 0;", {0}},
    {"1~other", "1~other", "2 0;", {0}},
    {"1.5~-nan", "1.5~-nan", "1 1;", {0}},
    {"1~#NULL!~(blank)~\\\\N", "1~#NULL!~(blank)~\\\\N", "1 3;", {0}},
    {"1~2.0~NA~#N/A~\"\"~-", "1~2~NA", "2 4;", {0}},
    {"2024-03-01~NaT", "2024-03-01~NaT", "1 1;", {0}},
    {"aa~NULL", "aa~NULL", "add --null '' --null NULL if it does", {0}},
    {"aa~NULL", "aa~NULL", "2 0;", {.options = {.nulls = ONLY_EMPTY, .null_count = 1}}},
    {"aa~NULL", "aa", "1 0;", {0}},
    {"NA~DE", "NA~FR", "1 0;", {0}},
    {"NA~N14228", "NA~N14228", "may mean NULL", {0}},
    {"\"DE\"~NA~\"NA\"", "\"DE\"~NA~\"NA\"", "2 1;", {0}},
    {"!\"aa\"~\"NULL\"", "!\"aa\"~\"NULL\"", "--null NULL --null '\"NULL\"' if it does", {0}},
    {"!\"aa\"~\"\\N\"", "!\"aa\"~\"\\N\"", "--null '\"\\N\"' if it does", {0}},
    {"!\"aa\"~\"NULL\"",
     "!\"aa\"~\"NULL\"",
     "1 1;",
     {.options = {.nulls = QUOTED_NULL, .null_count = 2}}},
    {"!\"aa\"~\"NULL\"",
     "!\"aa\"~\"NULL\"",
     "2 0;",
     {.options = {.nulls = ONLY_EMPTY, .null_count = 1}}},
    {"!\"aa\"~\"NULL\"", "!\"aa\"", "1 0;", {0}},
    {"!\"aa\"~\"NULL\"~", "!\"aa\"~\"NULL\"~", "2 1;", {0}},
    {"\"aa\"~\"NULL\"", "\"aa\"~\"NULL\"", "2 0;", {0}},
    {"aa~", "aa~", "1 1;", {0}},
    {"aa~", "aa~", "an empty key may be NULL or", {.options = {.delimiter = '\t'}}},
    {"aa~", "aa", "1 1;", {.options = {.delimiter = '\t'}}},
    {"1~", "1~", "1 1;", {.options = {.delimiter = '\t'}}},
    {"aa~~\\N", "aa~~\\N", "2 1;", {.options = {.delimiter = '\t'}}},
};

static char *write_keys(const char *folder, const char *name, const char *keys, char delimiter) {
    Text file = {0};
    const char *other = *keys == '!' ? "\"x\"" : "x";
    text_printf(&file, "v%ck\n%s%c", delimiter, other, delimiter);
    for (keys += *keys == '!'; *keys; keys++) {
        *keys == '~' ? text_printf(&file, "\n%s%c", other, delimiter)
                     : text_printf(&file, "%c", *keys);
    }
    char *path = support_write_file(folder, name, file.data, file.length);
    free(file.data);
    return path;
}

static char *count_matches(const Dataset *dataset) {
    const Shard *left = dataset->tables[LEFT].shards;
    const Shard *right = dataset->tables[RIGHT].shards;
    size_t pairs = 0;
    for (size_t i = 0; i < left->keyed.count; i++) {
        for (size_t j = 0; j < right->keyed.count; j++) {
            pairs += left->keyed.rows[i].key == right->keyed.rows[j].key;
        }
    }
    return memory_printf("%zu %zu;", pairs, left->nulls.count);
}

static char *match_by_join(const FileSide files[SIDES], KeyType key_type) {
    Cluster cluster = cluster_alone();
    LoadRules rules = {key_type, 1, GIB, .method = METHOD_EXACT};
    Dataset dataset = {0};
    Error error = {0};
    char *result = load_files(&cluster, files, &rules, &dataset, &error) == STATUS_OK
                       ? count_matches(&dataset)
                       : text_copy(error.message);
    assert_true(error.status || dataset.shape.is_integer == (dataset.encode_seconds == 0));
    dataset_free(&dataset);
    return result;
}

static void write_case(const char *folder, size_t index, FileSide files[SIDES]) {
    FileOptions options = CASES[index].said.options;
    options.delimiter = (char)(options.delimiter ? options.delimiter : ';');
    files[LEFT] = (FileSide){write_keys(folder, "left", CASES[index].left, options.delimiter), "k",
                             .options = options};
    files[RIGHT] = (FileSide){write_keys(folder, "right", CASES[index].right, options.delimiter),
                              "k", .options = options};
}

static void keys_match_by_value_or_ask(void **state) {
    (void)state;
    char *folder = support_make_folder();
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        FileSide files[SIDES];
        write_case(folder, i, files);
        char *result = match_by_join(files, CASES[i].said.key_type);
        if (!strstr(result, CASES[i].expected)) {
            print_error("%s against %s: %s\n", CASES[i].left, CASES[i].right, result);
        }
        assert_reads_as(result, CASES[i].expected);
        free((char *)files[LEFT].path);
        free((char *)files[RIGHT].path);
    }
    support_remove_folder(folder);
}

static bool sql_agrees(const char *joined, const char *csv, const Error *error) {
    char *end = NULL;
    unsigned long pairs = strtoul(joined, &end, 10);
    if (end == joined) {
        return error->status == STATUS_BAD_INPUT;
    }
    return csv && strtoul(csv + strlen("n\n"), NULL, 10) == pairs;
}

static void sql_matches_the_keys_that_a_join_does(void **state) {
    (void)state;
    duck_close(support_open_duck(1, 0));
    char *folder = support_make_folder();
    char *path = memory_printf("%s/query.sql", folder);
    size_t disagreements = 0;
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        FileSide files[SIDES];
        write_case(folder, i, files);
        const TableRequest tables[] = {{"l", files[LEFT].path, .options = files[LEFT].options},
                                       {"r", files[RIGHT].path, .options = files[RIGHT].options}};
        /* Where the choice is the user's, every choice is tried. */
        bool is_open = strstr(CASES[i].expected, "--") || strstr(CASES[i].expected, "may be one");
        for (KeyType key_type = KEY_TYPE_DETECT; key_type <= KEY_TYPE_STRICT; key_type++) {
            if (key_type == KEY_TYPE_NUMBER || (!is_open && key_type != CASES[i].said.key_type)) {
                continue;
            }
            Error error = {0};
            char *joined = match_by_join(files, key_type);
            char *csv = sql_case_run(&(SqlRequest){path, tables, SIDES, key_type, .threads = 1},
                                     "select count(*) n from l join r using (k)", &error);
            if (!sql_agrees(joined, csv, &error)) {
                print_error("%s against %s, key type %d: join gives %s, and SQL %s\n",
                            CASES[i].left, CASES[i].right, key_type, joined,
                            csv ? csv : error.message);
                disagreements++;
            }
            free(csv);
            free(joined);
        }
        free((char *)files[LEFT].path);
        free((char *)files[RIGHT].path);
    }
    free(path);
    support_remove_folder(folder);
    assert_int_equal(disagreements, 0);
}

/* Moving the point and making up for it in the exponent changes nothing. */
static void exponents_are_exact(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        Random random = {seed << 32};
        Text digits = {0};
        text_printf(&digits, "%" PRIu64 "%0*d", random_next(&random) >> random_below(&random, 64),
                    (int)random_below(&random, 20), 0);
        text_printf(&digits, "%" PRIu64, random_below(&random, 3));
        int point = (int)random_below(&random, digits.length - 1) + 1;
        int moved = (int)random_below(&random, digits.length + 1);
        char *plain = memory_printf("-000%.*s.%s", point, digits.data, digits.data + point);
        char *scientific =
            memory_printf("-%.*s.%se%+d", moved, digits.data, digits.data + moved, point - moved);
        Text spellings[2] = {0};
        Number number;
        decimal_spell(decimal_parse(span_of(plain)), &spellings[0]);
        assert_true(number_parse(span_of(scientific), MARK_POINT, &number));
        number_spell(&number, false, &spellings[1]);
        assert_string_equal(spellings[0].data, spellings[1].data);
        free(spellings[0].data);
        free(spellings[1].data);
        free(scientific);
        free(plain);
        free(digits.data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_match_by_value_or_ask),
        cmocka_unit_test(sql_matches_the_keys_that_a_join_does),
        cmocka_unit_test(exponents_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
