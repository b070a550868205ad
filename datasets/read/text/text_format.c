/* Finds the records of a split of text: plain lines by the short cut, and all others with libcsv. A
 * split is guessed to start at a line feed after which the rows look right. */
#include "datasets/read/text/text_reading.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

enum { PLAIN_FIELDS = 4096 }; /* found at a time */

typedef struct {
    TextRows rows;
    Source source;
    RecordParser parser;
    PlainLines plain;
    size_t most_plain_lines; /* at a time; 0 if all lines are libcsv's */
    size_t used;             /* of the source's block */
} TextReader;

typedef struct {
    size_t width, fitting;
    bool has_misfit;
} StartGuess;

static bool try_record(void *context, const Record *record) {
    enum { ENOUGH = 4 };
    StartGuess *trial = context;
    trial->has_misfit = record->count && record->count != trial->width;
    trial->fitting += record->count > 0;
    return !trial->has_misfit && trial->fitting < ENOUGH;
}

/* Within a quoted value, the next lines seldom have the table's width, or its closing quote shows.
 */
static bool looks_like_rows(const TextPart *part, Span text) {
    enum { MOST_TRIED = 2048 };
    StartGuess trial = {.width = part->width};
    RecordParser parser;
    records_open(&parser, &part->file.dialect.syntax, try_record, &trial);
    records_feed(&parser, (Span){text.data, min_u64(text.length, MOST_TRIED)});
    records_close(&parser);
    return !trial.has_misfit && !parser.problem;
}

/* Leaves the start unknown if the first block has no line feed. */
static void guess_start(TextReader *reader, SplitTotals *tally) {
    enum { MOST_TRIES = 64 };
    Span block = reader->source.block;
    const char *end = block.data + block.length;
    const char *at = block.data;
    for (int tries = 0; tries < MOST_TRIES && (at = memchr(at, '\n', (size_t)(end - at)));
         tries++) {
        at++;
        bool fits = looks_like_rows(reader->rows.part, (Span){at, (size_t)(end - at)});
        if (fits || tries == 0) {
            reader->used = (size_t)(at - block.data);
            tally->start = reader->source.offset + reader->used;
        }
        if (fits) {
            return;
        }
    }
}

static void open_source(const TextTable *table, TextPart *part, TextReader *reader, SplitJob *job) {
    SplitTotals *tally = job->tally;
    const char *path = part->file.parts.paths.items[job->split.part];
    if (tally->start == START_UNKNOWN) {
        if (source_open_at(&reader->source, path, job->split.begin - 1, &job->error) == STATUS_OK) {
            guess_start(reader, tally);
        }
    } else if (job->split.begin) {
        source_open_at(&reader->source, path, tally->start, &job->error);
    } else if (table->surveys[job->split.part].plain_bytes) {
        source_open_at(&reader->source, path, 0, &job->error);
    } else if (part->file.source.buffer) {
        reader->source = part->file.source;
        part->file.source = (Source){.name = reader->source.name};
    } else {
        source_open(&reader->source, path, &job->error);
    }
}

static TextReader *reader_open(const TextTable *table, TextPart *part, SplitJob *job) {
    TextReader *reader = memory_new(1, sizeof *reader);
    const Outline *outline = &part->file.outline;
    const Syntax *syntax = &part->file.dialect.syntax;
    reader->rows = (TextRows){.part = part, .request = table->request, .job = job};
    text_rows_open(&reader->rows);
    if (job->split.begin == 0) {
        reader->rows.headings_to_skip = outline->headings.count;
        job->tally->skipped_non_rows +=
            outline->headings.count - outline->title_records - (outline->headings.count > 0);
    }
    records_open(&reader->parser, syntax, text_rows_take_record, &reader->rows);
    records_skip_lines(&reader->parser, job->tally->lines);
    if (plain_lines_suit(syntax) && outline->width && !outline->is_padded &&
        !table->request->only_libcsv) {
        reader->most_plain_lines = PLAIN_FIELDS / part->width + 1;
        reader->plain.width = part->width;
        reader->plain.ends = memory_resize(
            NULL, plain_lines_room(part->width, reader->most_plain_lines), sizeof(uint32_t));
    }
    open_source(table, part, reader, job);
    return reader;
}

static void reader_close(SplitJob *job) {
    TextReader *reader = job->reader;
    if (reader) {
        text_rows_close(&reader->rows);
        records_close(&reader->parser);
        source_close(&reader->source);
        free(reader->plain.ends);
        free(reader);
    }
    job->reader = NULL;
}

