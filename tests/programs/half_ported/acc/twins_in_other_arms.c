// The twins stand in other arms than their sources, and lack some of what those do.
#include <stdlib.h>
#pragma acc routine seq
#pragma omp declare target
static double twice(double x) { return 2 * x; }
#pragma omp end declare target
int main(void) {
  int n = 50, count = 0;
  double *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b);
  for (int i = 0; i < n; i++) a[i] = i, b[i] = 0;
#ifdef _OPENACC
#pragma acc enter data copyin(a[0:n])
#pragma acc enter data create(b[0:n])
#elif defined(_OPENMP)
#pragma omp target enter data map(to: a[:n])
#endif
#if defined(_OPENACC)
#pragma acc parallel loop present(a[0:n], b[0:n]) copy(count)
#else
#pragma omp target teams distribute parallel for thread_limit(3)
#endif
  for (int i = 0; i < n; i++) {
    b[i] = twice(a[i]);
#pragma acc atomic
    count++;
  }
#ifdef _OPENMP
#pragma omp target teams distribute parallel for
  for (int k = 0; k < n; k += 1) b[k] += 1;
#else
#pragma acc parallel loop present(b[0:n])
  for (int i = 0; i < n; i++) b[i] += 1;
#endif
#ifdef USE_TARGET
#pragma omp target teams distribute parallel for
#endif
#pragma acc parallel loop present(b[0:n])
  for (int i = 0; i < n; i++) b[i] += 1;
#ifdef _OPENACC
#pragma acc exit data copyout(b[0:n]) delete(a[0:n])
#endif
#ifdef _OPENMP
#pragma omp target exit data map(from: b[0:n]) map(release: a[0:n])
#endif
  return b[7] != 16 || count != n;
}
