/* src/jobs/deque.h: an owner and two thieves on a deque of two slots. Each statement is one access
 * to shared memory. Every task must be taken exactly once. Each WITHOUT_ macro removes one step. */
#define TASKS 4
#define SLOTS 2

short top, bottom;
byte slots[SLOTS], taken[TASKS];

inline take(which) {
    d_step { taken[which]++; assert(taken[which] == 1) }
}

inline pop() {
    b = bottom - 1;
    if
    :: b - top < 0
    :: else ->
#ifdef WITHOUT_CLAIM_FIRST
        t = top;
        bottom = b;
#else
        bottom = b;
        t = top;
#endif
        task = slots[b % SLOTS];
        if
        :: b > t -> take(task)
        :: else ->
            if
#ifdef WITHOUT_OWNERS_SWAP
            :: b == t -> top = t + 1; take(task)
#else
            :: atomic { b == t && top == t -> top++ }; take(task)
#endif
            :: else
            fi;
            bottom = b + 1
        fi
    fi
}

active proctype owner() {
    short b, t;
    byte next, task;
    do
    :: next < TASKS ->
        b = bottom;
        if
#ifndef WITHOUT_FULL_CHECK
        :: b - top >= SLOTS -> take(next)
#else
        :: false
#endif
        :: else -> slots[b % SLOTS] = next; bottom = b + 1
        fi;
        next++
    :: pop()
    :: next == TASKS && bottom <= top -> break
    od;
    timeout;
    for (next : 0 .. TASKS - 1) { assert(taken[next] == 1) }
}

active [2] proctype thief() {
    short t;
    byte task, tries;
    for (tries : 1 .. 2) {
        t = top;
        if
        :: bottom - t > 0 ->
            task = slots[t % SLOTS];
            if
#ifdef WITHOUT_THIEFS_SWAP
            :: true -> top = t + 1; take(task)
#else
            :: atomic { top == t -> top++ }; take(task)
#endif
            :: else
            fi
        :: else
        fi
    }
}
