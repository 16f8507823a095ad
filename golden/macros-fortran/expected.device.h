#if defined(_OPENMP) && !defined(ACCOMP_HOST)
#define DEV_ACC $acc
#define DEV_OMP !!!!
#elif defined(_OPENMP)
#define DEV_ACC !!!!
#define DEV_OMP $omp
#else
#define DEV_ACC !!!!
#define DEV_OMP !!!!
#endif
#if defined(_OPENMP)
#undef DEV_OMP
#define DEV_OMP $omp
#endif
