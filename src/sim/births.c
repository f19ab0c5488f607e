// Births in a model. The schedule gives the newborn their ids.
#include <skein/model.h>

skein_entity skein_birth(const skein_view *view, size_t row, const skein_parts *sim,
                         uint64_t parent, unsigned sibling) {
    (void)sim;
    if (sibling >= SKEIN_MAX_SIBLINGS || row >= view->count) {
        skein_fail(view, "a birth needs a row of the view, and a sibling number below 1,024");
        return (skein_entity){0};
    }
    skein_entity young = skein_defer_clone(view, row, view->entities[row]);
    if (young.bits) skein_defer_id(view, young, skein_birth_key(parent, sibling));
    return young;
}
