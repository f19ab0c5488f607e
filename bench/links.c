// Ten million links among a million entities: their memory, and the time to make, walk and drop
// them.
#include "race.h"

#include <skein/skein.h>

enum { ENTITIES = 1000000, LINKS = 10000000 };

typedef struct usage {
    size_t bytes, peak;
} usage;

static void *allocate(size_t size, size_t alignment, void *data) {
    usage *usage = data;
    usage->bytes += size;
    if (usage->bytes > usage->peak) usage->peak = usage->bytes;
    return skein_default_allocator().allocate(size, alignment, NULL);
}

static void release(void *block, size_t size, size_t alignment, void *data) {
    ((usage *)data)->bytes -= size;
    skein_default_allocator().release(block, size, alignment, NULL);
}

static skein_entity entities[ENTITIES], sources[LINKS], targets[LINKS];

static void print_time(const char *work, double began) {
    printf("  %-28s %9.1f ns\n", work, (now_ns() - began) / LINKS);
}

static void walk(const skein_world *world, skein_component kind, bool from_sources) {
    size_t count = 0;
    double began = now_ns();
    for (size_t i = 0; i < ENTITIES; i++) {
        skein_links links = {.kind = kind};
        *(from_sources ? &links.source : &links.target) = entities[i];
        while (skein_links_next(world, &links)) count++;
    }
    print_time(from_sources ? "walk from each source" : "walk from each target", began);
    if (count != skein_link_count(world, kind, (skein_entity){0}, (skein_entity){0})) exit(1);
}

static void measure(bool at_once) {
    usage usage = {0};
    skein_world *world;
    skein_component kind;
    must(skein_world_create(SKEIN_DESC(world, .allocator = {allocate, release, &usage}), &world,
                            NULL));
    must(skein_link_register(world, SKEIN_DESC(link, .name = "Knows"), &kind));
    for (size_t i = 0; i < ENTITIES; i++) must(skein_create(world, NULL, 0, &entities[i]));
    for (size_t i = 0; i < LINKS; i++) {
        sources[i] = entities[i / (LINKS / ENTITIES)];
        targets[i] = entities[skein_integer((skein_dice){1, i, 0}, 0, ENTITIES)];
    }
    size_t before = usage.bytes;
    usage.peak = before;

    printf("ten links from each entity to random ones, for each link\n");
    double began = now_ns();
    if (at_once) must(skein_link_many(world, kind, sources, targets, NULL, LINKS));
    for (size_t i = 0; !at_once && i < LINKS; i++)
        must(skein_link(world, kind, sources[i], targets[i], NULL));
    print_time(at_once ? "make all at once" : "make one by one", began);
    printf("  %-28s %9.1f bytes, and %.1f at the peak\n", "memory",
           (double)(usage.bytes - before) / LINKS, (double)(usage.peak - before) / LINKS);
    if (at_once) {
        walk(world, kind, true);
        walk(world, kind, false);
        began = now_ns();
        for (size_t i = 0; i < ENTITIES; i++) must(skein_destroy(world, entities[i]));
        print_time("destroy all entities", began);
    }
    skein_world_destroy(world);
}

int main(void) {
    measure(true);
    measure(false);
}
