#include "datasets/generate/zipf.h"

#include "kernels/base/hash.h"

#include <math.h>

/* The area under x^-exponent from 1 to x, and its inverse. */
static double area(const Zipf *zipf, double x) {
    double power = 1 - zipf->exponent;
    return power == 0 ? log(x) : expm1(power * log(x)) / power;
}

static double area_inverse(const Zipf *zipf, double under) {
    double power = 1 - zipf->exponent;
    return power == 0 ? exp(under) : pow(fmax(1 + power * under, 0), 1 / power);
}

/* Where the part of a rank's strip that belongs to the rank begins. */
static double accepted_from(const Zipf *zipf, double rank) {
    return area(zipf, rank + 0.5) - pow(rank, -zipf->exponent);
}

/* Past these ranks, a strip is its rank's weight to within a part in a thousand. */
enum { CURVED_RANKS = 64 };

/* What the strips up to this rank's have that belongs to none. */
static double excess_up_to(const Zipf *zipf, double last) {
    double excess = 0;
    for (int rank = 2; rank <= CURVED_RANKS && rank <= last; rank++) {
        excess += accepted_from(zipf, rank) - area(zipf, rank - 0.5);
    }
    return excess;
}

Zipf zipf_open(uint64_t ranks, double exponent) {
    /* So close to 1 the general formula loses its digits, and the distribution is the same. */
    Zipf zipf = {.exponent = fabs(exponent - 1) < 1e-6 ? 1 : exponent, .ranks = (double)ranks};
    zipf.low = accepted_from(&zipf, 1);
    zipf.high = area(&zipf, zipf.ranks + 0.5);
    zipf.squeeze = 2 - area_inverse(&zipf, accepted_from(&zipf, 2));
    zipf.excess = excess_up_to(&zipf, zipf.ranks);
    return zipf;
}

static double nearest_rank(const Zipf *zipf, double x) {
    return x < 1.5 ? 1 : x >= zipf->ranks ? zipf->ranks : (double)(uint64_t)(x + 0.5);
}

uint64_t zipf_draw(const Zipf *zipf, uint64_t random) {
    for (;; random = hash_seeded(1, random)) {
        double under = zipf->low + (zipf->high - zipf->low) * ((double)(random >> 11) * 0x1p-53);
        double x = area_inverse(zipf, under);
        double rank = nearest_rank(zipf, x);
        if (rank == 1 || rank - x <= zipf->squeeze || under >= accepted_from(zipf, rank)) {
            return (uint64_t)rank;
        }
    }
}

uint64_t zipf_quantile(const Zipf *zipf, double fraction) {
    return (uint64_t)nearest_rank(
        zipf, area_inverse(zipf, zipf->low + (zipf->high - zipf->low) * fraction));
}

static double envelope_up_to(const Zipf *zipf, uint64_t rank) {
    return rank ? area(zipf, fmin((double)rank, zipf->ranks) + 0.5) - zipf->low : 0;
}

double zipf_drawn_share(const Zipf *zipf, uint64_t rank) {
    double excess =
        rank < CURVED_RANKS ? excess_up_to(zipf, fmin((double)rank, zipf->ranks)) : zipf->excess;
    return (envelope_up_to(zipf, rank) - excess) / (zipf->high - zipf->low - zipf->excess);
}

double zipf_quantile_share(const Zipf *zipf, uint64_t rank) {
    return envelope_up_to(zipf, rank) / (zipf->high - zipf->low);
}
