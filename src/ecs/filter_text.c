// Compiling filters.
//
//     any     = all {"or" all}
//     all     = factor {"and" factor}
//     factor  = "not" factor | "(" any ")" | test "(" NAME ")" | NAME
//     test    = "has" | "target" | "changed" | "added" | "removed"
#include "base/spelling.h"
#include "ecs/filter.h"

enum { MAX_DEPTH = 64, MAX_WORD = 256 };

static const char *const test_words[] = {[SK_HAS] = "has",
                                         [SK_IS_TARGET] = "target",
                                         [SK_CHANGED] = "changed",
                                         [SK_ADDED] = "added",
                                         [SK_REMOVED] = "removed"};

typedef struct parser {
    skein_world *world;
    sk_filter *filter;
    const char *text, *at;
    int depth;
} parser;

static skein_status emit(parser *parser, sk_operator kind, uint32_t id) {
    if (parser->filter->count == SK_MAX_FILTER)
        return sk_world_fail(parser->world, SKEIN_LIMIT,
                             "a filter has at most %d names and operators", SK_MAX_FILTER);
    if (sk_push(&parser->world->allocator, *parser->filter, (sk_operation){kind, id}))
        return SKEIN_OK;
    return sk_world_no_memory(parser->world, "a filter");
}

// A combined interface is there if all its parts are, and passes any other test if one does.
static skein_status emit_test(parser *parser, sk_operator kind, const sk_component *component) {
    for (size_t i = 0; i < component->part_count; i++) {
        SKEIN_TRY(emit(parser, kind, component->parts[i]));
        if (i) SKEIN_TRY(emit(parser, kind == SK_HAS ? SK_AND : SK_OR, 0));
    }
    return SKEIN_OK;
}

// The length of the next word, or of the sign that stands in its place.
static size_t token_length(parser *parser) {
    parser->at += strspn(parser->at, " \t\r\n");
    size_t length = 0;
    while (sk_is_name_letter(parser->at[length])) length++;
    return length ? length : *parser->at != 0;
}

static bool accept(parser *parser, const char *token) {
    size_t length = token_length(parser);
    if (length != strlen(token) || strncmp(parser->at, token, length) != 0) return false;
    parser->at += length;
    return true;
}

static skein_status expected(const parser *parser, const char *what) {
    return sk_world_fail(parser->world, SKEIN_INVALID, "filter \"%.200s\", column %td: expected %s",
                         parser->text, parser->at - parser->text + 1, what);
}

// Why the test cannot be applied to the component, or NULL.
static const char *misuse_of(sk_operator test, const sk_component *component) {
    if (component->event) return "that is a kind of event, which entities do not have";
    if (test == SK_HAS) return NULL;
    if (test == SK_IS_TARGET) return component->link ? NULL : "that is no kind of link";
    if (component->link) return "that is a kind of link, so use an observer";
    bool is_tag = !component->is_interface && !component->desc.field_count;
    return test == SK_CHANGED && is_tag ? "a tag has no value to change" : NULL;
}

static skein_status parse_name(parser *parser, sk_operator kind) {
    skein_world *world = parser->world;
    size_t length = token_length(parser);
    if (!sk_is_name_letter(*parser->at) || length >= MAX_WORD)
        return expected(parser, "a component's name");
    char name[MAX_WORD] = {0};
    memcpy(name, parser->at, length);
    parser->at += length;
    const sk_component *component = sk_component_of(world, skein_component_find(world, name));
    const char *misuse = component ? misuse_of(kind, component) : NULL;
    if (misuse)
        return sk_world_fail(world, SKEIN_INVALID, "%s(%s): %s", test_words[kind], name, misuse);
    if (component) return emit_test(parser, kind, component);
    sk_guess guess = {.typed = name};
    for (uint32_t id = 1; id < world->components.count; id++)
        sk_guess_offer(&guess, sk_name_of(world, id));
    return sk_world_fail(world, SKEIN_NOT_FOUND, "a filter names '%s', which is not registered%s",
                         name, sk_guess_hint(&guess));
}

static skein_status parse_list(parser *parser, sk_operator joint);

// A test's word and its bracket. A component may be called `added`, `removed` or `target`, so
// without a bracket those are names.
static bool accept_test(parser *parser, sk_operator *test) {
    const char *start = parser->at;
    for (size_t i = 0; i < SK_COUNT(test_words); i++) {
        *test = (sk_operator)i;
        if (accept(parser, test_words[i]) && accept(parser, "(")) return true;
        parser->at = start;
    }
    return false;
}

static skein_status parse_operand(parser *parser) {
    sk_operator test;
    if (accept_test(parser, &test)) {
        SKEIN_TRY(parse_name(parser, test));
    } else if (accept(parser, "has") || accept(parser, "changed")) {
        return expected(parser, "'('");
    } else if (accept(parser, "(")) {
        if (parser->depth == MAX_DEPTH) return expected(parser, "at most 64 levels of brackets");
        parser->depth++;
        SKEIN_TRY(parse_list(parser, SK_OR));
        parser->depth--;
    } else {
        return parse_name(parser, SK_HAS);
    }
    return accept(parser, ")") ? SKEIN_OK : expected(parser, "')'");
}

static skein_status parse_factor(parser *parser) {
    bool is_negated = false;
    while (accept(parser, "not")) is_negated = !is_negated;
    SKEIN_TRY(parse_operand(parser));
    return is_negated ? emit(parser, SK_NOT, 0) : SKEIN_OK;
}

static skein_status parse_item(parser *parser, sk_operator joint) {
    return joint == SK_OR ? parse_list(parser, SK_AND) : parse_factor(parser);
}

// Items joined by "or", or by "and".
static skein_status parse_list(parser *parser, sk_operator joint) {
    SKEIN_TRY(parse_item(parser, joint));
    while (accept(parser, joint == SK_OR ? "or" : "and")) {
        SKEIN_TRY(parse_item(parser, joint));
        SKEIN_TRY(emit(parser, joint, 0));
    }
    return SKEIN_OK;
}

skein_status sk_filter_compile(skein_world *world, const skein_query_desc *desc,
                               sk_filter *filter) {
    parser parser = {.world = world, .filter = filter, .text = desc->filter, .at = desc->filter};
    if (desc->filter && token_length(&parser)) {
        SKEIN_TRY(parse_list(&parser, SK_OR));
        if (token_length(&parser)) return expected(&parser, "'and', 'or' or the end");
    }
    for (size_t i = 0; i < SKEIN_MAX_TERMS && desc->terms[i].component.id; i++) {
        if (desc->terms[i].access & SKEIN_OPTIONAL) continue;
        bool first = !filter->count;
        SKEIN_TRY(emit_test(&parser, SK_HAS, sk_component_at(world, desc->terms[i].component.id)));
        if (!first) SKEIN_TRY(emit(&parser, SK_AND, 0));
    }
    return SKEIN_OK;
}
