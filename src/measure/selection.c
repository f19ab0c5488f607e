// Reading and checking a choice of statistics.
#include "measure/selection.h"
#include "base/spelling.h"
#include "text/message.h"

#include <stdio.h>
#include <strings.h>

sk_statistic sk_statistic_named(const char *name) {
    sk_statistic statistic = 0;
    while (statistic < SK_STATISTICS && strcasecmp(name, sk_statistics[statistic].name) != 0)
        statistic++;
    return statistic;
}

static skein_status refuse_name(const char *name, skein_error *error) {
    sk_guess guess = {.typed = name};
    sk_listing all = {0};
    for (size_t i = 0; i < SK_STATISTICS; i++) {
        sk_guess_offer(&guess, sk_statistics[i].name);
        sk_listing_add(&all, "%s", sk_statistics[i].name);
    }
    return sk_fail(error, SKEIN_INVALID, "there is no statistic '%s' (there are %s)%s", name,
                   all.text, sk_guess_hint(&guess));
}

skein_status sk_selection_add(sk_selection *selection, const char *name, skein_error *error) {
    sk_statistic statistic = sk_statistic_named(name);
    if (statistic == SK_STATISTICS) return refuse_name(name, error);
    if (selection->wanted & 1u << statistic) return SKEIN_OK;
    selection->wanted |= 1u << statistic;
    selection->statistics[selection->count++] = statistic;
    return SKEIN_OK;
}

skein_status sk_selection_finish(sk_selection *selection, const char *species, double link,
                                 skein_error *error) {
    if (!(link >= 0) || isinf(link))
        return sk_fail(error, SKEIN_INVALID, "link is %g, but must be a distance above 0", link);
    if (link == 0 && selection->wanted & SK_NEED_LINK)
        return sk_fail(error, SKEIN_INVALID,
                       "clusters need the distance within which agents are linked: give --link D");
    selection->link = link;
    return sk_list_read(&selection->species, species, "species", error);
}

void sk_name_statistic(const sk_selection *selection, size_t group, sk_statistic statistic,
                       char name[SK_STATISTIC_NAME_SIZE]) {
    bool has_species = selection->species.count > 0;
    snprintf(name, SK_STATISTIC_NAME_SIZE, "%s%s%s", sk_statistics[statistic].name,
             has_species ? "_" : "", has_species ? selection->species.items[group] : "");
}
