#ifndef _OPENACC /* accomp: from omp */
#include <omp.h>
#else /* accomp: from omp */
#include "accomp_openmp.h" /* accomp: from omp */
#endif /* accomp: from omp */

int step(double *a, int n) {
// accomp: was `#ifdef _OPENMP`
#if defined(_OPENACC) ? (defined(_OPENMP) || defined(_OPENACC)) : (defined(_OPENMP)) /* accomp: from omp */
#pragma omp target teams distribute parallel for map(tofrom: a[0:n]) device(1)
#ifdef _OPENACC /* accomp: from omp */
  { /* accomp: from omp */
  const int accomp_previous = accomp_get_default_device(); /* accomp: from omp */
  accomp_set_default_device(1); /* accomp: from omp */
#pragma acc parallel loop copy(a[0:n]) /* accomp: from omp */
#endif /* accomp: from omp */
#endif
  for (int i = 0; i < n; i++) a[i] += 1;
#ifdef _OPENACC /* accomp: from omp */
  accomp_set_default_device(accomp_previous); /* accomp: from omp */
  } /* accomp: from omp */
#endif /* accomp: from omp */
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] *= 2;
#ifndef _OPENACC /* accomp: from omp */
  return omp_get_num_devices();
#else /* accomp: from omp */
  return acc_get_num_devices(acc_device_not_host); /* accomp: from omp */
#endif /* accomp: from omp */
}
