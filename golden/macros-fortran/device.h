#if defined(_OPENACC)
#define DEV_ACC $acc
#define DEV_OMP !!!!
#elif defined(_OPENMP)
#define DEV_ACC !!!!
#define DEV_OMP $omp
#else
#define DEV_ACC !!!!
#define DEV_OMP !!!!
#endif
