/* The ways in which one value comes to be written differently. */
#pragma once

#include <stdint.h>

typedef enum { MARK_UNKNOWN, MARK_POINT, MARK_COMMA } DecimalMark;
typedef enum { ORDER_UNKNOWN, DAY_FIRST, MONTH_FIRST } DateOrder;

/* What it takes to read 1,234 and 01/02/2024. */
typedef struct {
    DecimalMark mark;
    DateOrder order;
} Notation;

typedef enum {
    /* These leave no doubt about the value. */
    QUIRK_RESPELLED = 1 << 0,     /* +3, .5, 1e+05 */
    QUIRK_SEPARATED = 1 << 1,     /* 1,000 or 1,5 */
    QUIRK_DECOMPOSED = 1 << 2,    /* an accent as a character of its own */
    QUIRK_ZONE = 1 << 3,          /* 06:00+01 */
    QUIRK_NO_ZONE = 1 << 4,       /* a date or a time without one */
    QUIRK_TRAILING_ZERO = 1 << 5, /* 06:00:00.500 */
    QUIRK_YEAR_LAST = 1 << 6,     /* 01/02/2024 */

    /* These may be part of a code. */
    QUIRK_BARE_EXPONENT = 1 << 7, /* 1E5 */
    QUIRK_LEADING_ZERO = 1 << 8,
    QUIRK_LEDGER = 1 << 9,      /* (5), 5- or 1 000 */
    QUIRK_AFFIX = 1 << 10,      /* $5, 5 kg or 5% */
    QUIRK_SHORT_YEAR = 1 << 11, /* 1/2/24 */
    QUIRK_PADDED = 1 << 12,
    QUIRK_LOOKALIKE = 1 << 13, /* a no-break space, or full-width digits */
} Quirk;

typedef uint32_t Quirks;
