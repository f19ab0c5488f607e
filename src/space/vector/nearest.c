// The K nearest of a vector of agents at once.
//
// The agents follow one another along the curve, so they want much the same leaves. Each point of a
// leaf is shown to all lanes, and each lane keeps its best in order. A *key* is a squared distance
// whose lowest bits have been replaced by a tag that tells the point, so that keeping the order
// takes only a minimum and a maximum of integers. Where two keys differ in their tags alone, that
// order may be wrong: such a lane is done again by the exact walk, which breaks ties by id.
#include "space/vector/lanes.h"

enum {
    MOST_WANTED = 64, // beyond this, ties among keys would be the rule
    TAG_BITS = 10,
    TAG_MASK = (1 << TAG_BITS) - 1,
    MOST_LEAVES = 1 << (TAG_BITS - SK_FAN_BITS)
};

#define HIGHEST ((skein_whole)(UINT64_MAX >> (65 - 8 * sizeof(skein_whole))))

typedef struct group {
    const sk_sorted *targets;
    size_t wanted;
    sk_boxes points;
    sk_periods periods;
    sk_wholes own;
    // One more than is wanted, to see a tie for the last place; and then up to a multiple of 8.
    sk_wholes best[MOST_WANTED + SK_FAN];
    uint32_t leaves[MOST_LEAVES]; // that tags refer to
    size_t leaf_count;
    size_t first_seed, seed_count; // the leaves that were taken first
} group;

// Leaves the lesser of each pair in `low`, and the greater in `high`.
SKEIN_INLINE void order_keys(sk_wholes *low, sk_wholes *high) {
#if defined(__AVX2__) && !defined(SKEIN_DOUBLE)
    __m256i a = (__m256i)*low;
    __m256i b = (__m256i)*high;
    *low = (sk_wholes)_mm256_min_epi32(a, b);
    *high = (sk_wholes)_mm256_max_epi32(a, b);
#else
    sk_wholes swap = (*low ^ *high) & (sk_wholes)(*low > *high);
    *low ^= swap;
    *high ^= swap;
#endif
}

SKEIN_INLINE sk_reals distance2_to(const group *group, size_t slot, bool wrap) {
    sk_reals sum = {0};
    SKEIN_UNROLLED
    for (size_t i = 0; i < SKEIN_DIM; i++) {
        skein_real x = ((const skein_real *)sk_coordinates_along(group->targets, i))[slot];
        sk_reals offset = x - group->points.low[i];
        if (wrap) {
            offset = (sk_reals)((sk_wholes)offset & HIGHEST);
            offset = sk_min(group->periods.along[i] - offset, offset);
        }
        sum = i ? sum + offset * offset : offset * offset;
    }
    return sum;
}

