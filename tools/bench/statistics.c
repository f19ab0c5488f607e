// Medians, intervals, and whether two rates differ.
#include "bench.h"

#include <stdlib.h>

// Smaller differences come and go with the layout of memory, which samples cannot rule out.
static const double MIN_NOISE = 0.03;

// Beyond this share of the CPUs, other programs' effect is taken to grow no further.
static const double MAX_FOREIGN_LOAD = 0.9;

// Student's t for two-sided 95% and 99%, by the degrees of freedom from 1.
static const double T_95[] = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26};
static const double T_99[] = {63.66, 9.92, 5.84, 4.60, 4.03, 3.71, 3.50, 3.36, 3.25};
enum { MAX_DEGREES = sizeof T_95 / sizeof *T_95 };

static double t_for(const double *table, double count) {
    return table[(size_t)fmin(fmax(count - 1, 1), MAX_DEGREES) - 1];
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double quantile(const double *values, size_t count, double share) {
    double sorted[MAX_QUANTILE_VALUES];
    memcpy(sorted, values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, ascending);
    double place = share * (double)(count - 1);
    double below = sorted[(size_t)place];
    return below + (place - floor(place)) * (sorted[(size_t)ceil(place)] - below);
}

estimate estimate_of(const cJSON *rates) {
    estimate estimate = {.count = cJSON_GetArraySize(rates)};
    const cJSON *rate;
    cJSON_ArrayForEach(rate, rates) {
        estimate.mean += log(cJSON_GetNumberValue(rate)) / estimate.count;
    }
    double squares = 0;
    cJSON_ArrayForEach(rate, rates) {
        squares += pow(log(cJSON_GetNumberValue(rate)) - estimate.mean, 2);
    }
    estimate.deviation = estimate.count > 1 ? sqrt(squares / (estimate.count - 1)) : (double)NAN;
    return estimate;
}

double margin_of(estimate estimate) {
    return t_for(T_95, estimate.count) * estimate.deviation / sqrt(estimate.count);
}

// Welch's test, with the degrees of freedom of the smaller sample. It is at 99%, as a comparison
// has dozens of rows. A steady load slows all samples alike and so is not in their spread: if
// others took a share L of the CPUs, a rate may have fallen to 1 - L of its own.
double noise_between(estimate a, estimate b, double foreign_load) {
    double variance = pow(a.deviation, 2) / a.count + pow(b.deviation, 2) / b.count;
    double chance = t_for(T_99, fmin(a.count, b.count)) * sqrt(variance);
    if (isnan(chance)) return NAN;
    return fmax(chance, MIN_NOISE) - log(1 - fmin(fmax(foreign_load, 0), MAX_FOREIGN_LOAD));
}

const char *verdict_on(double ratio, double noise) {
    if (!(fabs(log(ratio)) > noise)) return "within the noise";
    return ratio > 1 ? "faster" : "slower";
}
