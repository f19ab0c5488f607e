// The storage workloads in EnTT.
#include "race.h"
#include "storage.h"

#include <entt/entity/registry.hpp>

#include <vector>

namespace {
struct Place : Position {};
struct Speed : Velocity {};
} // namespace

double run_entt(void *data) {
    trial &trial = *static_cast<struct trial *>(data);
    entt::registry registry;
    std::vector<entt::entity> entities(ENTITIES);
    double began = now_ns();
    if (trial.workload == CREATE) {
        for (auto &entity : entities) {
            entity = registry.create();
            registry.emplace<Place>(entity, Position{1, 2, 3});
            registry.emplace<Speed>(entity, Velocity{1, 2, 3});
        }
    } else if (trial.workload == CREATE_MIXED) {
        for (auto &entity : entities) {
            entity = registry.create();
            registry.emplace<Vitals>(entity, Vitals{1, 2, 3, 4});
            registry.emplace<Speed>(entity, Velocity{1, 2, 3});
            registry.emplace<Place>(entity, Position{1, 2, 3});
        }
    } else {
        registry.create(entities.begin(), entities.end());
        registry.insert<Place>(entities.begin(), entities.end(), Place{{1, 2, 3}});
        registry.insert<Speed>(entities.begin(), entities.end(), Speed{{1, 2, 3}});
    }
    if (trial.variant == GROUPED) registry.group<Place, Speed>();
    if (trial.workload > CREATE_BATCH) began = now_ns();
    auto move = [](Place &p, const Speed &v) {
        p.x += v.x * 0.01f, p.y += v.y * 0.01f, p.z += v.z * 0.01f;
    };
    float sum = 0;
    switch (trial.workload) {
    case ITERATE:
        for (int i = 0; i < SWEEPS; i++) {
            if (trial.variant == GROUPED)
                registry.group<Place, Speed>().each(move);
            else
                registry.view<Place, const Speed>().each(move);
        }
        return (now_ns() - began) / ENTITIES / SWEEPS;
    case ADD_REMOVE:
        for (auto entity : entities) registry.emplace<Extra>(entity, Extra{1});
        for (auto entity : entities) registry.remove<Extra>(entity);
        break;
    case READ:
        for (size_t i = 0; i < ENTITIES; i++)
            sum += registry.get<Place>(entities[trial.shuffled[i]]).x;
        trial.sum = sum;
        break;
    case DESTROY:
        for (auto entity : entities) registry.destroy(entity);
        break;
    default: break;
    }
    return (now_ns() - began) / ENTITIES;
}
