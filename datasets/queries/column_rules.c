#include "datasets/queries/column_rules.h"

#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/key_class.h"
#include "mpi/query/modelled/key_distribution.h"

enum { HOT_KEYS = 5, ONE_HOT_IN = 4 };

/* The key, from 1 to `count`, that is at this place in popularity, from 0. The factor is a prime,
 * so hot keys lie apart and no two places share one. */
static Word key_at(uint64_t place, uint64_t count) {
    return (Word)((unsigned __int128)(place + 1) * 11400714819323198549U % count) + 1;
}

static Word serial_word(const ColumnDomain *domain, uint64_t number) {
    (void)domain;
    return (Word)number + 1;
}

static Word uniform_word(const ColumnDomain *domain, uint64_t number) {
    return domain->first + (Word)column_draw(domain, number, domain->draw, domain->count);
}

static double uniform_share(const ColumnDomain *domain, uint64_t places) {
    return (double)min_u64(places, domain->count) / (double)domain->count;
}

static Word zipf_word(const ColumnDomain *domain, uint64_t number) {
    uint64_t random = hash_seeded(domain->seed * 16 + domain->draw, number);
    return key_at(zipf_draw(&domain->zipf, random) - 1, domain->count);
}

static double zipf_share(const ColumnDomain *domain, uint64_t places) {
    return zipf_drawn_share(&domain->zipf, places);
}

static Word skewed_word(const ColumnDomain *domain, uint64_t number, bool is_hot) {
    is_hot |= column_draw(domain, number, domain->draw, ONE_HOT_IN) == 0;
    return key_at(column_draw(domain, number, 2 + domain->draw, is_hot ? HOT_KEYS : domain->count),
                  domain->count);
}

static Word hot_word(const ColumnDomain *domain, uint64_t number) {
    return skewed_word(domain, number, false);
}

static Word hot_chain_word(const ColumnDomain *domain, uint64_t number) {
    bool is_hot = false;
    for (uint64_t place = 0; place < HOT_KEYS; place++) {
        is_hot |= (Word)number + 1 == key_at(place, domain->table_rows);
    }
    return skewed_word(domain, number, is_hot);
}

static double hot_share(const ColumnDomain *domain, uint64_t places) {
    double hot = places < domain->count ? (double)min_u64(places, HOT_KEYS) / HOT_KEYS : 1;
    return (hot + (ONE_HOT_IN - 1) * uniform_share(domain, places)) / ONE_HOT_IN;
}

const ColumnRule serial_column = {serial_word, .is_unique = true};
const ColumnRule uniform_column = {uniform_word, uniform_share, .uneven_places = 0};
const ColumnRule zipf_column = {zipf_word, zipf_share, .uneven_places = UINT64_MAX};
const ColumnRule hot_column = {hot_word, hot_share, .uneven_places = HOT_KEYS};
const ColumnRule hot_chain_column = {hot_chain_word, hot_share, .uneven_places = HOT_KEYS};

/* The places of a class are within a quarter of each other, unless all its words are alike. */
Frequencies column_frequencies(const ColumnRule *rule, const ColumnDomain *domain, bool is_sparse) {
    Frequencies frequencies = {.width = 1, .is_drawn = true};
    uint64_t count = rule->share_up_to ? domain->count : 0;
    uint64_t listed = count <= FEW_ROWS ? count : min_u64(rule->uneven_places, KEYS_WORTH_LISTING);
    double before = 0;
    for (uint64_t done = 0, end = 0; done < count; done = end) {
        end = done < listed                ? done + 1
              : done < rule->uneven_places ? min_u64(done + done / 4, count)
                                           : count;
        double share = rule->share_up_to(domain, end) - before;
        before += share;
        if (done < listed) {
            Word word = rule->uneven_places ? key_at(done, count) : domain->first + (Word)done;
            frequencies_add_value(&frequencies, &(Word){column_spread(word, is_sparse)}, share);
        } else {
            frequencies_add_class(&frequencies,
                                  (FrequencyEntry){.values = (double)(end - done), .share = share});
        }
    }
    return frequencies;
}
