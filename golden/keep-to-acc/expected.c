#ifndef _OPENACC /* accomp: from omp bdd565 */
#include <omp.h>
#else /* accomp: from omp d7f1b1 */
#include "accomp_openmp.h" /* accomp: from omp d93566 */
#endif /* accomp: from omp cae4ed */

int step(double *a, int n) {
// accomp: was `#ifdef _OPENMP`
#if defined(_OPENACC) ? (defined(_OPENMP) || defined(_OPENACC)) : (defined(_OPENMP)) /* accomp: from omp 4ef44d */
#pragma omp target teams distribute parallel for map(tofrom: a[0:n]) device(1)
#ifdef _OPENACC /* accomp: from omp 6ca6ab */
  { /* accomp: from omp f4fb5f */
  const int accomp_previous = accomp_get_default_device(); /* accomp: from omp 082a23 */
  accomp_set_default_device(1); /* accomp: from omp 892e26 */
#pragma acc parallel loop copy(a[0:n]) /* accomp: from omp 96e6d6 */
#endif /* accomp: from omp cae4ed */
#endif
  for (int i = 0; i < n; i++) a[i] += 1;
#ifdef _OPENACC /* accomp: from omp 6ca6ab */
  accomp_set_default_device(accomp_previous); /* accomp: from omp ab9fda */
  } /* accomp: from omp f2ed6d */
#endif /* accomp: from omp cae4ed */
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] *= 2;
#ifndef _OPENACC /* accomp: from omp bdd565 */
  return omp_get_num_devices();
#else /* accomp: from omp d7f1b1 */
  return acc_get_num_devices(acc_device_not_host); /* accomp: from omp 0578a8 */
#endif /* accomp: from omp cae4ed */
}
