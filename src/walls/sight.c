// See sight.h.
#include "walls/sight.h"

static void add_wall(sk_sight *sight, const skein_wall *wall) {
    int side = sk_side_of(wall->from, wall->to, sight->eye);
    sight->is_tangled = wall->radius > 0 || side == 0 || sight->count == SK_SIGHT_WALLS;
    if (sight->count == SK_SIGHT_WALLS) return;
    sight->segments[sight->count].from = side > 0 ? wall->from : wall->to;
    sight->segments[sight->count].to = side > 0 ? wall->to : wall->from;
    sight->count++;
}

void sk_sight_from(const skein_walls *walls, skein_xy eye, double reach, sk_sight *sight) {
    sight->walls = walls;
    sight->eye = eye;
    sight->count = 0;
    sight->is_tangled = false;
    reach *= 1 + 1e-5; // the caller may have measured it in single precision
    if (sk_clearing_at(walls, eye).radius > reach) return;
    const sk_rectangle seen = sk_rectangle_widened((sk_rectangle){eye, eye}, reach);
    for (uint32_t index = 0; index < walls->nodes.count && !sight->is_tangled;) {
        const sk_wall_node *node = &walls->nodes.items[index];
        if (!sk_rectangles_touch(node->box, seen)) {
            index = node->end;
            continue;
        }
        for (uint32_t i = 0; node->is_leaf && i < node->count && !sight->is_tangled; i++) {
            const skein_wall *wall = &walls->list.items[node->first + i];
            if (sk_rectangles_touch(sk_wall_box(wall), seen)) add_wall(sight, wall);
        }
        index++;
    }
}
