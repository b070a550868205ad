#include "harness/cli/safe_output.h"
#include "tests/unit/support/support.h"

#include <string.h>
#include <unistd.h>

/* Writes in pieces of every length, so that characters are cut at every place. */
static void assert_written_as(const char *text, const char *expected) {
    size_t length = strlen(text);
    for (size_t piece = 1; piece <= length; piece++) {
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        FILE *stream = safe_output_open(ends[1]);
        for (size_t at = 0; at < length; at += piece) {
            fwrite(text + at, 1, min_u64(piece, length - at), stream);
            fflush(stream);
        }
        fclose(stream);
        close(ends[1]);
        char written[256] = "";
        assert_true(read(ends[0], written, sizeof written - 1) > 0);
        close(ends[0]);
        assert_string_equal(written, expected);
    }
}

static void printable_text_passes(void **state) {
    (void)state;
    assert_written_as("a\tß 倉 █ 😀 \\x\n", "a\tß 倉 █ 😀 \\x\n");
}

static void whatever_a_terminal_obeys_is_spelled_out(void **state) {
    (void)state;
    assert_written_as("\033[2J\r\a\177\n", "\\x1b[2J\\x0d\\x07\\u007f\n");
    assert_written_as("\302\233 \233 \300\233\n", "\\u009b \\x9b \\xc0\\x9b\n");
    assert_written_as("\342\033\342\200\256\342\200\254\n", "\\xe2\\x1b\\u202e\\u202c\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printable_text_passes),
        cmocka_unit_test(whatever_a_terminal_obeys_is_spelled_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
