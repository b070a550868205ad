/* From values to keys. */
#include "datasets/keys/dictionary.h"
#include "datasets/keys/key.h"
#include "tests/unit/support/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void integers_are_those_that_print_so(void **state) {
    (void)state;
    static const char *const OTHERS[] = {"",
                                         "-",
                                         "-0",
                                         "00",
                                         "01",
                                         "+1",
                                         " 1",
                                         "1 ",
                                         "1.0",
                                         "1:",
                                         "/1",
                                         "1\xb1",
                                         "9223372036854775808",
                                         "-9223372036854775809",
                                         "18446744073709551617",
                                         "123456789a12"};
    int64_t read = 0;
    for (size_t i = 0; i < LENGTH(OTHERS); i++) {
        assert_false(integer_parse(span_of(OTHERS[i]), &read));
    }
    Random random = {0};
    for (int i = 0; i < 20000; i++) {
        int64_t integer = i < 2 ? (i ? INT64_MIN : INT64_MAX)
                                : (int64_t)random_next(&random) >> random_below(&random, 64);
        char printed[INTEGER_BYTES + 1];
        char room[INTEGER_BYTES];
        snprintf(printed, sizeof printed, "%" PRId64, integer);
        assert_true(span_equals(integer_spell(integer, room), printed));
        assert_true(integer_parse(span_of(printed), &read));
        assert_int_equal(read, integer);
    }
}

/* Text n comes with the key n % 500, so that each key is claimed by several texts at once. */
static void texts_that_share_a_key_get_twins_on_its_node(void **state) {
    (void)state;
    enum { TEXTS = 3000, KEYS = 500, LOOKUPS = 4 * TEXTS, AT_A_TIME = 1000 };
    static char texts[TEXTS][8];
    static Lookup lookups[LOOKUPS];
    static uint64_t keys[TEXTS];
    Cluster alone = cluster_alone();
    Dictionary dictionary = {0};
    for (size_t i = 0; i < LOOKUPS; i++) {
        size_t text = i / 2 % TEXTS;
        snprintf(texts[text], sizeof texts[0], "%zu", text);
        lookups[i] = (Lookup){text % KEYS, span_of(texts[text])};
    }
    for (size_t done = 0; done < LOOKUPS; done += AT_A_TIME) {
        dictionary_resolve(&dictionary, &alone, lookups + done, AT_A_TIME);
    }
    for (size_t i = 0; i < LOOKUPS; i++) {
        size_t text = i / 2 % TEXTS;
        assert_int_equal(keys[text] = lookups[i].key, lookups[2 * text].key);
        assert_int_equal(node_of_key(keys[text], MAX_NODES - 1),
                         node_of_key(text % KEYS, MAX_NODES - 1));
    }
    assert_int_equal(dictionary.count, TEXTS);
    Text *found = dictionary_texts(&dictionary, &alone, keys, TEXTS);
    for (size_t text = 0; text < TEXTS; text++) {
        Lookup lookup = {text % KEYS, span_of(texts[text])};
        assert_true(dictionary_find(&dictionary, &alone, &lookup));
        assert_int_equal(lookup.key, keys[text]);
        assert_string_equal(found[text].data, texts[text]);
        free(found[text].data);
    }
    assert_false(dictionary_find(&dictionary, &alone, &(Lookup){7, span_of("another")}));
    free(found);
    dictionary_free(&dictionary);
}

/* tests/cli/rows.bats makes a collision of these two. */
static void a_texts_key_is_the_same_in_every_build(void **state) {
    (void)state;
    Text scratch = {0};
    Value text = value_of_text(span_of("apple"));
    Value integer = value_of_text(span_of("-6270213052491855068"));
    KeyReading reading = {.kind = KIND_TEXT};
    assert_int_equal(key_of_value(&reading, &text, &scratch, &(Span){0}),
                     key_of_value(&reading, &integer, &scratch, &(Span){0}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_those_that_print_so),
        cmocka_unit_test(texts_that_share_a_key_get_twins_on_its_node),
        cmocka_unit_test(a_texts_key_is_the_same_in_every_build),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
