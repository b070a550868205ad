#include "harness/host/claims.h"
#include "harness/host/whole_file.h"
#include "harness/results/file_kinds.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_file(const char *name, const char *text) {
    free(support_write_file(".", name, text, strlen(text)));
}

static int enter_folder(void **folder) {
    *folder = support_make_folder();
    return chdir(*folder);
}

static int leave_folder(void **folder) {
    support_remove_folder(*folder);
    return 0;
}

static bool may_write(const char *output, const char *input, bool force) {
    Claims claims = {.force = force};
    claim_input(&claims, input);
    Status status = claim_output(&claims, output, &kind_joined_rows, &(Error){0});
    claims_free(&claims);
    return status == STATUS_OK;
}

static void an_input_is_safe_under_any_name(void **state) {
    (void)state;
    write_file("parts/a.csv", "k\n");
    write_file("far.csv", "k\n");
    write_file("elsewhere/b.csv", "k\n");
    assert_int_equal(link("parts/a.csv", "hard") | symlink("parts/a.csv", "soft") |
                         symlink("../far.csv", "parts/far") | symlink("parts/new", "dangling") |
                         symlink("../elsewhere", "parts/more") | symlink(".", "parts/loop"),
                     0);
    const char *names[] = {
        "parts/../parts/a.csv", "hard", "soft", "far.csv", "dangling", "parts/new",
        "elsewhere/new"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        assert_false(may_write(names[i], "parts/", true));
        assert_true(may_write(names[i], NULL, true));
    }
    assert_true(may_write("parts.csv", "parts", false));
}

static void only_what_holds_nothing_or_the_same_kind_is_replaced(void **state) {
    (void)state;
    write_file("empty", "");
    write_file("ours", "left_row,right_row\n1,2\n");
    write_file("theirs", "left_row,right_rows\n");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_true(may_write("empty", NULL, false));
    assert_true(may_write("ours", NULL, false));
    assert_true(may_write("pipe", NULL, false));
    assert_true(may_write("/dev/null", "/dev/null", false));
    assert_false(may_write("pipe", "pipe", false));
    assert_false(may_write("theirs", NULL, false));
    assert_false(may_write(".", NULL, true));
    assert_false(may_write("", NULL, true));
}

static void a_link_to_a_file_to_come_stays_a_link(void **state) {
    (void)state;
    assert_int_equal(symlink("target", "latest"), 0);
    assert_false(may_write("latest", "target", true));
    WholeFile file;
    Error error = {0};
    assert_int_equal(whole_file_open(&file, "latest", &error), STATUS_OK);
    assert_int_equal(whole_file_close(&file, &error), STATUS_OK);
    assert_int_equal(access("target", F_OK), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_input_is_safe_under_any_name),
        cmocka_unit_test(only_what_holds_nothing_or_the_same_kind_is_replaced),
        cmocka_unit_test(a_link_to_a_file_to_come_stays_a_link),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
