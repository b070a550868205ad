/* The file reader: known forms, random tables written in every dialect, and random bytes. */
#include "datasets/keys/column_type.h"
#include "datasets/profile/scan.h"
#include "harness/suite/sweep.h"
#include "kernels/base/memory.h"
#include "tests/unit/support/reading.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>
#include <string.h>

static char *folder;

static char *read_column(Span bytes, const char *column, FileOptions options) {
    char *path = support_write_file(folder, "table", bytes.data, bytes.length);
    char *read = read_column_of(path, column, options);
    free(path);
    return read;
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

    /* Dialects. */
    {"id,k\n1,3\" pipe\n2,\"a, b\"\n", "k", "[3\" pipe];[a, b];", {0}},
    {"id,k\n1,\"a \\\"b\\\", \\\\\"\n2,c:\\d\n", "k", "[a \"b\", \\];[c:\\d];", {0}},
    {"id,k\n1,\"c:\\\"\n2,\"d:\\\"\n", "k", "[c:\\];[d:\\];", {0}},
    {"1,\"a\\\"\"\n2,\"\"\n3,\n", "2", "[a\"];[];NULL;", {.format = FORMAT_SPARK}},
    {"1\ta\\\nb\n2\tc\\\td\n3\te\r\\\nf\n4\t\\N\n5\t\n",
     "2",
     "[a\nb];[c\td];[e\r\nf];NULL;[];",
     {0}},
    {"1|a\\|b|x\n2|c|y\n3|d\\\ne|z\n", "2", "[a|b];[c];[d\ne];", {0}},
    {"1,\"a\\\"b\"\n2,\\N\n", "2", "[a\"b];NULL;", {FORMAT_MYSQL, .delimiter = ','}},
    {"\"1\"|\"a|b\"\n\"2\"|\"c\"\n", "2", "[a|b];[c];", {0}},
    {"k\tx\na\\tb\t1\n", "k", "[a\\tb];", {.escapes = ESCAPES_NONE}},
    {"k\tx\na\\tb\t1\n", "k", "[a\tb];", {.escapes = ESCAPES_ALL}},
    {"id, k\n1, \"a, b\"\n2, c\n", "k", "[a, b];[c];", {0}},
    {"k\r\r\na\r\r\n\r\r\nb\r\r\n", "k", "[a];NULL;[b];", {0}},
    {"k\ra\r\rb\r", "k", "[a];NULL;[b];", {0}},
    {"Customer Id,t.k\n1,a\n", "customer_id", "[1];", {0}},
    {"t.id,t.k\n1,a\n", "k", "[a];", {0}},
    {"ab,a_b\n1,2\n", "a_b", "[2];", {0}},
    {"PK\x03\x04", "1", "t, line 1: this is a zip archive", {0}},

    /* Aligned tables. */
    {" id |  k  \n----+-----\n  1 | a|b\n  2 | \n  3 | c,d\n(3 rows)\n\n",
     "k",
     "[a|b];NULL;[c,d];",
     {0}},
    {"  k  \n-----\n a,b\n \n(2 rows)\n\n", "1", "[a,b];NULL;", {0}},
    {"+----+---+\n| id | k |\n+----+---+\n|  1 | a |\n+----+---+\n1 row in set (0.00 sec)\n",
     "k",
     "[a];",
     {0}},
    {"+--+--+\n|id| k|\n+--+--+\n| 1|a+|\n+--+--+\nonly showing top 1 row\n", "2", "[a+];", {0}},
    {"| id | k |\n|---|:--|\n| 100 | a b |\n", "k", "[a b];", {0}},
    {"id   k    \r\n---- -----\r\n   1 a b  \r\n   2 \xc3\xa9\r\n\r\n(2 rows affected)\r\n",
     "k",
     "[a b];[\xc3\xa9];",
     {0}},
    {"id  ,k   \n----,----\n   1,a   \n\n(1 rows affected)\n", "k", "[a];", {0}},
    {"id,k\n--,-\n1,a\n", "2", "[a];", {0}},
    {"Sales\n-----\nid,k\n1,a\n", "k", "[a];", {0}},
    {" id | k  \n----+----\n  1 | ab+\n    | c\n", "id", "t, line 3: a value runs over", {0}},

    /* Headers. */
    {"id,k\n1,a\n2,b\n", "2", "[a];[b];", {0}},
    {"2B,410\n3C,411\n", "1", "[2B];[3C];", {0}},
    {"age,k\n1,a\n2,b\n", "2", "t, line 1: the row with 'age' may be a header", {0}},
    {"age,k\n1,a\n", "2", "[k];[a];", {.no_header = true}},
    {"k\tn\nString\tNullable(UInt8)\na\t1\n", "k", "[a];", {0}},
    {"k\tn\nString\tString\na\tb\n", "1", "[a];", {0}},
    {"k\nUInt64\n7\n", "k", "[7];", {0}},
    {"k\nString\na\n", "k", "t, line 2: the row with 'String' may be a row of types", {0}},
    {"k,n\nint,text\na,b\n", "k", "t, line 2: the row with 'int' may be a row of types", {0}},
    {"k,n\nword,3\nall,100\n", "k", "[word];[all];", {0}},
    {"k\ndate\nfig\n", "k", "[date];[fig];", {0}},
    {"k,n\n,kg\na,1\n", "k", "[a];", {0}},
    {"k,n,m\nsite,ell,rod\na,1,2\n", "k", "t, line 2: the row with 'site' may be a row of", {0}},
    {"k,n,m\nsite,ell,rod\na,1,2\n", "k", "[a];", {.odd_rows = ROWS_SKIP}},
    {"k,n,m\nsite,ell,rod\na,1,2\n", "k", "[site];[a];", {.odd_rows = ROWS_KEEP}},
    {"k,n\nx,y\n1,z\n", "k", "[x];[1];", {0}},

    /* Lines that are not rows. */
    {"k,n\na,1\n\xef\xbb\xbfk,n\nb,2\n", "k", "[a];[b];", {0}},
    {"k,n\nString,Int8\na,1\nk,n\nString,Int8\nb,2\n", "k", "[a];[b];", {0}},
    {"k\n1\n(1 row)\nk\n2\n(1 row)\n", "k", "[1];[2];", {0}},
    {"k\na\nk\n", "k", "t, line 3: the row with 'k' may be a repeated header", {0}},
    {"k\na\nk\n", "k", "[a];[k];", {.odd_rows = ROWS_KEEP}},
    {"k,n\n1,2\nn,k\n3,4\n", "k", "t, line 3: the row with 'n' may be the header of", {0}},
    {"k\na\n\n(2 rows)\n", "k", "[a];NULL;", {0}},
    {"k\na\n\n(1 row affected)\n", "k", "[a];", {0}},
    {"k\n(2 rows)\na\n\"(3 rows)\"\n", "k", "[(2 rows)];[a];[(3 rows)];", {0}},
    {"k|n\na|1\n(1 row)\nTime: 0.3 ms\n", "k", "[a];", {0}},
    {"k,n\n1,5\nSubtotal,5\n2,6\nGrand Total:,11\n", "k", "[1];[2];", {0}},
    {"k,n\na,5\nb,6\nTotal,11\n", "k", "t, line 4: the row with 'Total' may be a totals", {0}},
    {"k,n\na,5\nb,6\nTotal,11\n", "k", "[a];[b];", {.odd_rows = ROWS_SKIP}},
    {"k,n\nShell,5\nBP,6\nTotal,4\n", "k", "[Shell];[BP];[Total];", {0}},
    {"k,n\n1,5\n1 Total,4\n2,6\n", "k", "[1];[2];", {0}},
    {"k,n\na,5\nb,6\nSubtotal,11\nc,1\n", "k", "t, line 4: the row with 'Subtotal' may be", {0}},
    {"k,n\na,5\na Total,5\nb,1\nb,2\nb Total,3\nGrand Total,8\n",
     "k",
     "[a];[b];[b];",
     {.odd_rows = ROWS_SKIP}},
    {"g,k,n\na,1,5\na,2,6\na,,11\nb,3,1\nb,4,2\nb,,3\n,,14\n",
     "k",
     "t, line 8: the row with '14' may be a totals",
     {0}},
    {"g,k,n\na,1,5\na,2,6\na,,11\nb,3,1\nb,4,2\nb,,3\n,,14\n",
     "k",
     "[1];[2];[3];[4];",
     {.odd_rows = ROWS_SKIP}},
    {"k,n\nTotal,11\na,5\nb,6\n", "k", "t, line 2: the row with 'Total' may be a totals", {0}},
    {"k,n\nTotal,12\na,5\nb,6\n", "k", "[Total];[a];[b];", {0}},
    {"k,n\nShell,1\nBP,2\nTotal,3\nEni,4\n", "k", "[Shell];[BP];[Total];[Eni];", {0}},
    {"k,n\na,5\nColgate Total,5\nb,6\n", "k", "[a];[Colgate Total];[b];", {0}},
    {"k,n\n1,5\n2,7\nTotal,12\nAverage,6\n", "k", "[1];[2];", {0}},
    {"k,n\nGood,1\nPoor,2\nAverage,9\n", "k", "[Good];[Poor];[Average];", {0}},
    {"+---+---+\n| 1 | a |\n| 2 | b |\n+---+---+\n", "1", "[1];[2];", {0}},
    {"+---+---+\n| 1 | a |\n+---+---+\n1 row in set (0.00 sec)\n", "2", "[a];", {0}},
    {"+---+\n| a |\n+---+\n", "1", "[a];", {0}},
    {"+---+\n| k |\n+---+\n", "k", "", {0}},
    {"+--+--+\n|id| k|\n+--+--+\n+--+--+\n", "2", "", {0}},
    {"+---+\n| k |\n| j |\n+---+\n| a |\n| b |\n+---+\n",
     "1",
     "t: this table is drawn for a screen",
     {0}},
    {"k,n\na,5\nb,6\n,11\n", "k", "t, line 4: the row with '11' may be a totals", {0}},
    {"a\t5\nb\t6\nNULL\t11\n", "1", "[a];[b];", {.odd_rows = ROWS_SKIP}},
    {"k,id\na,1\nb,2\n,3\n", "k", "[a];[b];NULL;", {0}},
    {"k,count\na,1\nb,2\n,3\n", "k", "t, line 4: the row with '3' may be a totals", {0}},
    {"k|v\n1|a\n2|b\nTRAILER|2\n", "k", "[1];[2];", {0}},
    {"k|v|w\na|x|x\nb|y|y\nTRL|0004\n", "k", "[a];[b];", {0}},
    {"k|v\na|x\nb|y\nTRAILER|2\n", "k", "t, line 4: the row with 'TRAILER' may be a trailer", {0}},
    {"k|v\na|x\nb|y\nTRAILER|2\n", "k", "[a];[b];[TRAILER];", {.odd_rows = ROWS_KEEP}},
    {"k,n\ncar,5\ntrailer,40\n", "k", "[car];[trailer];", {0}},
    {"k,v\n1,a\n# checked, twice\n2,b\n", "k", "[1];[2];", {0}},
    {"k,v\na,x\n# checked, twice\nb,y\n",
     "k",
     "t, line 3: the row with '# checked' may be a comment",
     {0}},
    {"k,n\na,1\n#checked,twice\nb,2\n", "k", "[a];[b];", {.odd_rows = ROWS_SKIP}},
    {"k,n\na,1\n# of visits,7\nb,2\n", "k", "[a];[# of visits];[b];", {0}},
    {"k,v\na,x\n#tag,y\nb,z\n", "k", "[a];[#tag];[b];", {0}},
    {"k,v\n# 1,x\n# 2,y\n", "k", "[# 1];[# 2];", {0}},
    {"Id,Q1\nResponse "
     "ID,Why?\n\"{\"\"ImportId\"\":\"\"id\"\"}\",\"{\"\"ImportId\"\":\"\"QID1\"\"}\"\nR_1,a\n",
     "2",
     "[a];",
     {0}},
    {"id\tk\n1\t\"5 inch\n2\tpipe\"\n3\tx\n", "id", "t, line 2: quotes join several lines", {0}},
    {"id\tk\n1\t\"5 inch\n2\tpipe\"\n3\tx\n", "id", "[1];[2];[3];", {.no_quotes = true}},
    {"id\tk\n1\t\"5 inch\n2\tpipe\"\n3\tx\n", "id", "[1];[3];", {.format = FORMAT_SPREADSHEET}},
    {"id\tk\n1\t\"two\nlines\"\n3\tx\n", "id", "[1];[3];", {0}},
    {"k\n1\nCOPY 1\n", "k", "[1];", {0}},
    {"  k  │ v \n─────┼───\n a─b │ x\n a|b │ y\n(2 rows)\n", "k", "[a─b];[a|b];", {0}},
    {"┌───┬───┐\n│ k │ v │\n├───┼───┤\n│ 1 │ x │\n└───┴───┘\n(1 row)\n", "k", "[1];", {0}},
    {"┌─k─┬─v─┐\n│ 1 │ x │\n└───┴───┘\n", "1", "t: this table is drawn for a screen", {0}},
    {"k,v\na,x\nK,V\nb,y\n", "k", "[a];[b];", {0}},
    {"k,n\na,5\nb,6\nc,7\n,18\n", "k", "t, line 5: the row with '18' may be a totals", {0}},
    {"1\t5\n2\t6\n\n0\t11\n", "1", "t, line 4: the row with '0' may be a totals", {0}},
    {"k,n\n1,5\nSource: our books,\n", "k", "t, line 3: the row with 'Source: our books' may", {0}},
    {"k,n\n1,5\n2\n", "k", "t, line 3: the row has 1 field(s)", {.odd_rows = ROWS_SKIP}},
};

