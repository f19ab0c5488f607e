// A neighbour rule: two scalar functions, which SKEIN_RULE compiles for every instruction set.
//
//     static inline void meet(const Data *, Sum *, const Self *, const Other *, skein_pair);
//     static inline void finish(const Data *, Self *, const Sum *, skein_agent);
//     SKEIN_RULE(name, Data, Self, Other, Sum, meet, finish);
//
// Self, Other and Sum are structs of skein_real and skein_vec alone; the first two start with the
// position. An agent's Sum starts as zero, `meet` adds one neighbour to it, and `finish` updates
// the agent. Both change nothing else: they are also run on lanes whose results are thrown away.
//
// The lanes of a vector are agents, and one candidate at a time is shown to all of them. A lane for
// which it is out of range keeps its sum as it was. So each agent adds its neighbours one by one in
// an order that the vector's width has no say in, and every instruction set gives the same bits.
#ifndef SKEIN_RULE_H
#define SKEIN_RULE_H

#include "vec.h"

typedef struct skein_pair {
    skein_vec offset;     // from the agent to its neighbour's nearest image
    skein_real distance2; // the square of its length
} skein_pair;

typedef struct skein_agent {
    skein_real neighbors; // how many it met
    skein_dice dice;
    skein_box box;
} skein_agent;

#define SKEIN_RULE(name, Data, Self, Other, Sum, meet, finish)                             \
    SKEIN_ADAPTER name##_meet(const void *data, skein_real *sum_words,                     \
                              const skein_real *self_words, const skein_real *other_words, \
                              skein_pair pair) {                                           \
        Sum sum;                                                                           \
        Self self;                                                                         \
        Other other;                                                                       \
        skein_copy_words(&sum, sum_words, sizeof sum);                                     \
        skein_copy_words(&self, self_words, sizeof self);                                  \
        skein_copy_words(&other, other_words, sizeof other);                               \
        meet((const Data *)data, &sum, &self, &other, pair);                               \
        skein_copy_words(sum_words, &sum, sizeof sum);                                     \
    }                                                                                      \
    SKEIN_ADAPTER name##_finish(const void *data, skein_real *self_words,                  \
                                const skein_real *sum_words, skein_agent agent) {          \
        Sum sum;                                                                           \
        Self self;                                                                         \
        skein_copy_words(&sum, sum_words, sizeof sum);                                     \
        skein_copy_words(&self, self_words, sizeof self);                                  \
        finish((const Data *)data, &self, &sum, agent);                                    \
        skein_copy_words(self_words, &self, sizeof self);                                  \
    }                                                                                      \
    SKEIN_LOOPS(name, Data, Self, Other, Sum)                                              \
    SKEIN_KERNELS(name, scalar, , sizeof(skein_real))                                      \
    SKEIN_VECTOR_KERNELS(name)                                                             \
    static const skein_rule name = {sizeof(skein_rule),                                    \
                                    SKEIN_DIM,                                             \
                                    sizeof(skein_real),                                    \
                                    sizeof(Self),                                          \
                                    sizeof(Other),                                         \
                                    sizeof(Sum),                                           \
                                    {SKEIN_ENTRY(name, scalar, sizeof(skein_real)),        \
                                     SKEIN_ENTRY(name, scalar, sizeof(skein_real)),        \
                                     SKEIN_VECTOR_ENTRIES(name)}}

// ---- The rest is what SKEIN_RULE expands to ----

