// Means: of a tally, and of numbers that come one by one.
#ifndef SK_MEAN_H
#define SK_MEAN_H

#include <skein/base.h>

#include <math.h>

// NaN if it is empty.
static inline double sk_tally_mean(const skein_tally *tally) {
    return tally->count ? skein_tally_total(tally).sum / (double)tally->count : (double)NAN;
}

// A running mean and variance, by Welford's method. It starts as all zero.
typedef struct sk_sample {
    size_t count;
    double mean;
    double squared_deviations;
} sk_sample;

static inline void sk_sample_add(sk_sample *sample, double value) {
    double deviation = value - sample->mean;
    sample->count++;
    sample->mean += deviation / (double)sample->count;
    sample->squared_deviations += deviation * (value - sample->mean);
}

// These are NaN for too few numbers: none, and fewer than two.
static inline double sk_sample_mean(sk_sample sample) {
    return sample.count ? sample.mean : (double)NAN;
}

static inline double sk_sample_variance(sk_sample sample) {
    return sample.count > 1 ? sample.squared_deviations / (double)(sample.count - 1) : (double)NAN;
}

#endif