static void finish(void *table, SplitJob *job, size_t first_part) {
    reader_close(job);
    text_table_close_parts_before(table, first_part);
}

/* Takes some plain lines that end within `length` bytes. Returns their bytes. */
static size_t take_plain_lines(TextReader *reader, char *text, size_t length) {
    const RowBatch *batch = &reader->rows.batch;
    size_t most = min_u64(reader->most_plain_lines, batch->stride - batch->rows);
    if (most == 0) {
        return 0;
    }
    plain_lines_find(&reader->parser.syntax, text, length, most, &reader->plain);
    text_rows_take_plain(&reader->rows, &reader->plain, reader->parser.line);
    records_skip_lines(&reader->parser, reader->plain.count);
    return reader->plain.bytes;
}

/* Reads the block up to `body`. Returns true on reaching a record that is the next split's. */
static bool read_body(TextReader *reader, size_t body) {
    const Source *source = &reader->source;
    const SplitJob *job = reader->rows.job;
    while (job->error.status == STATUS_OK && !reader->parser.problem) {
        char *text = source->buffer + (source->block.data - source->buffer) + reader->used;
        size_t length = body - min_u64(reader->used, body);
        uint64_t offset = source->offset + reader->used;
        size_t taken = 0;
        if (records_are_between(&reader->parser) && !reader->rows.headings_to_skip) {
            if (offset >= job->split.end) {
                return true;
            }
            taken = take_plain_lines(reader, text, min_u64(length, job->split.end - offset));
        }
        if (length == 0) {
            return false;
        }
        if (!taken) {
            const char *feed = memchr(text, '\n', length);
            taken = feed ? (size_t)(feed + 1 - text) : length;
            records_feed(&reader->parser, (Span){text, taken});
        }
        reader->used += taken;
    }
    return false;
}

static void read_tail(TextReader *reader) {
    const Source *source = &reader->source;
    RecordParser *parser = &reader->parser;
    reader->rows.is_in_tail = true;
    if (source->is_last && records_feed(parser, (Span){source->block.data + reader->used,
                                                       source->block.length - reader->used})) {
        records_finish(parser);
    }
    const char *problem = parser->problem ? parser->problem : source->problem;
    text_rows_take_tail(&reader->rows, !problem);
    if (problem) {
        reader->rows.line = parser->record_line;
        text_rows_fail(&reader->rows, "%s", problem);
    }
}

/* Returns true at the end of the split. */
static bool read_block(TextReader *reader) {
    Source *source = &reader->source;
    SplitJob *job = reader->rows.job;
    size_t tail = source->is_last ? min_u64(source->block.length, SOURCE_TAIL_BYTES) : 0;
    bool has_ended = read_body(reader, source->block.length - tail);
    job->tally->end = source->offset + reader->used;
    if (!has_ended && job->error.status == STATUS_OK &&
        (source->is_last || source->problem || reader->parser.problem)) {
        read_tail(reader);
        job->tally->end = END_OF_PART;
        has_ended = true;
    }
    text_rows_flush(&reader->rows);
    job->tally->lines = reader->parser.line - 1;
    if (!has_ended && job->error.status == STATUS_OK) {
        source_next(source);
        reader->used = 0;
    }
    return has_ended;
}

static void read_split(void *context, SplitJob *job) {
    const TextTable *table = context;
    SplitTotals *tally = job->tally;
    if (!job->reader && tally->start != START_UNKNOWN && tally->start >= job->split.end) {
        tally->end = tally->start; /* a row of an earlier split reaches past this one */
        tally->is_done = true;
        return;
    }
    TextPart *part = text_table_part(table, job->split.part, &job->error);
    TextReader *reader = job->reader =
        job->reader || !part ? job->reader : reader_open(table, part, job);
    if (!reader || tally->start == START_UNKNOWN) {
        return;
    }
    uint64_t pause = reader->source.offset + 2 * table->split_bytes;
    while (!tally->is_done && job->error.status == STATUS_OK && reader->source.offset < pause) {
        tally->is_done = read_block(reader);
        heartbeat();
    }
    if (tally->is_done) {
        reader_close(job);
    }
}

const SplitFormat text_format = {.splits_per_thread = 8,
                                 .guesses_starts = true,
                                 text_table_open,
                                 text_table_close,
                                 read_split,
                                 finish};
