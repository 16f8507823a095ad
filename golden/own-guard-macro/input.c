#ifdef _OPENACC
#include <openacc.h>
#endif

void scale(double *a, int n) {
#if defined(_OPENACC) && !defined(QUIET)
  acc_wait_all();
#endif
#ifndef _OPENACC
  n = n / 2 * 2;
#endif
#pragma omp parallel for
#pragma acc parallel loop copy(a[0:n])
  for (int i = 0; i < n; i++) a[i] *= 2;
#pragma acc set device_num(0)
}
