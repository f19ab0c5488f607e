// One variant's table.
#include "space/vector/lanes.h"

const sk_routines SK_VARIED(sk_routines) = {
    .classify_by_strip = SK_VARIED(sk_classify_by_strip),
    .classify_along_curve = SK_VARIED(sk_classify_along_curve),
    .bounds = SK_VARIED(sk_bounds),
    .region_of = SK_VARIED(sk_region_of),
    .sieve = SK_VARIED(sk_sieve),
    .list_slots = SK_VARIED(sk_list_slots),
    .fit_boxes = SK_VARIED(sk_fit_boxes),
    .walk = SK_VARIED(sk_walk),
    .nearest = SK_VARIED(sk_nearest),
};
