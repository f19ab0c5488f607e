// Evaluating filters, and finding out whether two can hold for one entity.
#include "ecs/filter.h"

enum { MAX_GUESSES = 2000 };

static sk_truth either(sk_truth a, sk_truth b) {
    return (sk_truth){a.sure | b.sure, a.possible | b.possible};
}

static sk_truth both(sk_truth a, sk_truth b) {
    return (sk_truth){a.sure & b.sure, a.possible & b.possible};
}

static sk_truth opposite(sk_truth truth) {
    return (sk_truth){.sure = ~truth.possible, .possible = ~truth.sure};
}

// A test holds for an interface if it holds for any component that fulfils it.
static sk_truth run_test(const skein_world *world, sk_operation test, sk_test_fn *ask,
                         const void *data) {
    const sk_component *component = sk_component_at(world, test.id);
    if (!component->is_interface) return ask(component, test.kind, data);
    sk_truth truth = SK_NO;
    SK_EACH (const sk_supplier, supplier, component->suppliers)
        truth = either(truth, ask(sk_component_at(world, supplier->component), test.kind, data));
    return truth;
}

sk_truth sk_filter_evaluate(const skein_world *world, const sk_filter *filter, sk_test_fn *ask,
                            const void *data) {
    sk_truth stack[SK_MAX_FILTER / 2 + 1];
    size_t depth = 0;
    sk_truth top = SK_YES;
    SK_EACH (const sk_operation, operation, *filter) {
        if (operation->kind == SK_NOT) {
            top = opposite(top);
        } else if (operation->kind != SK_AND && operation->kind != SK_OR) {
            stack[depth++] = top;
            top = run_test(world, *operation, ask, data);
        } else if (depth) {
            sk_truth left = stack[--depth];
            top = operation->kind == SK_OR ? either(left, top) : both(left, top);
        }
    }
    return top;
}

void sk_mask_add_suppliers(const skein_world *world, sk_mask *mask, uint32_t id) {
    const sk_component *component = sk_component_at(world, id);
    if (!component->is_interface) sk_mask_add(mask, id);
    for (size_t i = 0; i < component->part_count; i++) {
        const sk_component *part = sk_component_at(world, component->parts[i]);
        SK_EACH (const sk_supplier, supplier, part->suppliers)
            sk_mask_add(mask, supplier->component);
    }
}

// ---- Whether two filters can meet ----

// A search for an archetype that both filters allow, by guessing one component at a time. What lies
// outside the archetypes stays unknown: entities that differ only in that share chunks, and with
// them the chunks' ticks.
typedef struct search {
    const skein_world *world;
    const sk_filter *filters[2];
    sk_mask decided, present;
    uint32_t *undecided; // set to a component whose answer is still open
    int guesses;
} search;

static sk_truth ask_guess(const sk_component *component, sk_operator test, const void *data) {
    const search *search = data;
    if (!sk_is_in_archetypes(component)) return SK_MAYBE;
    if (sk_mask_has(&search->decided, component->id))
        return sk_truth_of_archetype(test, sk_mask_has(&search->present, component->id));
    *search->undecided = component->id;
    return SK_MAYBE;
}

static bool can_satisfy(search *search) {
    *search->undecided = 0;
    for (int i = 0; i < 2; i++)
        if (!sk_filter_evaluate(search->world, search->filters[i], ask_guess, search).possible)
            return false;
    uint32_t open = *search->undecided;
    if (!open || search->guesses == MAX_GUESSES) return true;
    search->guesses++;
    sk_mask_toggle(&search->decided, open);
    sk_mask_toggle(&search->present, open);
    bool found = can_satisfy(search);
    sk_mask_toggle(&search->present, open);
    if (!found) found = can_satisfy(search);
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
    uint32_t undecided = 0;
    search search = {.world = world, .filters = {a, b}, .undecided = &undecided};
    sk_mask_add(&search.decided, id);
    sk_mask_add(&search.present, id);
    return can_satisfy(&search);
}
