/* Each kind of byte in a block becomes a mask with a bit for each byte, and the rules of a plain
 * line become arithmetic on masks. The vectors are those that every processor of its family has. */
#include "datasets/read/text/plain_lines.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { BLOCK = 64, VECTOR = 16 };

typedef signed char Vector __attribute__((vector_size(VECTOR)));

/* The top bit of each byte. */
static inline uint64_t top_bits(Vector bytes) {
#if defined(__SSE2__)
    return (uint64_t)_mm_movemask_epi8((__m128i)bytes);
#elif defined(__aarch64__)
    const uint8x16_t places = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t bits = vandq_u8((uint8x16_t)(bytes < 0), places);
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
#else
    uint64_t bits = 0;
    for (int i = 0; i < VECTOR; i++) {
        bits |= (uint64_t)(bytes[i] < 0) << i;
    }
    return bits;
#endif
}

typedef struct {
    Vector vectors[BLOCK / VECTOR];
} ByteBlock;

static inline uint64_t mask_of(const ByteBlock *block, char byte) {
    const Vector *at = block->vectors;
    signed char wanted = (signed char)byte;
    return top_bits(at[0] == wanted) | top_bits(at[1] == wanted) << VECTOR |
           top_bits(at[2] == wanted) << 2 * VECTOR | top_bits(at[3] == wanted) << 3 * VECTOR;
}

static inline bool has_marks(const ByteBlock *block) {
    Vector any = {0};
    for (size_t i = 0; i < BLOCK / VECTOR; i++) {
        any |=
            (block->vectors[i] == '"') | (block->vectors[i] == '\r') | (block->vectors[i] == '\\');
    }
    return top_bits(any);
}

/* Each bit becomes the parity of the bits up to it. */
static inline uint64_t running_parity(uint64_t bits) {
    for (unsigned shift = 1; shift < BLOCK; shift *= 2) {
        bits ^= bits << shift;
    }
    return bits;
}

/* The masks of the block before. Only their top bits matter. */
typedef struct {
    uint64_t separators, in_quotes, closing, returns, escapes;
} PreviousMasks;

static inline uint64_t following(uint64_t mask, uint64_t before) {
    return mask << 1 | before >> (BLOCK - 1);
}

/* Drops the separators that are within quotes, and returns the bytes that break a rule. */
static inline uint64_t apply_marks(const Syntax *syntax, const ByteBlock *block, uint64_t feeds,
                                   uint64_t *separators, PreviousMasks *before, PlainLines *lines) {
    uint64_t quotes = syntax->has_quotes ? mask_of(block, '"') : 0;
    uint64_t any_returns = mask_of(block, '\r');
    uint64_t backslashes = mask_of(block, '\\');
    PreviousMasks now = {.returns = syntax->return_is_text ? 0 : any_returns,
                         .escapes = syntax->escapes >= ESCAPES_QUOTED ? backslashes : 0,
                         .in_quotes =
                             running_parity(quotes) ^ (0 - (before->in_quotes >> (BLOCK - 1)))};
    now.closing = quotes & ~now.in_quotes;
    now.separators = *separators & ~now.in_quotes;
    uint64_t after_closing = following(now.closing, before->closing);
    uint64_t may_open = following(now.separators, before->separators) | after_closing;
    uint64_t broken = ((feeds | any_returns) & now.in_quotes) |
                      (quotes & now.in_quotes & ~may_open) |
                      (after_closing & ~(now.separators | quotes | now.returns)) |
                      (following(now.returns, before->returns) & ~feeds) |
                      (following(now.escapes, before->escapes) &
                       (*separators | quotes | any_returns | backslashes));
    lines->has_returns |= now.returns != 0;
    lines->has_quotes |= quotes != 0;
    lines->has_doubled_quotes |= (after_closing & quotes) != 0;
    lines->has_backslashes |= backslashes != 0;
    *separators = now.separators;
    *before = now;
    return broken;
}

/* Counts the lines that end in a block. Returns false at one that has another width. */
static inline bool count_lines(PlainLines *lines, uint64_t feeds, uint32_t offset, size_t fields) {
    for (; feeds; feeds &= feeds - 1) {
        size_t last = (lines->count + 1) * lines->width;
        if (last > fields || lines->ends[last] != offset + (uint32_t)__builtin_ctzll(feeds)) {
            return false;
        }
        lines->count++;
    }
    return true;
}

void plain_lines_find(const Syntax *syntax, char *text, size_t length, size_t most_lines,
                      PlainLines *lines) {
    PlainLines found = {text, lines->width, .ends = lines->ends};
    PreviousMasks before = {.separators = UINT64_MAX};
    Vector high_bits = {0};
    size_t fields = 0;
    bool goes_on = true;
    for (uint32_t at = 0; goes_on && at < length && fields < most_lines * found.width;
         at += BLOCK) {
        ByteBlock block = {0};
        if (length - at >= BLOCK) {
            memcpy(&block, text + at, BLOCK);
        } else {
            memcpy(&block, text + at, length - at);
        }
        high_bits |= block.vectors[0] | block.vectors[1] | block.vectors[2] | block.vectors[3];
        uint64_t feeds = mask_of(&block, '\n');
        uint64_t separators = feeds | mask_of(&block, syntax->delimiter);
        if (has_marks(&block) ||
            (before.in_quotes | before.closing | before.returns | before.escapes) >> (BLOCK - 1)) {
            uint64_t broken = apply_marks(syntax, &block, feeds, &separators, &before, &found);
            separators &= ~broken & (broken - 1);
            goes_on = !broken;
        }
        before.separators = separators;
        for (uint64_t rest = separators; rest; rest &= rest - 1) {
            found.ends[++fields] = at + (uint32_t)__builtin_ctzll(rest);
        }
        goes_on &= count_lines(&found, feeds & separators, at, fields);
    }
    found.ends[0] = UINT32_MAX;
    found.count = found.count < most_lines ? found.count : most_lines;
    found.bytes = found.ends[found.count * found.width] + 1;
    found.is_ascii = !top_bits(high_bits);
    *lines = found;
}

Record plain_lines_record(const PlainLines *lines, size_t line, Field *fields) {
    for (size_t column = 0; column < lines->width; column++) {
        Field field = fields[column] = plain_lines_field(lines, line, column);
        char *text = lines->text + field.start;
        if (field.quoted && lines->has_doubled_quotes && memchr(text, '"', field.length)) {
            fields[column].length = 0;
            for (size_t i = 0; i < field.length; i += text[i] == '"' ? 2 : 1) {
                text[fields[column].length++] = text[i];
            }
        }
    }
    return (Record){.text = lines->text, .fields = fields, .count = lines->width};
}
