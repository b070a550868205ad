#include "kernels/simd/loops.h"

#include <string.h>

extern const Loops loops_portable, loops_avx2, loops_avx512;

const Loops *loops = &loops_portable;

const Loops *const *loops_available(void) {
    static const Loops *available[4] = {&loops_portable};
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
        available[1] = &loops_avx2;
        if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
            __builtin_cpu_supports("avx512bw")) {
            available[2] = &loops_avx512;
        }
    }
#endif
    return available;
}

bool loops_select(const char *name) {
#ifdef __x86_64__
    prefetch_goes_to_l1 = __builtin_cpu_is("amd");
#endif
    bool found = false;
    for (const Loops *const *set = loops_available(); *set; set++) {
        if (!name || strcmp(name, (*set)->name) == 0) {
            loops = *set;
            found = true;
        }
    }
    return found;
}
