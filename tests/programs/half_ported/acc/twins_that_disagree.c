// Twins that lack a transfer, a `private` or a `reduction`, or that run a dependent loop in parallel.
#include <stdlib.h>
int main(void) {
  int n = 40, m = 3000, i, j, k; double sum = 0, big = -1, t;
  double *a = malloc(n * m * sizeof *a), *r = malloc(n * sizeof *r), w[4];
  for (i = 0; i < n * m; i++) a[i] = i % 7;
#pragma omp target data map(to: a[0:n*m]) map(alloc: r[0:n])
#pragma acc data copyin(a[0:n*m])
#pragma acc data copyout(r[0:n])
  {
#pragma acc parallel loop collapse(2) reduction(+:sum) reduction(max:big)
#pragma omp target
#pragma omp teams distribute parallel for reduction(+:sum)
    for (i = 0; i < n; i++)
      for (j = 0; j < m; j++) { t = a[i*m+j]; sum += t; if (t > big) big = t; }
#pragma acc parallel
#pragma omp target teams
    {
#pragma acc loop gang private(w)
#pragma omp distribute
      for (i = 0; i < n; i++) {
        double s = 0;
        for (k = 0; k < 4; k++) w[k] = i;
#pragma acc loop vector reduction(+:s)
#pragma omp parallel for
        for (j = 0; j < m; j++) s += w[j % 4];
        r[i] = s;
      }
    }
#pragma acc parallel loop
#pragma omp target teams distribute parallel for simd
    for (i = 0; i < n; i++) {
#pragma acc loop
      for (j = 0; j < m; j++) { t = i; a[i*m+j] = t; }
    }
#pragma acc serial
#pragma omp target teams distribute parallel for
    for (i = 1; i < n; i++) r[i] += r[i-1] + a[i*m+5] - i;
  }
  return !(sum == 359997 && big == 6 && r[39] == 780.0 * m);
}
