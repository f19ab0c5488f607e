// The work-stealing deque of Chase and Lev, at a fixed capacity. Its owner pushes and pops at the
// bottom; any thread steals from the top. tests/jobs/deque.pml is its model.
//
// Where the usual version has fences, this one has sequentially consistent accesses, which cost the
// same and which ThreadSanitizer understands. Indices wrap, so only their differences are compared.
#ifndef SK_DEQUE_H
#define SK_DEQUE_H

#include "base/atomic.h"
#include "base/memory.h"

#include <skein/jobs.h>

// Where a task comes from. Waiters use it to tell their descendants from unrelated work.
typedef struct sk_lineage {
    const skein_group *origin; // the group of its nearest ancestor that was stolen
    uint32_t root;             // the guest worker of the host's call that it descends from
    uint32_t float_mode;       // of the thread that made that call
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
    _Atomic uint32_t root;
    _Atomic uint32_t float_mode;
} sk_slot;

typedef struct sk_deque {
    _Alignas(SK_LINE) _Atomic uint64_t top; // the index of the oldest task
    _Atomic uint64_t bottom;                // the index after the newest
    sk_slot *slots;
    uint64_t mask; // the capacity, a power of two, less one
} sk_deque;

// Whether index `a` comes before `b`.
static inline bool sk_index_before(uint64_t a, uint64_t b) {
    return (int64_t)(a - b) < 0;
}

static inline sk_task sk_slot_read(sk_slot *slot) {
    return (sk_task){.run = SK_LOAD_RELAXED(slot->run),
                     .data = SK_LOAD_RELAXED(slot->data),
                     .group = SK_LOAD_RELAXED(slot->group),
                     .lineage.origin = SK_LOAD_RELAXED(slot->origin),
                     .lineage.root = SK_LOAD_RELAXED(slot->root),
                     .lineage.float_mode = SK_LOAD_RELAXED(slot->float_mode)};
}

static inline void sk_slot_write(sk_slot *slot, sk_task task) {
    SK_STORE_RELAXED(slot->run, task.run);
    SK_STORE_RELAXED(slot->data, task.data);
    SK_STORE_RELAXED(slot->group, task.group);
    SK_STORE_RELAXED(slot->origin, task.lineage.origin);
    SK_STORE_RELAXED(slot->root, task.lineage.root);
    SK_STORE_RELAXED(slot->float_mode, task.lineage.float_mode);
}

// For the owner: the index that its next task will get.
static inline uint64_t sk_deque_bottom(sk_deque *deque) {
    return SK_LOAD_RELAXED(deque->bottom); // relaxed: only the owner writes it
}

// For the owner. False if the deque is full.
static inline bool sk_deque_push(sk_deque *deque, sk_task task) {
    uint64_t bottom = sk_deque_bottom(deque);
    // Acquire: the thief that freed this slot has finished reading it.
    uint64_t top = atomic_load_explicit(&deque->top, memory_order_acquire);
    SK_ASSERT(bottom - top <= deque->mask + 1);
    if (bottom - top > deque->mask) return false;
    sk_slot_write(&deque->slots[bottom & deque->mask], task);
    // Publishes the slot. Sequentially consistent, as the owner next looks for sleepers: either it
    // sees a sleeper, or the sleeper's last look sees this task.
    atomic_store(&deque->bottom, bottom + 1);
    return true;
}

// For the owner: takes the newest task, unless its index is below `floor`.
static inline bool sk_deque_pop(sk_deque *deque, uint64_t floor, sk_task *task) {
    uint64_t newest = sk_deque_bottom(deque) - 1;
    if (sk_index_before(newest, floor)) return false;
    // Relaxed: top only grows, so a deque that looks empty is empty.
    if (sk_index_before(newest, SK_LOAD_RELAXED(deque->top))) return false;
    // Sequentially consistent, with the two loads in sk_deque_look: either a thief sees the lowered
    // bottom, or we see the top that it is after.
    atomic_store(&deque->bottom, newest);
    uint64_t top = atomic_load(&deque->top);
    *task = sk_slot_read(&deque->slots[newest & deque->mask]);
    if (sk_index_before(top, newest)) return true;
    // This was the last task, so we race the thieves for it, as in sk_deque_take.
    bool won = top == newest && atomic_compare_exchange_strong(&deque->top, &top, top + 1);
    SK_STORE_RELAXED(deque->bottom, newest + 1); // relaxed: an empty deque publishes nothing
    return won;
}

// For a thief: copies the oldest task, and gives its index for sk_deque_take. False if empty.
static inline bool sk_deque_look(sk_deque *deque, sk_task *task, uint64_t *top) {
    // Sequentially consistent, with sk_deque_pop. The second load also acquires the slot.
    *top = atomic_load(&deque->top);
    uint64_t bottom = atomic_load(&deque->bottom);
    if (!sk_index_before(*top, bottom)) return false;
    *task = sk_slot_read(&deque->slots[*top & deque->mask]);
    return true;
}

// For a thief. False if another thread has taken the task since the look.
static inline bool sk_deque_take(sk_deque *deque, uint64_t top) {
    // Sequentially consistent, with sk_deque_pop. It also releases the slot to sk_deque_push.
    return atomic_compare_exchange_strong(&deque->top, &top, top + 1);
}

#endif
