// A region beside an entry and an exit, a queued twin, `kernels` in another arm, and a short update.
#include <stdlib.h>
#pragma omp declare target
#pragma acc routine seq
static double twice(double x) { return 2 * x; }
#pragma omp end declare target
int main(void) {
  int n = 50, j; double s = 0, t;
  double *a = malloc(n * sizeof *a), b[50];
  for (int i = 0; i < n; i++) a[i] = i, b[i] = 0;
#pragma omp target enter data map(to: a[0:n]) map(alloc: b)
#pragma acc data copyin(a[0:n]) copyout(b)
  {
#pragma omp target teams distribute parallel for private(t)
#pragma acc parallel loop gang vector vector_length(32) default(present)
    for (int i = 0; i < n; i++) { t = twice(a[i]); b[i] = t; }
#pragma omp target teams distribute reduction(+:s)
#pragma acc parallel loop async(2)
    for (int i = 0; i < n; i++) {
      double r = 0;
#pragma omp parallel for reduction(+:r)
      for (j = 0; j < n; j++) r += b[j];
      s += r;
    }
#ifdef _OPENACC
#pragma acc kernels
#elif defined(_OPENMP)
#pragma omp target teams distribute parallel for
#endif
    for (int i = 0; i < n; i++) b[i] += 1;
#ifdef _OPENMP
#pragma omp target update from(b[0:2])
#pragma omp target update to(a[0:1])
#else
#pragma acc update self(b[0:1])
#endif
    if (b[1] != 3) exit(2);
  }
#pragma omp target exit data map(release: a[0:n]) map(from: b)
  return b[7] != 15 || s != 122500;
}
