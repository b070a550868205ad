#include "datasets/values/vocabulary.h"

#include "kernels/base/numbers.h"

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool matches(Span text, Span pattern) {
    if (pattern.length > 1 && pattern.data[0] == '*') {
        pattern = (Span){pattern.data + 1, pattern.length - 1};
        size_t length = min_u64(pattern.length, text.length);
        text = (Span){text.data + text.length - length, length};
    }
    size_t at = 0;
    for (size_t i = 0; i < pattern.length; i++) {
        char wanted = pattern.data[i];
        if (wanted == '*' && i + 1 == pattern.length) {
            return true;
        }
        if (at == text.length) {
            return false;
        }
        char byte = text.data[at++];
        if (wanted == '#' ? !is_digit(byte)
                          : (byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte) != wanted) {
            return false;
        }
        while (wanted == '#' && at < text.length && is_digit(text.data[at])) {
            at++;
        }
    }
    return at == text.length;
}

bool span_matches_any(Span text, const char *patterns) {
    while (*patterns) {
        Span pattern = {patterns, strcspn(patterns, "|")};
        if (matches(text, pattern)) {
            return true;
        }
        patterns += pattern.length + (patterns[pattern.length] == '|');
    }
    return false;
}

Span span_without_mark(Span text) {
    bool has_mark = text.length >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0;
    return has_mark ? (Span){text.data + 3, text.length - 3} : text;
}

static const char *const NULL_WORDS[] = {
    "",       "-",      ".",      "?",      "#VALUE!", "#REF!",   "#DIV/0!", "#NUM!",
    "na",     "NA",     "NULL",   "null",   "Null",    "N/A",     "n/a",     "#N/A",
    "NaN",    "nan",    "None",   "<NA>",   "NaT",     "nil",     "\\N",     "(null)",
    "<null>", "[NULL]", "(NULL)", "<NULL>", "#NULL!",  "(blank)", "\\\\N",   "-nan"};

_Static_assert(LENGTH(NULL_WORDS) == NULL_WORD_COUNT, "the header counts the words");

int null_word_find(Span text) {
    if (text.length == 0) {
        return NULL_WORD_EMPTY;
    }
    static const bool STARTS_ONE[256] = {['-'] = 1, ['.'] = 1, ['?'] = 1,  ['#'] = 1, ['N'] = 1,
                                         ['n'] = 1, ['<'] = 1, ['\\'] = 1, ['('] = 1, ['['] = 1};
    if (text.length > LONGEST_NULL_WORD || !STARTS_ONE[(unsigned char)text.data[0]]) {
        return NOT_A_NULL_WORD;
    }
    for (int number = 0; number < (int)LENGTH(NULL_WORDS); number++) {
        const char *word = NULL_WORDS[number];
        if (word[0] == text.data[0] && (text.length == 1 || word[1] == text.data[1]) &&
            span_equals(text, word)) {
            return number;
        }
    }
    return NOT_A_NULL_WORD;
}

const char *null_word(int number) {
    return NULL_WORDS[number];
}

bool vocabulary_is_rule(Span text) {
    for (size_t i = 0; i < text.length; i++) {
        if (!strchr("-+|: ", text.data[i])) {
            return false;
        }
    }
    return text.length >= 2 && memmem(text.data, text.length, "--", 2);
}

bool vocabulary_is_footer(Span text) {
    return span_matches_any(
        span_trimmed(text),
        "(# row)|(# rows)|(# row affected)|(# rows affected)|(# row(s) affected)|(# zeile*|"
        "(# ligne*|(# fila)|(# filas)|(# riga)|(# righe)|(# linha*|(# строк*|(# 行*|(#개 행)|"
        "# row selected*|# rows selected*|no rows selected*|# row in set*|# rows in set*|"
        "# record(s) selected*|# row(s) produced*|only showing top # row*|[# rows x # columns]|"
        "time: #.# ms*|time taken: #*|elapsed: #*|completion time: #*|copy #|```*|\x1a");
}

bool vocabulary_is_total_label(Span text) {
    text = span_trimmed(text);
    text.length -= text.length && text.data[text.length - 1] == ':';
    return span_equals(text, "All") ||
           span_matches_any(text, "total|totals|total (*|* total|subtotal|sub-total|sum|summary|"
                                  "overall|summe|gesamt|gesamtergebnis|insgesamt|totaal|totale|"
                                  "totaux|total général|total general|Итого|Всего|合计|总计|合計|"
                                  "総計|합계");
}

bool vocabulary_is_statistic_label(Span text) {
    return span_matches_any(span_trimmed(text), "average|mean|median");
}

bool vocabulary_is_trailer_label(Span text) {
    return span_matches_any(span_trimmed(text),
                            "trailer|trailer record|trl|trlr|tlr|footer|eof|record "
                            "count|record_count|row count|row_count|rowcount");
}

bool vocabulary_is_type_name(Span text) {
    return span_matches_any(
        span_trimmed(text),
        "int|int#|uint#|int(#)|integer|bigint|smallint|tinyint|long|float|float#|double|"
        "double precision|real|number|number(*|numeric|numeric(*|decimal|decimal(*|decimal#(*|"
        "string|str|text|char|char(*|character*|varchar*|nvarchar*|fixedstring(*|bool|boolean|"
        "date|date#|datetime*|timestamp*|uuid|ipv#|enum#(*|nullable(*|lowcardinality(*|array(*|"
        "map(*|tuple(*|object|category|factor|logical|json|i#|f#|<int>|<dbl>|<chr>|<lgl>|<fct>|"
        "<date>|<dttm>");
}

bool vocabulary_is_unit(Span text) {
    text = span_trimmed(text);
    bool is_bracketed = text.length > 2 && strchr("([", text.data[0]) &&
                        strchr(")]", text.data[text.length - 1]) && !is_digit(text.data[1]);
    return is_bracketed ||
           span_matches_any(text, "%|$|€|£|¥|usd|eur|gbp|cny|jpy|chf|kg|g|mg|t|lb|lbs|km|m|cm|mm|"
                                  "ft|mi|l|ml|s|ms|sec|min|h|days|years|°c|°f|degc|pa|hpa|kpa|bar|"
                                  "w|kw|kwh|v|hz|m/s|km/h|mph|m2|m²|m3|m³|kb|mb|gb|bytes|pcs|"
                                  "unit|units|count|yyyy-mm-dd");
}
