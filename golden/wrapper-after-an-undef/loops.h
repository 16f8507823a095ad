#if defined(USE_GPU) && defined(SERIAL)
#undef USE_GPU
#endif
#define QUOTED(...) _Pragma(#__VA_ARGS__)
#define PRAGMA(...) QUOTED(__VA_ARGS__)
#if USE_GPU
#define LOOP(...) PRAGMA(acc parallel loop __VA_ARGS__)
#elif defined(_OPENMP)
#define LOOP(...) PRAGMA(omp parallel for __VA_ARGS__)
#else
#define LOOP(...)
#endif
