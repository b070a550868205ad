/* The file reader: known forms, random tables written in every dialect, and random bytes. */
#include "datasets/keys/column_type.h"
#include "datasets/profile/periods.h"
#include "harness/suite/sweep.h"
#include "kernels/base/memory.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>
#include <string.h>

static char *folder;

static Status append_row(void *context, const Value *values, Error *error) {
    (void)error;
    text_printf(context, values[0].is_null ? "NULL;" : "[%.*s];", (int)values[0].text.length,
                values[0].text.data);
    return STATUS_OK;
}

/* One column as "[a];NULL;", or the error's message. The caller frees it. */
static char *read_column(Span bytes, const char *column, FileOptions options) {
    char *path = support_write_file(folder, "table", bytes.data, bytes.length);
    Words wanted = words_split(column);
    TableFile file;
    Error error = {0};
    Text read = {0};
    size_t index = 0;
    text_add(&read, "", 0);
    if (table_file_open(&file, path, "t", &options, &wanted, &error) == STATUS_OK &&
        table_file_find(&file, column, &index, &error) == STATUS_OK) {
        table_file_read(&file, &index, 1, append_row, &read, &error);
    }
    if (error.status != STATUS_OK) {
        read.length = 0;
        text_printf(&read, "%s", error.message);
    }
    table_file_close(&file);
    words_free(&wanted);
    free(path);
    return read.data;
}

static const char *const NA[] = {"NA"};

static const struct {
    const char *bytes, *column, *expected;
    FileOptions options;
} FORMS[] = {
    {"id,k\n1,a\n2,\n3,\"\"\n", "k", "[a];NULL;[];", {0}},
    {"\xef\xbb\xbf k ,id\r\na,1\r\n\r\nb,2", "K", "[a];[b];", {0}},
    {"id,k\r1,a\r2,b\r", "k", "[a];[b];", {0}},
    {"Sales, March\n\nid;k\n1;1,5\n;\n2;b\n", "k", "[1,5];[b];", {0}},
    {"sep=;\nid;k\n1;a\n", "2", "[a];", {.header = true}},
    {"Report,,\nid,k,x\n1,a,x\n,,\n", "2", "[a];", {.header = true}},
    {"k\na\n\nb\n", "k", "[a];NULL;[b];", {0}},
    {"k\na|b\nc|d\n", "k", "[a|b];[c|d];", {0}},
    {"a,b\n1,\n,\n,2\n", "a", "[1];NULL;NULL;", {0}},
    {"1,\"\\N\"\n2,\\N\n", "2", "[\\N];NULL;", {0}},
    {"1,\"NA\"\n2,NA\n3,\n", "2", "[NA];NULL;[];", {.nulls = NA, .null_count = 1}},
    {"1,\"a\n\"\"b\"\", c\"\n2, x \n", "2", "[a\n\"b\", c];[ x ];", {0}},
    {"1\ta\\tb\n2\t\\N\n3\t\\\\N\n4\t\"q\n", "2", "[a\tb];NULL;[\\N];[\"q];", {0}},
    {"1\t\n2\t\\N\n", "2", "[];NULL;", {.format = FORMAT_POSTGRES_TEXT}},
    {"id\tk\n1\t\"a\tb\"\n2\tc:\\t\n", "k", "[a\tb];[c:\\t];", {0}},
    {"1\001a,b\n2\001\\N\n", "2", "[a,b];NULL;", {0}},
    {"1|a, b, c|\n2|5\" d|\n", "2", "[a, b, c];[5\" d];", {0}},
    {"1\t\"5 inch\n2\tpipe\"\n3\tx\n", "2", "[\"5 inch];[pipe\"];[x];", {0}},
    {"1\001\"a\"\n", "2", "[\"a\"];", {0}},
    {"user\tx\nCORP\\tom\t1\nCORP\\sam\t2\n", "user", "[CORP\\tom];[CORP\\sam];", {0}},
    {"Region,,\nid,region,n\n1,5,9\n", "region", "[5];", {0}},
    {"id, k\n1, a b\n2, \n", "k", "[a b];NULL;", {0}},
    {"1\n2\n\\.\n", "1", "[1];[2];", {.format = FORMAT_POSTGRES_TEXT}},
    {"", "3", "", {0}},
    {"user\tx\nCORP\\tom\t1\n",
     "user",
     "t, line 2: a backslash in column user may or may not",
     {0}},
    {"1\t\"a\"\n", "2", "t, line 1: the quotes in \"a\" may or may not", {0}},
    {"1\ta\tX\n2\tb\n3\tc\n4\td\n", "1", "t, line 2: the row has 2 field(s)", {0}},
    {"1,\n2,\\N\n",
     "2",
     "t, line 2: column column2 holds both an empty field (line 1) and \\N (line 2)",
     {0}},
    {"1;2,5\n3;4,5\n", "1", "t: the delimiter could be ',' or ';'", {0}},
    {"id,k\n1,\"a\nb\"\n2\n", "k", "t, line 4: the row has 1 field(s), but the header has 2", {0}},
    {"id,k\r\n1,a\r\n2,b,c\r\n", "k", "t, line 3: the row has 3 field(s)", {0}},
    {"id,k\n1,a\n2,\"b\n3,c\n", "k", "t, line 3: a quote is opened and never closed", {0}},
    {"id,k\n1,caf\xe9\n", "k", "t, line 2: 'caf\\xe9' in column k is not UTF-8", {0}},
    {"id,k\n1,a\n", "key", "t has no column 'key'; its header has: id, k", {0}},
    {"k,K\n1,a\n", "k", "t has 2 columns named 'k'", {0}},
};