// Batcher's odd-even merge sort.
SKEIN_INLINE void sort_eight(sk_wholes *keys) {
    static const uint8_t pairs[19][2] = {{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {1, 3}, {4, 6},
                                         {5, 7}, {1, 2}, {5, 6}, {0, 4}, {1, 5}, {2, 6}, {3, 7},
                                         {2, 4}, {3, 5}, {1, 2}, {3, 4}, {5, 6}};
    SKEIN_UNROLLED
    for (size_t i = 0; i < 19; i++) order_keys(&keys[pairs[i][0]], &keys[pairs[i][1]]);
}

// Sorts eight keys that rise and then fall, or fall and then rise.
SKEIN_INLINE void sort_bitonic(sk_wholes *keys) {
    SKEIN_UNROLLED
    for (size_t step = 4; step; step /= 2) {
        SKEIN_UNROLLED
        for (size_t i = 0; i < 8; i++)
            if (!(i & step)) order_keys(&keys[i], &keys[i + step]);
    }
}

// Of two sorted eights, leaves the lesser keys sorted in `best`, and the greater bitonic in `keys`.
SKEIN_INLINE void merge_eights(sk_wholes *best, sk_wholes *keys) {
    sk_wholes lesser[8];
    SKEIN_UNROLLED
    for (size_t i = 0; i < 8; i++) {
        lesser[i] = best[i];
        order_keys(&lesser[i], &keys[7 - i]);
    }
    sort_bitonic(lesser);
    SKEIN_UNROLLED
    for (size_t i = 0; i < 8; i++) best[i] = lesser[i];
}

SKEIN_INLINE void keep_best(group *group, sk_wholes *keys) {
    enum { FEW = 3 }; // for so many, insertion takes fewer operations than sorting does
    _Static_assert(SK_FAN == 8, "a leaf's keys are sorted as an eight");
    if (group->wanted <= FEW) {
        for (size_t place = 0; place <= group->wanted; place++) {
            sk_wholes best = group->best[place];
            SKEIN_UNROLLED
            for (size_t i = 0; i < SK_FAN; i++) order_keys(&best, &keys[i]);
            group->best[place] = best;
        }
        return;
    }
    sort_eight(keys);
    size_t place = 0;
    for (; place + SK_FAN <= group->wanted; place += SK_FAN) {
        merge_eights(group->best + place, keys);
        sort_bitonic(keys);
    }
    merge_eights(group->best + place, keys);
}

SKEIN_INLINE void take_leaf(group *group, size_t leaf, bool wrap) {
    const sk_wholes own = group->own - (skein_whole)(leaf * SK_FAN);
    sk_wholes tag = (skein_whole)(group->leaf_count * SK_FAN) + (sk_wholes){0};
    group->leaves[group->leaf_count++] = (uint32_t)leaf;
    sk_wholes keys[SK_FAN];
    SKEIN_UNROLLED
    for (size_t i = 0; i < SK_FAN; i++) {
        sk_wholes bits = (sk_wholes)distance2_to(group, leaf * SK_FAN + i, wrap);
        keys[i] = (bits & (HIGHEST - TAG_MASK)) | tag;
        tag += 1;
    }
    if (sk_mask_of((sk_wholes)((own & -SK_FAN) == 0))) {
        SKEIN_UNROLLED
        for (skein_whole i = 0; i < SK_FAN; i++)
            keys[i] |= (sk_wholes)(own == i) & (HIGHEST - TAG_MASK);
    }
    keep_best(group, keys);
}

// No lane needs what lies farther than this. It is NaN until a lane has enough.
SKEIN_INLINE sk_reals bounds_of(const group *group) {
    sk_reals bounds = (sk_reals)(group->best[group->wanted - 1] | TAG_MASK);
    return sk_min(bounds, sk_all(INFINITY));
}

SKEIN_INLINE bool is_wanted(const group *group, size_t level, size_t node, bool wrap) {
    const sk_family *family = sk_family_at(&group->targets->tree, level, node / SK_FAN);
    sk_boxes box;
    SKEIN_UNROLLED
    for (size_t i = 0; i < SKEIN_DIM; i++) {
        box.low[i] = sk_all(family->low[i][node % SK_FAN]);
        box.high[i] = sk_all(family->high[i][node % SK_FAN]);
    }
    sk_reals gap2 = sk_gap2(&box, &group->points, &group->periods, wrap);
    return sk_mask_of((sk_wholes)(gap2 <= bounds_of(group)));
}

// The leaf of the first agent; or if that is no target, one that is near it.
static size_t home_leaf(const group *group) {
    if (group->own[0] != SK_NO_SLOT) return (size_t)group->own[0] / SK_FAN;
    sk_boxes point;
    for (size_t i = 0; i < SKEIN_DIM; i++) {
        point.low[i] = sk_all(group->points.low[i][0]);
        point.high[i] = point.low[i];
    }
    size_t node = 0;
    for (size_t level = group->targets->tree.top; level > 0; level--) {
        skein_real gaps[SK_FAN];
        unsigned mask =
            sk_children_near(group->targets, level, node, &point, &group->periods, INFINITY, gaps);
        size_t nearest = 0;
        for (size_t i = 1; mask >> i; i++) nearest = gaps[i] < gaps[nearest] ? i : nearest;
        node = node * SK_FAN + nearest;
    }
    return node;
}

// Enough leaves round that one, along the curve, to give every lane a first bound.
static void take_seeds(group *group, size_t home) {
    const size_t leaves = group->targets->tree.counts[1];
    const size_t to_each_side = (group->wanted + SK_FAN / 2) / SK_FAN;
    group->seed_count = SK_MIN(2 * to_each_side + 1, leaves);
    group->first_seed = SK_MIN(home - SK_MIN(home, to_each_side), leaves - group->seed_count);
    for (size_t i = 0; i < group->seed_count; i++) take_leaf(group, group->first_seed + i, true);
}

// Siblings that are still to be visited.
typedef struct pending {
    uint32_t level, parent, mask;
} pending;

// Visits the siblings of the home leaf, then those of its parent, and so on up, as that finds the
// nearer ones first. False if it ran out of tags.
SKEIN_INLINE bool take_the_rest(group *group, size_t home, const sk_boxes *box, skein_real bound2,
                                bool wrap) {
    const sk_sorted *targets = group->targets;
    skein_real gaps[SK_FAN];
    pending stack[2 * SK_MAX_LEVELS];
    size_t depth = 0;
    for (uint32_t level = (uint32_t)targets->tree.top; level > 0; level--) {
        uint32_t node = (uint32_t)(home >> SK_FAN_BITS * (level - 1));
        unsigned mask =
            sk_children_near(targets, level, node / SK_FAN, box, &group->periods, bound2, gaps);
        stack[depth] = (pending){level, node / SK_FAN, mask & ~(1u << node % SK_FAN)};
        depth += stack[depth].mask != 0;
    }
    while (depth) {
        pending *top = &stack[depth - 1];
        const uint32_t level = top->level;
        const uint32_t node = top->parent * SK_FAN + (uint32_t)__builtin_ctz(top->mask);
        top->mask &= top->mask - 1;
        depth -= !top->mask;
        bool is_seed = (level == 1) & (node - group->first_seed < group->seed_count);
        if (is_seed | !is_wanted(group, level, node, wrap)) continue;
        if (level > 1) {
            unsigned mask =
                sk_children_near(targets, level - 1, node, box, &group->periods, bound2, gaps);
            stack[depth] = (pending){level - 1, node, mask};
            depth += mask != 0;
        } else if (group->leaf_count < MOST_LEAVES) {
            take_leaf(group, node, wrap);
        } else {
            return false;
        }
    }
    return true;
}

// Returns a bit for each lane whose keys are not to be trusted.
static unsigned search(group *group) {
    for (size_t place = 0; place <= (group->wanted | (SK_FAN - 1)); place++)
        group->best[place] = HIGHEST + (sk_wholes){0};
    group->leaf_count = 0;
    const size_t home = home_leaf(group);
    take_seeds(group, home);

    const skein_real bound2 = sk_greatest(bounds_of(group));
    const skein_real reach = skein_sqrt(bound2) * (skein_real)1.001;
    sk_boxes box;
    bool wrap = false;
    for (size_t i = 0; i < SKEIN_DIM; i++) {
        const skein_real low = sk_least(group->points.low[i]);
        const skein_real high = sk_greatest(group->points.low[i]);
        const skein_real period = group->periods.along[i][0];
        const skein_real margin = reach + period * (skein_real)1e-6;
        box.low[i] = sk_all(low);
        box.high[i] = sk_all(high);
        wrap |= (period < INFINITY) & ((low <= margin) | (high + margin >= period));
    }
    bool is_whole = wrap ? take_the_rest(group, home, &box, bound2, true)
                         : take_the_rest(group, home, &box, bound2, false);
    if (!is_whole) return ~0u;

    sk_wholes doubtful = (sk_wholes)(bounds_of(group) == INFINITY);
    for (size_t place = 0; place < group->wanted; place++)
        doubtful |= (sk_wholes)((group->best[place] ^ group->best[place + 1]) <= TAG_MASK);
    return sk_mask_of(doubtful);
}

static void search_alone(const sk_sorted *targets, const sk_nearest_job *job, size_t agent) {
    double point[SKEIN_DIM];
    for (size_t i = 0; i < SKEIN_DIM; i++)
        point[i] = ((const skein_real *)job->self)[i * SKEIN_PITCH + agent];
    const sk_walk walk = {.region = sk_region_round(point, SKEIN_DIM, HUGE_VAL),
                          .skipped = job->own[agent],
                          .found = job->scratch,
                          .capacity = job->wanted};
    const size_t count = SK_VARIED(sk_walk)(targets, &walk);
    for (size_t i = 0; i < count; i++)
        job->slots[agent * job->wanted + i] = (uint32_t)walk.found[i].entity.bits;
    job->lengths[agent] = (uint32_t)count;
}

// Lanes past the last agent repeat the first.
static void load_group(group *group, const sk_nearest_job *job, size_t first) {
    const sk_wholes is_agent = (sk_wholes)(sk_lane_numbers() < (skein_whole)(job->count - first));
    for (size_t i = 0; i < SKEIN_DIM; i++) {
        const skein_real *values = (const skein_real *)job->self + i * SKEIN_PITCH + first;
        group->points.low[i] = sk_choose(is_agent, sk_load(values), sk_all(values[0]));
        group->points.high[i] = group->points.low[i];
    }
    typedef uint32_t slots __attribute__((vector_size(SK_LANES * sizeof(uint32_t))));
    slots own;
    memcpy(&own, job->own + first, sizeof own);
    group->own = __builtin_convertvector(own, sk_wholes);
}

void SK_VARIED(sk_nearest)(const sk_sorted *targets, const sk_nearest_job *job) {
    const size_t wanted = job->wanted;
    if (!job->are_close || wanted > MOST_WANTED || wanted >= targets->count) {
        for (size_t agent = 0; agent < job->count; agent++) search_alone(targets, job, agent);
        return;
    }
    group group;
    group.targets = targets;
    group.wanted = wanted;
    group.periods = sk_periods_of(&targets->space);
    for (size_t first = 0; first < job->count; first += SK_LANES) {
        load_group(&group, job, first);
        const unsigned doubtful = search(&group);
        for (size_t lane = 0; lane < SK_MIN(SK_LANES, job->count - first); lane++) {
            if (doubtful >> lane & 1) {
                search_alone(targets, job, first + lane);
                continue;
            }
            uint32_t *slots = job->slots + (first + lane) * wanted;
            for (size_t place = 0; place < wanted; place++) {
                uint32_t tag = (uint32_t)group.best[place][lane] & TAG_MASK;
                slots[place] = group.leaves[tag / SK_FAN] * SK_FAN + tag % SK_FAN;
            }
            job->lengths[first + lane] = (uint32_t)wanted;
        }
    }
}
