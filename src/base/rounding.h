// Rounding a double to single precision.
#ifndef SK_ROUNDING_H
#define SK_ROUNDING_H

// A cast will not do: gcc 12 drops a pair of them once it has put both in one vector.
static inline double sk_round_to_float(double value) {
    volatile float rounded = (float)value;
    return rounded;
}

#endif
