#if _OPENMP >= 201307
#define PRAGMA(x) _Pragma(#x)
#else
#define PRAGMA(x)
#endif
#define ON_DEVICE(x) PRAGMA(omp target x)
#define ON_THREADS(x) PRAGMA(omp parallel for x)