static void known_forms_read_rightly_or_name_their_fault(void **state) {
    (void)state;
    for (size_t i = 0; i < LENGTH(FORMS); i++) {
        char *read = read_column(span_of(FORMS[i].bytes), FORMS[i].column, FORMS[i].options);
        if (FORMS[i].expected[0] == 't' && strlen(read) > strlen(FORMS[i].expected)) {
            read[strlen(FORMS[i].expected)] = '\0';
        }
        assert_string_equal(read, FORMS[i].expected);
        free(read);
    }
}

static void add_random_text(Random *random, Text *text, size_t most) {
    static const char *const pieces[] = {"a", "7",        "0",  ".",    "-",  ",",   ";",
                                         "|", "\t",       "\n", "\r\n", "\"", "\\",  "\\N",
                                         " ", "\xc3\xa9", "k",  "{",    "}",  "\001"};
    text_add(text, "", 0);
    for (size_t count = random_below(random, most); count > 0; count--) {
        text_printf(text, "%s", pieces[random_below(random, LENGTH(pieces))]);
    }
}

static void write_value(Text *file, const char *value, Format format) {
    static const char SPECIALS[] = "\t\n\r\\";
    if (format != FORMAT_POSTGRES_TEXT) {
        bool needs_quotes = !*value || strpbrk(value, ",\"\r\n") || format == FORMAT_CLICKHOUSE_CSV;
        needs_quotes ? text_add_quoted(file, value, '"') : text_printf(file, "%s", value);
        return;
    }
    for (; *value; value++) {
        const char *special = strchr(SPECIALS, *value);
        text_printf(file, special ? "\\%c" : "%c", special ? "tnr\\"[special - SPECIALS] : *value);
    }
}

/* The last table is several blocks long, so fields and quotes fall across their boundaries. */
static void random_tables_survive_each_export_format(void **state) {
    (void)state;
    static const Format formats[] = {FORMAT_POSTGRES_CSV, FORMAT_POSTGRES_TEXT,
                                     FORMAT_CLICKHOUSE_CSV};
    for (uint64_t seed = 0; seed < 300; seed++) {
        Random random = {seed << 32};
        Format format = formats[seed % LENGTH(formats)];
        Text file = {0};
        Text expected = {0};
        for (int row = 0; row < (seed == 299 ? 300000 : 20); row++) {
            Text value = {0};
            add_random_text(&random, &value, 6);
            bool is_null = one_in(&random, 5);
            text_printf(&file, "%d%c%s", row, format == FORMAT_POSTGRES_TEXT ? '\t' : ',',
                        is_null && format != FORMAT_POSTGRES_CSV ? "\\N" : "");
            if (!is_null) {
                write_value(&file, value.data, format);
            }
            text_printf(&file, seed % 2 ? "\r\n" : "\n");
            text_printf(&expected, is_null ? "NULL;" : "[%s];", value.data);
            free(value.data);
        }
        char *read =
            read_column((Span){file.data, file.length}, "2", (FileOptions){.format = format});
        assert_true(strcmp(read, expected.data) == 0);
        free(read);
        free(file.data);
        free(expected.data);
    }
}

