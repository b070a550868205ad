/* Where a table's bytes come from: folders, compressed files, and files of many blocks. */
#include "tests/unit/support/reading.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

static const struct {
    const char *column, *expected;
    const char *files[8]; /* names and contents, in turn */
} FOLDERS[] = {
    {"k", "[1];[2];[3];", {"a", "k,v\n1,x\n2,y\n", "b", "w,V,K\n0,z,3\n"}},
    {"k", "b has no column 'k'", {"a", "k,v\n1,x\n2,y\n", "b", "j,v\n3,z\n"}},
    {"k", "[a];[b\"];", {"a", "k,v\na,the larger part\n", "b", "k,v\n\"b\\\"\",z\n"}},
    {"day",
     "[2024-03-01 06:00];NULL;",
     {"y=1/day=2024-03-01 06%3A00/p", "a,b\n7,x\n", "y=2/day=__HIVE_DEFAULT_PARTITION__/p",
      "a,b\n8,y\n"}},
    {"k", "[1];[1];[2];", {"k=1/p", "x,y\nz,w\n", "k=2/p", "u,v\n"}},
    {"k", "[1];[2];", {"k=1/p", "a,b\nz,w\n", "k=2/p", "b,a\nu,v\n"}},
    {"k", "[1];", {"a", "k\n1\n", "b", "\n"}},
    {"k", "[01];", {"k=1/p", "k,v\n01,x\n"}},
    {"3", "[a/b];", {"k=a%2Fb/p", "7,8\n"}},
    {"1",
     "[1];",
     {"t_manifest", "{\"entries\": []}\n", "t_0000", "1|a\n", "t.md5", "0f 0\n", "README.md",
      "Hello\n"}},
    {"k", "[1];", {"a.csv", "k\n1\n", "~$a.csv", "owner"}},
    {"k", "[1];[2];", {"manifest-1.csv", "k\n1\n", "manifest-2.csv", "k\n2\n"}},
};

static void folders_are_read_by_name(void **state) {
    (void)state;
    for (size_t i = 0; i < LENGTH(FOLDERS); i++) {
        char *folder = support_make_folder();
        const char *const *files = FOLDERS[i].files;
        for (size_t at = 0; at < LENGTH(FOLDERS[i].files) && files[at]; at += 2) {
            free(support_write_file(folder, files[at], files[at + 1], strlen(files[at + 1])));
        }
        char *read = read_column_of(folder, FOLDERS[i].column, (FileOptions){0});
        support_remove_folder(folder);
        assert_reads_as(read, FOLDERS[i].expected);
    }
}

static void add_member(Text *file, const char *text, bool is_zstd) {
    unsigned char packed[256];
    size_t length = 0;
    if (is_zstd) {
        ZSTD_CCtx *context = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
        length = ZSTD_compress2(context, packed, sizeof packed, text, strlen(text));
        ZSTD_freeCCtx(context);
    } else {
        z_stream gzip = {.next_in = (Bytef *)text,
                         .avail_in = (uInt)strlen(text),
                         .next_out = packed,
                         .avail_out = sizeof packed};
        deflateInit2(&gzip, 6, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
        deflate(&gzip, Z_FINISH);
        length = gzip.total_out;
        deflateEnd(&gzip);
    }
    text_add(file, packed, length);
}

static char *read_bytes(const char *folder, const char *name, const char *bytes, size_t length) {
    char *path = support_write_file(folder, name, bytes, length);
    char *read = read_column_of(path, "k", (FileOptions){0});
    free(path);
    return read;
}

/* A changed byte may be one that means nothing, such as gzip's time stamp. */
static void damage_never_changes_the_rows(void **state) {
    (void)state;
    char *folder = support_make_folder();
    for (int is_zstd = 0; is_zstd < 2; is_zstd++) {
        Text file = {0};
        add_member(&file, "k\n1\n", is_zstd);
        size_t first = file.length;
        add_member(&file, "2\n", is_zstd);
        assert_reads_as(read_bytes(folder, "t.gz", file.data, file.length), "[1];[2];");
        for (size_t at = 0; at < file.length; at++) {
            assert_reads_as(read_bytes(folder, "t.gz", file.data, at),
                            at == first ? "[1];" : "truncated");
            file.data[at] ^= 0x10;
            char *read = read_bytes(folder, "t.gz", file.data, file.length);
            assert_true(read[0] == 't' || strcmp(read, "[1];[2];") == 0);
            free(read);
            file.data[at] ^= 0x10;
        }
        for (int extra = 0; extra < 8; extra++) {
            text_add(&file, "", 1);
            assert_reads_as(read_bytes(folder, "t.gz", file.data, file.length), "t, line 4: the ");
        }
        free(file.data);
    }
    support_remove_folder(folder);
}

static void a_footer_is_found_wherever_the_blocks_end(void **state) {
    (void)state;
    static const size_t ends[] = {SOURCE_BLOCK_BYTES, SOURCE_BLOCK_BYTES + SOURCE_TAIL_BYTES};
    char *folder = support_make_folder();
    for (size_t i = 0; i < 3 * LENGTH(ends); i++) {
        Text file = {0};
        size_t rows = 0;
        for (text_printf(&file, "k\n"); file.length + 100 < ends[i / 3]; rows++) {
            text_printf(&file, "row%47zu\n", rows);
        }
        text_printf(&file, "%*s\n(9 rows)\n", (int)(ends[i / 3] - file.length - 11 + i % 3), "z");
        char *read = read_bytes(folder, "t", file.data, file.length);
        size_t found = 0;
        for (const char *at = read; *at; at++) {
            found += *at == ';';
        }
        assert_int_equal(found, rows + 1);
        free(read);
        free(file.data);
    }
    support_remove_folder(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folders_are_read_by_name),
        cmocka_unit_test(damage_never_changes_the_rows),
        cmocka_unit_test(a_footer_is_found_wherever_the_blocks_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
