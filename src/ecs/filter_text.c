// Compiling filters.
//
//     any     = all {"or" all}
//     all     = factor {"and" factor}
//     factor  = "not" factor | "(" any ")" | "changed" "(" NAME ")" | "has" "(" NAME ")" | NAME
#include "base/spelling.h"
#include "ecs/filter.h"

enum { MAX_DEPTH = 64, MAX_WORD = 256 };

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

// A combined interface is there if all its parts are, and has changed if any has.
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

static skein_status parse_name(parser *parser, sk_operator kind) {
    skein_world *world = parser->world;
    size_t length = token_length(parser);
    if (!sk_is_name_letter(*parser->at) || length >= MAX_WORD)
        return expected(parser, "a component's name");
    char name[MAX_WORD] = {0};
    memcpy(name, parser->at, length);
    parser->at += length;
    const sk_component *component = sk_component_of(world, skein_component_find(world, name));
    if (component && kind == SK_CHANGED && !component->is_interface && !component->desc.field_count)
        return sk_world_fail(world, SKEIN_INVALID, "changed(%s): a tag has no value to change",
                             name);
    if (component) return emit_test(parser, kind, component);
    sk_guess guess = {.typed = name};
    for (uint32_t id = 1; id < world->components.count; id++)
        sk_guess_offer(&guess, sk_name_of(world, id));
    return sk_world_fail(world, SKEIN_NOT_FOUND, "a filter names '%s', which is not registered%s",
                         name, sk_guess_hint(&guess));
}

static skein_status parse_list(parser *parser, sk_operator joint);

static skein_status parse_factor(parser *parser) {
    while (accept(parser, "not"))
        if (!accept(parser, "not")) {
            SKEIN_TRY(parse_factor(parser));
            return emit(parser, SK_NOT, 0);
        }
    bool changed = accept(parser, "changed");
    if (changed || accept(parser, "has")) {
        if (!accept(parser, "(")) return expected(parser, "'('");
        SKEIN_TRY(parse_name(parser, changed ? SK_CHANGED : SK_HAS));
    } else if (accept(parser, "(")) {
        if (++parser->depth > MAX_DEPTH) return expected(parser, "at most 64 levels of brackets");
        SKEIN_TRY(parse_list(parser, SK_OR));
        parser->depth--;
    } else {
        return parse_name(parser, SK_HAS);
    }
    return accept(parser, ")") ? SKEIN_OK : expected(parser, "')'");
}

static skein_status parse_list(parser *parser, sk_operator joint) {
    for (bool first = true; first || accept(parser, joint == SK_OR ? "or" : "and"); first = false) {
        SKEIN_TRY(joint == SK_OR ? parse_list(parser, SK_AND) : parse_factor(parser));
        if (!first) SKEIN_TRY(emit(parser, joint, 0));
    }
    return SKEIN_OK;
}

skein_status sk_filter_compile(skein_world *world, const skein_query_desc *desc,
                               sk_filter *filter) {
    parser parser = {world, filter, desc->filter, desc->filter, 0};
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
