// A loop in another file names no data, and works on what this one has mapped.
#include <stdlib.h>

#include "scale.h"

int main(void) {
  int n = 20;
  double *a = malloc(n * sizeof *a);
  for (int i = 0; i < n; i++) a[i] = i;
#pragma omp target data map(tofrom: a[0:n])
  scale(a, n, 3);
  return a[7] != 21;
}
