/* Draws how rows fall when chance decides, in a time that does not depend on how many they are. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t salt, draws;
} Luck;

/* Each has a stream of its own, so that keys fall alike under every plan. Classes follow on. */
enum { LUCK_OF_COUNTS, LUCK_OF_STORAGE, LUCK_OF_ROUTING, LUCK_OF_CLASSES };

Luck luck_open(uint64_t seed, uint64_t stream);

/* From 0 to below 1. */
static inline double luck_fraction(uint64_t hash) {
    return (double)(hash >> 11) * 0x1p-53;
}

/* How many of the trials succeed. */
uint64_t luck_count(Luck *luck, uint64_t trials, double chance);

/* amount * part / whole, rounded up or down so that the mean is right. */
uint64_t luck_part(Luck *luck, uint64_t amount, uint64_t part, uint64_t whole);

/* Rounds a series of amounts so that their sum stays right. `owed` starts at 0. */
static inline uint64_t take_whole(double *owed, double amount) {
    uint64_t whole = (uint64_t)(*owed + amount + 0.5);
    *owed += amount - (double)whole;
    return whole;
}

/* The sizes of `count` places; NULL if they are alike. */
typedef struct {
    const uint64_t *sizes;
    size_t count;
} Shares;

/* Each item falls on a place with a chance that follows its size. `parts` gets their numbers. */
void luck_deal(Luck *luck, uint64_t items, Shares places, uint64_t *parts);

/* The same where each item takes up one of the size. The places must have room for all. */
void luck_fill(Luck *luck, uint64_t items, Shares places, uint64_t *parts);
