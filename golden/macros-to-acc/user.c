#include "wrappers.h"
#include "kernel.h"
#include "fetch.h"
void f(double *a, int n) {
  PRAGMA(omp target enter data map(to: a[0:n]))
  scale(a, n);
  fetch(a, n);
  PRAGMA(omp target exit data map(from: a[0:n]))
  ON_THREADS(schedule(static))
  for (int i = 0; i < n; i++) a[i] += 1;
}
