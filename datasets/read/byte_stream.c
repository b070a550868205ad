/* The bytes of one file, which may be compressed with gzip or zstd. */
#include "datasets/read/source.h"

#include "datasets/values/vocabulary.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { INPUT_BYTES = 128 << 10 };

/* Moves some bytes to `output`. */
typedef void Decoder(ByteStream *stream, ZSTD_outBuffer *output);

struct ByteStream {
    int descriptor;
    Decoder *decode; /* NULL if there is no need to look at the bytes */
    const char *problem;
    const char *if_cut; /* what is wrong if the file ends here; NULL between members */
    z_stream gzip;
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer input;
    bool input_has_ended;
    unsigned char bytes[]; /* INPUT_BYTES, unless the file is known to be plain */
};

static size_t read_fully(ByteStream *stream, void *bytes, size_t size) {
    size_t done = 0;
    while (done < size && !stream->input_has_ended) {
        ssize_t length = read(stream->descriptor, (char *)bytes + done, size - done);
        if (length < 0 && errno != EINTR) {
            stream->problem = strerror(errno);
        }
        stream->input_has_ended = length == 0 || stream->problem;
        done += length > 0 ? (size_t)length : 0;
    }
    return done;
}

static void refill(ByteStream *stream) {
    stream->input =
        (ZSTD_inBuffer){stream->bytes, read_fully(stream, stream->bytes, INPUT_BYTES), 0};
}

static void copy_plain(ByteStream *stream, ZSTD_outBuffer *output) {
    size_t length = min_u64(stream->input.size - stream->input.pos, output->size - output->pos);
    memcpy((char *)output->dst + output->pos, stream->bytes + stream->input.pos, length);
    stream->input.pos += length;
    output->pos += length;
    output->pos +=
        read_fully(stream, (char *)output->dst + output->pos, output->size - output->pos);
}

static void decode_gzip(ByteStream *stream, ZSTD_outBuffer *output) {
    z_stream *gzip = &stream->gzip;
    gzip->next_in = stream->bytes + stream->input.pos;
    gzip->avail_in = (uInt)(stream->input.size - stream->input.pos);
    gzip->next_out = (Bytef *)output->dst + output->pos;
    gzip->avail_out = (uInt)(output->size - output->pos);
    int code = inflate(gzip, Z_NO_FLUSH);
    stream->input.pos = stream->input.size - gzip->avail_in;
    output->pos = output->size - gzip->avail_out;
    stream->if_cut = code == Z_STREAM_END ? NULL : "the gzip file is truncated";
    if (code == Z_STREAM_END) {
        inflateReset(gzip);
    } else if (code != Z_OK && code != Z_BUF_ERROR) {
        stream->problem = gzip->total_out ? "the gzip file is damaged"
                                          : "the gzip file is damaged, or other bytes follow it";
    }
}

static void decode_zstd(ByteStream *stream, ZSTD_outBuffer *output) {
    size_t wanted = ZSTD_decompressStream(stream->zstd, output, &stream->input);
    stream->if_cut = wanted ? "the zstd file is truncated" : NULL;
    if (ZSTD_isError(wanted)) {
        stream->problem = "the zstd file is damaged, or other bytes follow it";
    }
}

static bool starts_with(Span head, const char *magic) {
    return head.length >= strlen(magic) && memcmp(head.data, magic, strlen(magic)) == 0;
}

static const char *foreign_kind(Span head) {
    static const struct {
        const char *magic, *problem;
    } kinds[] = {
        {"BZh91AY", "this is a bzip2 file; unpack it with bzip2 -d"},
        {"\3757zXZ", "this is an xz file; unpack it with xz -d"},
        {"\x04\x22\x4d\x18", "this is an lz4 file; unpack it with lz4 -d"},
        {"PK\x03\x04", "this is a zip archive or a workbook; unpack it, or save the sheet as CSV"},
        {"PAR1\x15",
         "this is a Parquet file, which cannot come through a pipe or lie among files of text"},
    };
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        if (starts_with(head, kinds[i].magic)) {
            return kinds[i].problem;
        }
    }
    return NULL;
}

static Decoder *decoder_for(Span head) {
    return starts_with(head, "\x1f\x8b") ? decode_gzip
           : starts_with(head, "\x28\xb5\x2f\xfd") || starts_with(head, "\x50\x2a\x4d\x18")
               ? decode_zstd
               : copy_plain;
}

uint64_t byte_stream_plain_size(const char *path) {
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        return 0;
    }
    char magic[4];
    int descriptor = open(path, O_RDONLY);
    bool is_plain = descriptor >= 0 && read(descriptor, magic, sizeof magic) == sizeof magic &&
                    decoder_for((Span){magic, sizeof magic}) == copy_plain;
    if (descriptor >= 0) {
        close(descriptor);
    }
    return is_plain ? (uint64_t)status.st_size : 0;
}

ByteStream *byte_stream_open_plain(int descriptor, uint64_t offset) {
    ByteStream *stream = memory_new(1, sizeof *stream);
    stream->descriptor = descriptor;
    stream->problem = lseek(descriptor, (off_t)offset, SEEK_SET) < 0 ? strerror(errno) : NULL;
    return stream;
}

ByteStream *byte_stream_open(int descriptor, const char *path) {
    ByteStream *stream = memory_new(1, sizeof *stream + INPUT_BYTES);
    stream->descriptor = descriptor;
    refill(stream);
    Span head = {(const char *)stream->bytes, stream->input.size};
    stream->decode = decoder_for(head);
    if (stream->decode == decode_gzip) {
        if (inflateInit2(&stream->gzip, MAX_WBITS + 16) != Z_OK) {
            memory_exhausted(INPUT_BYTES);
        }
    } else if (stream->decode == decode_zstd) {
        if (!(stream->zstd = ZSTD_createDCtx())) {
            memory_exhausted(INPUT_BYTES);
        }
        ZSTD_DCtx_setParameter(stream->zstd, ZSTD_d_windowLogMax, 31); /* as zstd --long writes */
    } else if (!stream->problem) {
        bool is_cut = head.length < 4 && span_matches_any(span_of(path), "*.gz|*.zst");
        stream->problem = is_cut ? "the compressed file is truncated" : foreign_kind(head);
    }
    return stream;
}

size_t byte_stream_read(ByteStream *stream, char *bytes, size_t size, const char **problem) {
    ZSTD_outBuffer output = {bytes, size, 0};
    while (output.pos < size && !stream->problem) {
        if (stream->input.pos == stream->input.size) {
            if (!stream->decode) {
                output.pos += read_fully(stream, bytes + output.pos, size - output.pos);
                break;
            }
            refill(stream);
        }
        bool is_drained = stream->input.size == 0;
        if (is_drained && !stream->if_cut) {
            break;
        }
        size_t before = output.pos;
        stream->decode(stream, &output);
        if (is_drained && output.pos == before && !stream->problem) {
            stream->problem = stream->if_cut;
        }
    }
    *problem = stream->problem;
    return output.pos;
}

void byte_stream_close(ByteStream *stream) {
    if (stream) {
        inflateEnd(&stream->gzip);
        ZSTD_freeDCtx(stream->zstd);
        close(stream->descriptor);
        free(stream);
    }
}
