// What the job system needs of the processor: its floating-point mode, and a pause in a spin.
#ifndef SK_PROCESSOR_H
#define SK_PROCESSOR_H

#include <stdint.h>

#if defined(__x86_64__)
#include <xmmintrin.h>

static inline uint32_t sk_float_mode(void) {
    return _mm_getcsr() & ~0x3Fu; // without the exception flags
}
static inline void sk_set_float_mode(uint32_t mode) {
    _mm_setcsr(mode);
}
static inline void sk_pause(void) {
    _mm_pause();
}

#elif defined(__aarch64__)

static inline uint32_t sk_float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return (uint32_t)mode;
}
static inline void sk_set_float_mode(uint32_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode));
}
static inline void sk_pause(void) {
    __asm__ volatile("isb");
}

#else
#include <fenv.h>

static inline uint32_t sk_float_mode(void) {
    return (uint32_t)fegetround();
}
static inline void sk_set_float_mode(uint32_t mode) {
    fesetround((int)mode);
}
static inline void sk_pause(void) {}

#endif
#endif
