#include "datasets/load/chunk.h"

#include "datasets/values/number.h"

static char *put(char *out, const void *bytes, size_t size) {
    return bytes_copy(out, bytes, size);
}

static char *put_value(char *out, const Value *value) {
    if (value->is_integer) {
        *out++ = TAG_INTEGER;
        return put(out, &value->integer, sizeof value->integer);
    }
    if (value->is_null) {
        *out++ = TAG_NULL;
        return out;
    }
    int word = value_null_word(value);
    *out++ = (char)(word == NOT_A_NULL_WORD ? TAG_TEXT : TAG_WORD + 2 * word + value->quoted);
    out = put(out, &(uint32_t){(uint32_t)value->text.length}, sizeof(uint32_t));
    return put(out, value->text.data, value->text.length);
}

static char *put_carried(char *out, const ChunkLayout *layout, const RowBatch *batch, size_t row) {
    char *end = out + sizeof(uint32_t);
    for (size_t choice = layout->first_carried; choice < layout->columns; choice++) {
        Span text = row_batch_column(batch, choice)[row].text;
        end = put(end, text.data, text.length);
        *end++ = '\0';
    }
    end--;
    put(out, &(uint32_t){(uint32_t)((size_t)(end - out) - sizeof(uint32_t))}, sizeof(uint32_t));
    return end;
}

static void require_number(const ChunkLayout *layout, const RowBatch *batch, size_t row,
                           const Value *value, Error *error) {
    DecimalMark said = layout->facts->notation.mark;
    Number number;
    if (!value->is_null && decimal_parse(value->text).kind == DECIMAL_NONE &&
        value_null_word(value) == NOT_A_NULL_WORD &&
        !(said != MARK_COMMA && number_parse(value->text, MARK_POINT, &number)) &&
        !(said != MARK_POINT && number_parse(value->text, MARK_COMMA, &number))) {
        row_batch_fail(
            batch, row, error,
            "the key '%s' is not a number, as --key-type says; --null makes a value NULL",
            span_shown(value->text, 40).text);
    }
}

static void note_first_key(ChunkDraft *draft, size_t parts, const RowBatch *batch, size_t row) {
    for (size_t part = 0; part < parts; part++) {
        const Value *value = &row_batch_column(batch, part)[row];
        if (value->is_null || value_null_word(value) != NOT_A_NULL_WORD) {
            return;
        }
    }
    for (size_t part = 0; part < parts; part++) {
        text_printf(&draft->first_key, "%s'%s'", part ? ", " : "",
                    span_shown(row_batch_column(batch, part)[row].text, 40).text);
    }
}

/* An integer key turns out not to travel as text, but that is not known yet. */
static void check_size(const RowBatch *batch, size_t row, size_t written_bytes, Error *error) {
    if (written_bytes - 1 > MAX_PAYLOAD_BYTES) {
        row_batch_fail(batch, row, error,
                       "the key and the carried columns take %zu bytes, which is past the limit of "
                       "%d for a row",
                       written_bytes - 1, MAX_PAYLOAD_BYTES);
    }
}

static char *put_line(char *out, ChunkDraft *draft, const ChunkLayout *layout,
                      const RowBatch *batch, size_t row, uint64_t count, Error *error) {
    const SpoolFacts *facts = layout->facts;
    size_t values = facts->parts + facts->placing_parts;
    out = facts->has_counts ? put(out, &count, sizeof count) : out;
    if (facts->has_nodes) {
        uint64_t label = 0;
        node_labels_read(&draft->labels, batch, values, row, layout->rules->nodes, facts->numbering,
                         &label, error);
        out = put(out, &label, sizeof label);
    }
    bool is_null = false;
    size_t written_bytes = 0;
    for (size_t index = 0; index < values; index++) {
        const Value *value = &row_batch_column(batch, index)[row];
        column_type_observe(&draft->types[index], value);
        out = put_value(out, value);
        is_null |= value->is_null && index < facts->parts;
        written_bytes += index < facts->parts ? value->text.length + 1 : 0;
        if (!value->is_integer && index < facts->parts &&
            layout->rules->key_type == KEY_TYPE_NUMBER) {
            require_number(layout, batch, row, value, error);
        }
    }
    if (facts->has_carried) {
        char *start = out + sizeof(uint32_t);
        out = put_carried(out, layout, batch, row);
        written_bytes += (size_t)(out - start) + 1;
    }
    check_size(batch, row, written_bytes, error);
    draft->chunk.lines++;
    draft->chunk.written_bytes += written_bytes;
    draft->written_bytes += (double)(int64_t)written_bytes * (double)(int64_t)count;
    draft->null_rows += is_null ? count : 0;
    if ((draft->chunk.rows += count) > MAX_ROWS) {
        row_batch_fail(batch, row, error, "the table passes the limit of 2^46 rows");
    }
    return out;
}

static size_t most_bytes(const ChunkLayout *layout, const RowBatch *batch) {
    enum { MOST_BESIDES_TEXT = 1 + sizeof(int64_t) };
    size_t bytes = batch->rows * layout->columns * MOST_BESIDES_TEXT;
    for (size_t choice = 0; choice < layout->columns; choice++) {
        for (size_t row = 0; row < batch->rows; row++) {
            bytes += row_batch_column(batch, choice)[row].text.length;
        }
    }
    return bytes;
}

Status chunk_add_batch(ChunkDraft *draft, const ChunkLayout *layout, const RowBatch *batch,
                       Error *error) {
    Text *bytes = &draft->bytes;
    bytes->data =
        memory_grow(bytes->data, &bytes->capacity, bytes->length + most_bytes(layout, batch), 1);
    char *out = bytes->data + bytes->length;
    for (size_t row = 0; row < batch->rows && error->status == STATUS_OK; row++) {
        uint64_t count = 1;
        if (layout->facts->has_counts &&
            (row_batch_count(batch, layout->first_carried - 1, row, &count, error) || !count)) {
            continue;
        }
        out = put_line(out, draft, layout, batch, row, count, error);
        if (!draft->first_key.length) {
            note_first_key(draft, layout->facts->parts, batch, row);
        }
    }
    bytes->length = (size_t)(out - bytes->data);
    return error->status;
}
