#include <stdlib.h>
int main(void) {
  int n = 64, last = 0; double *a = malloc(n * sizeof *a), s = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = i;
#if defined(_OPENMP)
#pragma omp target enter data map(to: a[0:n])
#elif defined(USE_ACC)
#pragma acc enter data copyin(a[0:n])
#endif
#ifdef _OPENACC
#pragma acc parallel loop
#endif
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) a[i] *= 2;
#pragma omp target map(tofrom: last)
#pragma acc parallel loop present(a[0:n])
  for (int i = 1; i < n; i++) { a[i] += a[i-1]; last = i; }
#ifdef _OPENACC
#pragma acc parallel loop reduction(+:s) present(a[0:n])
  for (int i = 0; i < 4; i++) s += a[i];
#else
#pragma omp target teams distribute parallel for reduction(+:s)
  for (int i = 0; i < 4; i++) s += a[i];
#endif
#pragma omp target exit data map(from: a[0:n])
  return a[3] != 12 || s != 20 || last != 63;
}
