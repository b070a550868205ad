/* Draws ranks 1..n with probability proportional to rank^-exponent, in constant time and space, by
 * rejection-inversion (Hörmann and Derflinger, 1996). */
#pragma once

#include <stdint.h>

typedef struct {
    double exponent, ranks;
    double low, high; /* the range of the envelope's integral */
    double squeeze;   /* a draw this close to its rank is accepted without the full test */
    double excess;    /* of the envelope over the ranks' own weights */
} Zipf;

Zipf zipf_open(uint64_t ranks, double exponent);

/* A pure function of `random`. */
uint64_t zipf_draw(const Zipf *zipf, uint64_t random);

/* The rank at `fraction` of the way through rows sorted by rank. It inverts the envelope alone,
 * which gives the second and third ranks a few percent too many rows. */
uint64_t zipf_quantile(const Zipf *zipf, double fraction);

/* The share of all rows that zipf_draw, or zipf_quantile, gives a rank up to this one. */
double zipf_drawn_share(const Zipf *zipf, uint64_t rank);
double zipf_quantile_share(const Zipf *zipf, uint64_t rank);
