#ifndef DEVICE_H
#define DEVICE_H
#define DO(words) _Pragma(#words)
#ifdef _OPENACC
#define DEVICE_LOOP _Pragma("acc parallel loop")
#define KERNELS _Pragma("acc kernels")
#define GPU(...) DO(acc __VA_ARGS__)
#else
#define DEVICE_LOOP
#define KERNELS
#define GPU(...)
#endif
#define AUTO_LOOP _Pragma("acc parallel loop auto")
#define NEST _Pragma("acc parallel loop collapse(2)")
#define ATOMIC _Pragma("acc atomic update")
#define FETCH(p, n) DO(acc update self(p[0:n]))
#endif
