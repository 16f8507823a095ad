#ifdef USE_OMP
#pragma omp declare target
#endif
#ifdef USE_ACC
#pragma acc routine seq
#endif
double twice(double x) { return 2 * x; }
#ifdef USE_OMP
#pragma omp end declare target
#endif

void scale(double *a, int n) {
#ifdef USE_OMP
#pragma omp target enter data map(to: a[:n])
#endif
#ifdef USE_ACC
#pragma acc enter data copyin(a[:n])
#endif
#ifdef USE_OMP
#pragma omp target teams distribute parallel for
#endif
#ifdef USE_ACC
#pragma acc parallel loop present(a[:n])
#endif
  for (int i = 0; i < n; i++) a[i] = twice(a[i]);
}
