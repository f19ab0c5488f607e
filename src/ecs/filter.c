// Evaluating filters.
#include "ecs/filter.h"

enum { MAX_GUESSES = 2000 };

static sk_truth either(sk_truth a, sk_truth b) {
    return (sk_truth){a.sure | b.sure, a.possible | b.possible};
}

static sk_truth ask_about(const skein_world *world, sk_operation operation, sk_oracle *ask,
                          const void *data) {
    const sk_component *component = sk_component_at(world, operation.id);
    bool changed = operation.kind == SK_CHANGED;
    if (!component->is_interface) return ask(component, changed, data);
    sk_truth truth = SK_NO;
    SK_EACH (const sk_supplier, supplier, component->suppliers)
        truth = either(truth, ask(sk_component_at(world, supplier->component), changed, data));
    return truth;
}

sk_truth sk_filter_evaluate(const skein_world *world, const sk_filter *filter, sk_oracle *ask,
                            const void *data) {
    sk_truth stack[SK_MAX_FILTER / 2 + 1], top = SK_YES;
    size_t depth = 0;
    SK_EACH (const sk_operation, operation, *filter) {
        if (operation->kind == SK_HAS || operation->kind == SK_CHANGED) {
            stack[depth++] = top;
            top = ask_about(world, *operation, ask, data);
        } else if (operation->kind == SK_NOT) {
            top = (sk_truth){~top.possible, ~top.sure};
        } else if (depth) {
            sk_truth left = stack[--depth];
            top = operation->kind == SK_OR
                      ? either(left, top)
                      : (sk_truth){left.sure & top.sure, left.possible & top.possible};
        }
    }
    return top;
}

void sk_mask_add_suppliers(const skein_world *world, sk_mask *mask, uint32_t id) {
    const sk_component *component = sk_component_at(world, id);
    if (!component->is_interface) sk_mask_add(mask, id);
    for (size_t i = 0; i < component->part_count; i++)
        SK_EACH (const sk_supplier, supplier,
                 sk_component_at(world, component->parts[i])->suppliers)
            sk_mask_add(mask, supplier->component);
}

// A search for an archetype that both filters allow. Sparse components stay unknown: entities that
// differ only in those share chunks, and with them the chunks' ticks.
typedef struct search {
    const skein_world *world;
    const sk_filter *filters[2];
    sk_mask decided, present;
    uint32_t *undecided; // set to a component whose answer is still open
    int guesses;
} search;

static sk_truth ask_guess(const sk_component *component, bool changed, const void *data) {
    const search *search = data;
    if (component->desc.sparse) return SK_MAYBE;
    if (!sk_mask_has(&search->decided, component->id)) {
        *search->undecided = component->id;
        return SK_MAYBE;
    }
    if (!sk_mask_has(&search->present, component->id)) return SK_NO;
    return changed ? SK_MAYBE : SK_YES;
}

static bool can_satisfy(search *search) {
    *search->undecided = 0;
    for (int i = 0; i < 2; i++)
        if (!sk_filter_evaluate(search->world, search->filters[i], ask_guess, search).possible)
            return false;
    uint32_t open = *search->undecided;
    if (!open || ++search->guesses > MAX_GUESSES) return true;
    sk_mask_toggle(&search->decided, open);
    bool found = false;
    for (int i = 0; i < 2; i++) {
        sk_mask_toggle(&search->present, open);
        found = found || can_satisfy(search);
    }
    sk_mask_toggle(&search->decided, open);
    return found;
}

static bool has_negation(const sk_filter *filter) {
    SK_EACH (const sk_operation, operation, *filter)
        if (operation->kind == SK_NOT) return true;
    return false;
}

bool sk_filters_can_meet(const skein_world *world, const sk_filter *a, const sk_filter *b,
                         uint32_t id) {
    if (!has_negation(a) && !has_negation(b)) return true;
    search search = {.world = world, .filters = {a, b}, .undecided = &(uint32_t){0}};
    sk_mask_add(&search.decided, id);
    sk_mask_add(&search.present, id);
    return can_satisfy(&search);
}
