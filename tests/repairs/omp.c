// Each region has a defect with a clear fix. The program exits with 0 once they are all made.
#include <stdlib.h>

int main(void) {
  int n = 4000;
  double *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b), t, sum = 0, split = 0, first;
#pragma omp target teams distribute parallel for map(from: a, b)
  for (int i = 0; i < n; i++) a[i] = b[i] = i;
#pragma omp target teams distribute parallel for default(none) shared(a, n, t, sum) map(to: a[0:n], b[0:n])
  for (int i = 0; i < n; i++) {
    t = a[i] + 1;
    sum += t;
  }
#pragma omp target map(to: a[0:n])
#pragma omp teams
#pragma omp distribute parallel for
  for (int i = 0; i < n; i++) split += a[i] + 1;
#pragma omp target parallel for map(to: b[0:n])
  for (int i = 0; i < n; i++) b[i] += 1;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) b[i] += 1;
#pragma omp target data map(tofrom: a[0:n])
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) a[i] += 7;
    first = a[0];
  }
#pragma omp target teams distribute parallel for map(tofrom: b[0:n]) nowait
  for (int i = 0; i < n; i++) b[i] += 1;
  return !(b[0] == 3 && first == 7 && sum == n * (n + 1) / 2 && split == sum);
}
