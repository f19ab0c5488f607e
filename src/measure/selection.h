// Which statistics a user asked for, and of which species.
#ifndef SK_SELECTION_H
#define SK_SELECTION_H

#include "measure/statistics.h"
#include "text/list.h"

// Starts as all zero.
typedef struct sk_selection {
    sk_statistic statistics[SK_STATISTICS]; // in the order given
    size_t count;
    unsigned wanted; // the same, as a set
    sk_list species; // if it is empty, all agents are one group
    double link;
} sk_selection;

// SK_STATISTICS if there is none of that name.
sk_statistic sk_statistic_named(const char *name);

// One that is there already is passed over.
skein_status sk_selection_add(sk_selection *selection, const char *name, skein_error *error);

// To be called after the last statistic has been added. `species` may be NULL.
skein_status sk_selection_finish(sk_selection *selection, const char *species, double link,
                                 skein_error *error);

static inline size_t sk_group_count(const sk_selection *selection) {
    return SK_MAX(selection->species.count, 1);
}

enum { SK_STATISTIC_NAME_SIZE = SK_ITEM_SIZE + 24 };

// The title of a statistic of one group: NAME, or NAME_SPECIES.
void sk_name_statistic(const sk_selection *selection, size_t group, sk_statistic statistic,
                       char name[SK_STATISTIC_NAME_SIZE]);

#endif
