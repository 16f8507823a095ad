#include "wrappers.h"
#include "kernel.h"
#include "fetch.h"
void f(double *a, int n) {
  #pragma acc enter data copyin(a[0:n])
  scale(a, n);
  fetch(a, n);
  #pragma acc exit data copyout(a[0:n])
  ON_THREADS(schedule(static))
  for (int i = 0; i < n; i++) a[i] += 1;
}
