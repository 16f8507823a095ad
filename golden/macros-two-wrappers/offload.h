#define TEXT(x) #x
#if defined(USE_GPU) && defined(PREFER_OMP) && defined(_OPENMP)
#define with_acc(x)
#define with_omp(x) _Pragma(TEXT(omp x))
#include <omp.h>
#elif defined(USE_GPU) && defined(_OPENACC)
#define with_acc(x) _Pragma(TEXT(acc x))
#define with_omp(x)
#else
#define with_acc(x)
#define with_omp(x)
#endif
