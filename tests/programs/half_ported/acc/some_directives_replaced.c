// Some directives were replaced by hand, so those without a source have to stay.
#include <stdlib.h>
int main(void) {
  int n = 20; double *a = malloc(n * sizeof *a), b[20];
  for (int i = 0; i < n; i++) a[i] = b[i] = i;
#pragma omp target enter data map(to: a[0:n])
#pragma acc enter data copyin(b)
#pragma acc parallel loop present(a[0:n], b)
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) a[i] += b[i];
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) b[i] = a[i] + 1;
#pragma acc parallel loop present(a[0:n], b)
  for (int i = 0; i < n; i++) a[i] += b[i];
#pragma omp target update from(b)
  if (b[2] != 5) return 1;
#pragma omp target exit data map(from: a[0:n])
#pragma acc exit data delete(b)
  return a[2] != 9;
}