// All that these call is inlined into them, however large, or their loops would not vectorise.
#define SKEIN_ADAPTER static inline __attribute__((always_inline, flatten)) void
#define SKEIN_FLAT __attribute__((flatten)) static void
#define SKEIN_ENTRY(name, level, bytes) \
    { (bytes) / sizeof(skein_real), name##_meet_##level, name##_finish_##level }

// The parameters are copied, so that the compiler knows that they are there and do not change.
// These two stand between the kernels and the loops, as gcc flattens only calls that are direct by
// then.
#define SKEIN_LOOPS(name, Data, Self, Other, Sum)                                              \
    static inline void name##_meet_all(const skein_batch *batch, size_t first,                 \
                                       const skein_span *spans, size_t span_count, bool wrap,  \
                                       size_t lanes) {                                         \
        const Data data = *(const Data *)batch->data;                                          \
        const skein_form form = {sizeof(Self) / sizeof(skein_real),                            \
                                 sizeof(Other) / sizeof(skein_real),                           \
                                 sizeof(Sum) / sizeof(skein_real), lanes};                     \
        if (lanes == 1 && wrap)                                                                \
            skein_meet_one(batch, first, spans, span_count, true, form, name##_meet, &data);   \
        else if (lanes == 1)                                                                   \
            skein_meet_one(batch, first, spans, span_count, false, form, name##_meet, &data);  \
        else                                                                                   \
            skein_meet_lanes(batch, first, spans, span_count, wrap, form, name##_meet, &data); \
    }                                                                                          \
    static inline void name##_finish_all(const skein_batch *batch) {                           \
        const Data data = *(const Data *)batch->data;                                          \
        skein_finish_all(batch, sizeof(Self) / sizeof(skein_real),                             \
                         sizeof(Sum) / sizeof(skein_real), name##_finish, &data);              \
    }

#define SKEIN_KERNELS(name, level, target, bytes)                                                  \
    target SKEIN_FLAT name##_meet_##level(const skein_batch *batch, size_t first,                  \
                                          const skein_span *spans, size_t span_count, bool wrap) { \
        name##_meet_all(batch, first, spans, span_count, wrap, (bytes) / sizeof(skein_real));      \
    }                                                                                              \
    target SKEIN_FLAT name##_finish_##level(const skein_batch *batch) {                            \
        name##_finish_all(batch);                                                                  \
    }

#if defined(__x86_64__)
#define SKEIN_VECTOR_KERNELS(name)                \
    SKEIN_KERNELS(name, avx2, SKEIN_FOR_AVX2, 32) \
    SKEIN_KERNELS(name, avx512, SKEIN_FOR_AVX512, 64)
#define SKEIN_VECTOR_ENTRIES(name)                                              \
    SKEIN_ENTRY(name, scalar, sizeof(skein_real)), SKEIN_ENTRY(name, avx2, 32), \
        SKEIN_ENTRY(name, avx512, 64)
#else
#define SKEIN_VECTOR_KERNELS(name) SKEIN_KERNELS(name, neon, , 16)
#define SKEIN_VECTOR_ENTRIES(name) \
    SKEIN_ENTRY(name, neon, 16), SKEIN_ENTRY(name, neon, 16), SKEIN_ENTRY(name, neon, 16)
#endif

enum { SKEIN_MAX_LANES = 64 / sizeof(skein_real), SKEIN_SIEVE = 64 };

// The sizes of a rule's structs, in numbers. They are constants wherever this is inlined.
typedef struct skein_form {
    size_t self, other, sum, lanes;
} skein_form;

typedef void skein_pair_fn(const void *data, skein_real *sum, const skein_real *self,
                           const skein_real *other, skein_pair pair);
typedef void skein_agent_fn(const void *data, skein_real *self, const skein_real *sum,
                            skein_agent agent);

SKEIN_INLINE skein_real skein_nearest_image(skein_real offset, skein_real size) {
    return offset -
           (SKEIN_REAL_MATH(fabs)(offset) > size / 2 ? SKEIN_REAL_MATH(copysign)(size, offset) : 0);
}

#define SKEIN_OFFSET(axis, i) \
    wrap ? skein_nearest_image(other[i] - self[i], size.axis) : other[i] - self[i]
SKEIN_INLINE skein_pair skein_pair_of(const skein_real *self, const skein_real *other, bool wrap,
                                      skein_vec size) {
    skein_pair pair = {{SKEIN_PER_AXIS(SKEIN_OFFSET)}, 0};
    pair.distance2 = skein_dot(pair.offset, pair.offset);
    return pair;
}

// Number by number: one memcpy would tie two floats together, which does not vectorise. The test
// inside the loop keeps clang from making a memcpy of it.
SKEIN_INLINE void skein_copy_words(void *to, const void *from, size_t size) {
    SKEIN_UNROLLED
    for (size_t i = 0; i < SKEIN_MAX_WORDS; i++)
        if (i < size / sizeof(skein_real)) ((skein_real *)to)[i] = ((const skein_real *)from)[i];
}

// A vector of agents, a member at a time. The compiler keeps it in registers.
typedef struct skein_lanes {
    skein_real self[SKEIN_MAX_WORDS][SKEIN_MAX_LANES], sum[SKEIN_MAX_WORDS][SKEIN_MAX_LANES];
    skein_real offset[SKEIN_DIM][SKEIN_MAX_LANES], distance2[SKEIN_MAX_LANES]; // to the candidate
    skein_whole own[SKEIN_MAX_LANES], neighbors[SKEIN_MAX_LANES];
} skein_lanes;

#define SKEIN_KEEP_OFFSET(axis, i) lanes->offset[i][lane] = pair.offset.axis
SKEIN_INLINE void skein_measure(skein_lanes *lanes, size_t lane, const skein_real *other, bool wrap,
                                skein_vec size) {
    skein_real self[SKEIN_DIM];
    SKEIN_UNROLLED
    for (size_t i = 0; i < SKEIN_DIM; i++) self[i] = lanes->self[i][lane];
    skein_pair pair = skein_pair_of(self, other, wrap, size);
    SKEIN_PER_AXIS(SKEIN_KEEP_OFFSET);
    lanes->distance2[lane] = pair.distance2;
}

// Each round measures the next candidate while it meets this one. In one long chain, the two would
// be more than a processor can overlap. So `others` has a spare struct at its end.
#define SKEIN_KEPT_OFFSET(axis, i) lanes->offset[i][lane]
SKEIN_INLINE void skein_meet_span(skein_lanes *lanes, const skein_batch *batch, skein_span span,
                                  bool near, bool wrap, skein_form form, skein_pair_fn *meet,
                                  const void *data) {
    const skein_real radius2 = (skein_real)batch->radius * (skein_real)batch->radius;
    const skein_real *candidate = (const skein_real *)batch->others + span.begin * form.other;
    const skein_vec size = skein_vec_of(batch->box.size);
    skein_real next[SKEIN_DIM];
    skein_copy_words(next, candidate, sizeof next);
    SKEIN_INDEPENDENT
    SKEIN_ROLLED
    for (size_t lane = 0; lane < form.lanes; lane++) skein_measure(lanes, lane, next, wrap, size);
    for (size_t slot = span.begin; slot < span.end; slot++, candidate += form.other) {
        __asm__(""
                : "+r"(slot)); // or gcc takes two candidates at a time, and runs out of registers

        skein_copy_words(next, candidate + form.other, sizeof next);
        SKEIN_INDEPENDENT
        SKEIN_ROLLED
        for (size_t lane = 0; lane < form.lanes; lane++) {
            skein_real self[SKEIN_MAX_WORDS], old[SKEIN_MAX_WORDS], sum[SKEIN_MAX_WORDS];
            SKEIN_UNROLLED
            for (size_t i = 0; i < form.self; i++) self[i] = lanes->self[i][lane];
            SKEIN_UNROLLED
            for (size_t i = 0; i < form.sum; i++) sum[i] = old[i] = lanes->sum[i][lane];
            skein_pair pair = {{SKEIN_PER_AXIS(SKEIN_KEPT_OFFSET)}, lanes->distance2[lane]};
            bool seen =
                (pair.distance2 <= radius2) & (!near | (lanes->own[lane] != (skein_whole)slot));
            meet(data, sum, self, candidate, pair);
            SKEIN_UNROLLED
            for (size_t i = 0; i < form.sum; i++)
                lanes->sum[i][lane] = skein_select(seen, sum[i], old[i]);
            lanes->neighbors[lane] += seen;
            skein_measure(lanes, lane, next, wrap, size);
        }
    }
}

SKEIN_INLINE void skein_meet_lanes(const skein_batch *batch, size_t first, const skein_span *spans,
                                   size_t span_count, bool wrap, skein_form form,
                                   skein_pair_fn *meet, const void *data) {
    skein_lanes lanes;
    const skein_real *self = (const skein_real *)batch->self + first;
    skein_real *sums = (skein_real *)batch->sums + first;
    SKEIN_INDEPENDENT
    SKEIN_ROLLED
    for (size_t lane = 0; lane < form.lanes; lane++) {
        SKEIN_UNROLLED
        for (size_t i = 0; i < form.self; i++) lanes.self[i][lane] = self[i * SKEIN_PITCH + lane];
        SKEIN_UNROLLED
        for (size_t i = 0; i < form.sum; i++) lanes.sum[i][lane] = 0;
        lanes.own[lane] = (skein_whole)batch->own[first + lane];
        lanes.neighbors[lane] = 0;
    }
    for (const skein_span *span = spans; span < spans + span_count; span++) {
        if (wrap)
            skein_meet_span(&lanes, batch, *span, true, true, form, meet, data);
        else if (span->near)
            skein_meet_span(&lanes, batch, *span, true, false, form, meet, data);
        else
            skein_meet_span(&lanes, batch, *span, false, false, form, meet, data);
    }
    uint32_t *neighbors = batch->neighbors + first;
    SKEIN_INDEPENDENT
    SKEIN_ROLLED
    for (size_t lane = 0; lane < form.lanes; lane++) {
        SKEIN_UNROLLED
        for (size_t i = 0; i < form.sum; i++) sums[i * SKEIN_PITCH + lane] = lanes.sum[i][lane];
        neighbors[lane] = (uint32_t)lanes.neighbors[lane];
    }
}

// One agent. It sifts the candidates first: a branch on each one's distance would be a coin toss.
SKEIN_INLINE void skein_meet_one(const skein_batch *batch, size_t first, const skein_span *spans,
                                 size_t span_count, bool wrap, skein_form form, skein_pair_fn *meet,
                                 const void *data) {
    const skein_real radius2 = (skein_real)batch->radius * (skein_real)batch->radius;
    const skein_real *others = (const skein_real *)batch->others;
    const skein_vec size = skein_vec_of(batch->box.size);
    const uint32_t own = batch->own[first];
    skein_real self[SKEIN_MAX_WORDS], sum[SKEIN_MAX_WORDS],
        *sums = (skein_real *)batch->sums + first;
    for (size_t i = 0; i < form.self; i++)
        self[i] = ((const skein_real *)batch->self)[i * SKEIN_PITCH + first];
    for (size_t i = 0; i < form.sum; i++) sum[i] = sums[i * SKEIN_PITCH];
    for (size_t span = 0, slot = span_count ? spans->begin : 0; span < span_count;) {
        const skein_real *seen[SKEIN_SIEVE];
        size_t count = 0;
        while (span < span_count && count < SKEIN_SIEVE) {
            size_t end = spans[span].end, room = slot + SKEIN_SIEVE - count;
            for (size_t stop = end < room ? end : room; slot < stop; slot++) {
                const skein_real *other = seen[count] = others + slot * form.other;
                count +=
                    (skein_pair_of(self, other, wrap, size).distance2 <= radius2) & (slot != own);
            }
            if (slot >= end && ++span < span_count) slot = spans[span].begin;
        }
        for (size_t i = 0; i < count; i++)
            meet(data, sum, self, seen[i], skein_pair_of(self, seen[i], wrap, size));
        batch->neighbors[first] += (uint32_t)count;
    }
    for (size_t i = 0; i < form.sum; i++) sums[i * SKEIN_PITCH] = sum[i];
}

SKEIN_INLINE void skein_finish_all(const skein_batch *shared, size_t self_words, size_t sum_words,
                                   skein_agent_fn *finish, const void *data) {
    const skein_batch batch = *shared;
    skein_real *selves = (skein_real *)batch.self;
    uint64_t ids[SKEIN_BATCH]; // for a rule that throws no dice, the compiler drops this
    for (size_t row = 0; row < batch.count; row++)
        ids[row] =
            ((const uint64_t *)batch.id_columns[batch.refs[row] / SKEIN_SHEET *
                                                batch.id_stride])[batch.refs[row] % SKEIN_SHEET];
    SKEIN_INDEPENDENT
    for (size_t row = 0; row < batch.count; row++) {
        skein_real self[SKEIN_MAX_WORDS], sum[SKEIN_MAX_WORDS];
        SKEIN_UNROLLED
        for (size_t i = 0; i < self_words; i++) self[i] = selves[i * SKEIN_PITCH + row];
        SKEIN_UNROLLED
        for (size_t i = 0; i < sum_words; i++)
            sum[i] = ((const skein_real *)batch.sums)[i * SKEIN_PITCH + row];
        skein_agent agent = {(skein_real)(int32_t)batch.neighbors[row],
                             {batch.seed, ids[row], batch.step},
                             batch.box};
        finish(data, self, sum, agent);
        SKEIN_UNROLLED
        for (size_t i = 0; i < self_words; i++) selves[i * SKEIN_PITCH + row] = self[i];
    }
}

#endif