/* Under the sanitizers this also finds reads out of bounds. */
static void random_bytes_give_rows_or_a_message_that_names_the_file(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        Random random = {seed << 32};
        Text bytes = {0};
        add_random_text(&random, &bytes, 40);
        Span span = {bytes.data, bytes.length};
        char *read = read_column(span, (const char *[]){"1", "2", "k"}[seed % 3],
                                 (FileOptions){.header = one_in(&random, 4)});
        assert_true(read[0] == 't' ? strchr(" ,:", read[1]) != NULL
                                   : !read[0] || read[strlen(read) - 1] == ';');
        Sweep sweep = {0};
        Error error = {0};
        assert_true(sweep_read("s", bytes.data, 4, 2, &sweep, &error) == STATUS_OK ||
                    strncmp(error.message, "s, line ", 8) == 0);
        assert_true(span_is_utf8(span_of(span_shown((Span){span.data, span.length / 2}, 12).text)));
        period_parse(span, &(int64_t){0});
        decimal_parse(span);
        sweep_free(&sweep);
        free(read);
        free(bytes.data);
    }
}

static void numbers_have_one_spelling_at_any_length(void **state) {
    (void)state;
    static const struct {
        const char *text, *spelling;
        DecimalKind kind;
        bool fits;
    } numbers[] = {
        {"7.0", "7", DECIMAL_PLAIN, true},
        {"-0.00", "0", DECIMAL_PLAIN, true},
        {" 100 ", "100", DECIMAL_PLAIN, true},
        {"10.50", "10.5", DECIMAL_PLAIN, false},
        {"007", "7", DECIMAL_LOOSE, true},
        {"+1", "1", DECIMAL_LOOSE, true},
        {"100.0", "100", DECIMAL_PLAIN, true},
        {"-9223372036854775808", "-9223372036854775808", DECIMAL_PLAIN, true},
        {"9223372036854775808", "9223372036854775808", DECIMAL_PLAIN, false},
        {"123456789012345678901234567890.10", "123456789012345678901234567890.1", DECIMAL_PLAIN,
         false},
        {"1234567:9", "", DECIMAL_NONE, false},
        {"0E9", "", DECIMAL_NONE, false},
        {"1.", "", DECIMAL_NONE, false},
        {".5", "", DECIMAL_NONE, false},
        {"-", "", DECIMAL_NONE, false},
        {"", "", DECIMAL_NONE, false},
        {"1.2.3", "", DECIMAL_NONE, false},
    };
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        Decimal decimal = decimal_parse(span_of(numbers[i].text));
        Text spelling = {0};
        decimal_spell(decimal, &spelling);
        assert_int_equal(decimal.kind, numbers[i].kind);
        assert_string_equal(spelling.data, numbers[i].spelling);
        assert_int_equal(decimal_to_int64(decimal, &(int64_t){0}), numbers[i].fits);
        free(spelling.data);
    }
}

static void dates_that_start_with_the_year_are_periods(void **state) {
    (void)state;
    int64_t period = 0;
    assert_true(period_parse(span_of("2024-03-09T23:00:00Z"), &period) && period == 20240309);
    assert_true(period_parse(span_of("2024/3/9"), &period) && period == 20240309);
    assert_true(period_parse(span_of("2024-03"), &period) && period == 202403);
    assert_false(period_parse(span_of("01/02/2024"), &period));
    assert_false(period_parse(span_of("2024-13-01"), &period));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_forms_read_rightly_or_name_their_fault),
        cmocka_unit_test(random_tables_survive_each_export_format),
        cmocka_unit_test(random_bytes_give_rows_or_a_message_that_names_the_file),
        cmocka_unit_test(numbers_have_one_spelling_at_any_length),
        cmocka_unit_test(dates_that_start_with_the_year_are_periods),
    };
    folder = support_make_folder();
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    support_remove_folder(folder);
    return failed;
}
