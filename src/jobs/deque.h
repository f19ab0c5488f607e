// The work-stealing deque of Chase and Lev, at a fixed capacity. Its owner pushes and pops at the
// bottom; any thread steals from the top. tests/jobs/deque.pml is its model.
//
// Where the usual version has fences, this one has sequentially consistent accesses, which cost the
// same and which ThreadSanitizer understands. Indices wrap, so only their differences are compared.
#ifndef SK_DEQUE_H
#define SK_DEQUE_H

#include "base/memory.h"

#include <skein/jobs.h>

#include <stdatomic.h>

// Where a task comes from. Waiters use it to tell their descendants from unrelated work.
typedef struct sk_lineage {
    const skein_group *origin; // the group of the nearest ancestor that changed threads
    uint32_t root;             // the seat of the host thread that started it all
    uint32_t float_mode;       // of that thread
} sk_lineage;

typedef struct sk_task {
    skein_job_fn *run;
    void *data;
    skein_group *group;
    sk_lineage lineage;
} sk_task;

// A thief may read a slot while the owner refills it, and then loses its compare-and-swap. The
// members are atomic only to make that read legal, so all accesses to them are relaxed.
typedef struct sk_slot {
    _Atomic(skein_job_fn *) run;
    _Atomic(void *) data;
    _Atomic(skein_group *) group;
    _Atomic(const skein_group *) origin;
    _Atomic uint32_t root, float_mode;
} sk_slot;

typedef struct sk_deque {
    _Alignas(SK_LINE) _Atomic uint64_t top;
    _Atomic uint64_t bottom;
    sk_slot *slots;
    uint64_t mask; // the capacity, a power of two, less one
} sk_deque;

#define SK_PEEK(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define SK_POKE(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_relaxed)

static inline sk_task sk_slot_read(sk_slot *slot) {
    return (sk_task){SK_PEEK(slot->run),
                     SK_PEEK(slot->data),
                     SK_PEEK(slot->group),
                     {SK_PEEK(slot->origin), SK_PEEK(slot->root), SK_PEEK(slot->float_mode)}};
}

// For the owner. False if the deque is full.
static inline bool sk_deque_push(sk_deque *deque, sk_task task) {
    uint64_t bottom = SK_PEEK(deque->bottom); // only the owner writes it
    // Acquire: the thief that freed this slot has finished reading it.
    if (bottom - atomic_load_explicit(&deque->top, memory_order_acquire) > deque->mask)
        return false;
    sk_slot *slot = &deque->slots[bottom & deque->mask];
    SK_POKE(slot->run, task.run);
    SK_POKE(slot->data, task.data);
    SK_POKE(slot->group, task.group);
    SK_POKE(slot->origin, task.lineage.origin);
    SK_POKE(slot->root, task.lineage.root);
    SK_POKE(slot->float_mode, task.lineage.float_mode);
    // Publishes the slot. Sequentially consistent, as the owner next looks for sleepers: either it
    // sees a sleeper, or the sleeper's last look sees this task.
    atomic_store(&deque->bottom, bottom + 1);
    return true;
}

// For the owner: takes the newest task, unless its index is below `floor`.
static inline bool sk_deque_pop(sk_deque *deque, uint64_t floor, sk_task *task) {
    uint64_t bottom = SK_PEEK(deque->bottom) - 1;
    // Relaxed: top only grows, so a deque that looks empty is empty.
    if ((int64_t)(bottom - floor) < 0 || (int64_t)(bottom - SK_PEEK(deque->top)) < 0) return false;
    // Sequentially consistent, with the two loads in sk_deque_look: either the thief sees this
    // claim, or we see the top that it is after.
    atomic_store(&deque->bottom, bottom);
    uint64_t top = atomic_load(&deque->top);
    int64_t others = (int64_t)(bottom - top);
    *task = sk_slot_read(&deque->slots[bottom & deque->mask]);
    if (others > 0) return true;
    bool won = others == 0 && atomic_compare_exchange_strong(&deque->top, &top, top + 1);
    SK_POKE(deque->bottom, bottom + 1); // the deque is empty: there is nothing to publish
    return won;
}

// For a thief: copies the oldest task, and gives the ticket with which to take it.
static inline bool sk_deque_look(sk_deque *deque, sk_task *task, uint64_t *ticket) {
    *ticket = atomic_load(&deque->top);
    if ((int64_t)(atomic_load(&deque->bottom) - *ticket) <= 0) return false;
    *task = sk_slot_read(&deque->slots[*ticket & deque->mask]);
    return true;
}

// False if someone else took the task since the look.
static inline bool sk_deque_take(sk_deque *deque, uint64_t ticket) {
    return atomic_compare_exchange_strong(&deque->top, &ticket, ticket + 1);
}

#endif