static void known_forms_read_rightly_or_name_their_fault(void **state) {
    (void)state;
    for (size_t i = 0; i < LENGTH(FORMS); i++) {
        assert_reads_as(read_column(span_of(FORMS[i].bytes), FORMS[i].column, FORMS[i].options),
                        FORMS[i].expected);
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
    if (format == FORMAT_MYSQL || format == FORMAT_SPARK) {
        bool is_quoted = format == FORMAT_SPARK;
        text_add(file, "\"", is_quoted);
        for (; *value; value++) {
            text_add(file, "\\", strchr(is_quoted ? "\"\\" : SPECIALS, *value) != NULL);
            text_add(file, value, 1);
        }
        text_add(file, "\"", is_quoted);
        return;
    }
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
                                     FORMAT_CLICKHOUSE_CSV, FORMAT_MYSQL, FORMAT_SPARK};
    for (uint64_t seed = 0; seed < 300; seed++) {
        Random random = {seed << 32};
        Format format = formats[seed % LENGTH(formats)];
        Text file = {0};
        Text expected = {0};
        for (int row = 0; row < (seed == 299 ? 300000 : 20); row++) {
            Text value = {0};
            add_random_text(&random, &value, 6);
            bool is_null = one_in(&random, 5);
            text_printf(&file, "%d%c%s", row,
                        format == FORMAT_POSTGRES_TEXT || format == FORMAT_MYSQL ? '\t' : ',',
                        is_null && format != FORMAT_POSTGRES_CSV && format != FORMAT_SPARK ? "\\N"
                                                                                           : "");
            if (!is_null) {
                write_value(&file, value.data, format);
            }
            text_printf(&file, seed % 2 ? "\r\n" : "\n");
            text_printf(&expected, is_null ? "NULL;" : "[%s];", value.data);
            free(value.data);
        }
        char *read =
            read_column((Span){file.data, file.length}, "2",
                        (FileOptions){.format = format, .no_header = true, .odd_rows = ROWS_KEEP});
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
