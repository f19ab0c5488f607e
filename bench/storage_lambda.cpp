// p += v * dt as a system of skein.hpp, on reflected types and on whole structs.
#include "race.h"
#include "storage.h"

#include <skein/skein.hpp>

namespace {

struct Place {
    float x, y, z;
};
SKEIN_REFLECT(Place, x, y, z);

struct Speed {
    float x, y, z;
};
SKEIN_REFLECT(Speed, x, y, z);

struct WholePlace : Position {};
struct WholeSpeed : Velocity {};

template <class P, class V> double iterate() {
    skein::World world;
    skein::Schedule schedule(world);
    auto batch = skein::descriptor<skein_batch_desc>();
    batch.count = ENTITIES - 1;
    batch.prototype = world.create(P{}, V{});
    must(skein_create_batch(world, &batch));
    schedule.system("move").run([](P &p, const V &v) {
        p.x += v.x * 0.01f;
        p.y += v.y * 0.01f;
        p.z += v.z * 0.01f;
    });
    double began = now_ns();
    for (int i = 0; i < SWEEPS; i++) schedule.step();
    return (now_ns() - began) / ENTITIES / SWEEPS;
}

} // namespace

double run_lambda(void *data) {
    bool is_whole = static_cast<trial *>(data)->variant == WHOLE_STRUCTS;
    return is_whole ? iterate<WholePlace, WholeSpeed>() : iterate<Place, Speed>();
}
