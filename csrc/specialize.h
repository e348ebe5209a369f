/* Compiles a hot loop once for each instruction set, and picks one when it is called. */
#ifndef PYMR_SPECIALIZE_H
#define PYMR_SPECIALIZE_H

#define PYMR_INLINE __attribute__((always_inline)) static inline

/* Given `PYMR_INLINE void name_body params`, defines `static void name params`. */
#if defined(__x86_64__)
#define PYMR_SPECIALIZE(name, params, args)                                                        \
    __attribute__((                                                                                \
        target("avx512f,avx512dq,avx512bw,avx512vl,fma,bmi2"))) static void name##_avx512 params { \
        name##_body args;                                                                          \
    }                                                                                              \
    __attribute__((target("avx2,fma,bmi2"))) static void name##_avx2 params { name##_body args; }  \
    static void name params {                                                                      \
        if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))              \
            name##_avx512 args;                                                                    \
        else if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&                \
                 __builtin_cpu_supports("bmi2"))                                                   \
            name##_avx2 args;                                                                      \
        else                                                                                       \
            name##_body args;                                                                      \
    }
#else
#define PYMR_SPECIALIZE(name, params, args)                                                        \
    static void name params { name##_body args; }
#endif

#endif
