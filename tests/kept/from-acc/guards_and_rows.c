#include <stdio.h>
// accomp: was `#ifdef _OPENACC`
#if defined(_OPENACC) || (defined(_OPENMP) && !defined(ACCOMP_HOST)) /* accomp: from acc */
#if defined(_OPENACC) || !defined(_OPENMP) /* accomp: from acc */
#include <openacc.h>
#else /* accomp: from acc */
#include "accomp_support.h" /* accomp: from acc */
#endif /* accomp: from acc */
#endif

#if defined(_OPENACC) || !defined(_OPENMP) /* accomp: from acc */
#define OFFLOAD _Pragma("acc parallel loop")
#else /* accomp: from acc */
#define OFFLOAD _Pragma("omp target teams distribute parallel for") /* accomp: from acc */
#endif /* accomp: from acc */

void step(double *a, double **rows, int n) {
  double t;
#pragma acc data copy(a[0:n]) /* all of it */ \
    copyin(rows[0:n][0:n])
#if defined(_OPENMP) && !defined(_OPENACC) /* accomp: from acc */
#pragma omp target enter data map(to: rows[0:n]) /* accomp: from acc */
  for (long row = 0; row < n; row++) { /* accomp: from acc */
#pragma omp target enter data map(to: rows[row][0:n]) /* accomp: from acc */
  } /* accomp: from acc */
#pragma omp target data map(tofrom: a[0:n]) /* accomp: from acc */
#endif /* accomp: from acc */
  {
#ifdef ACCOMP_HOST /* accomp: from acc */
#pragma omp parallel for private(t)
#else /* accomp: from acc */
#pragma omp target teams distribute parallel for private(t) /* accomp: from acc */
#endif /* accomp: from acc */
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
      t = rows[i][0];
      a[i] = t * t;
    }
    OFFLOAD
    for (int i = 0; i < n; i++) a[i] += 1;

    // Tuned by hand, so it gets no generated twin.
#pragma acc parallel loop
#pragma omp target teams loop num_teams(8)
    for (int i = 0; i < n; i++) a[i] *= 2;
  }
#if defined(_OPENMP) && !defined(_OPENACC) /* accomp: from acc */
  for (long row = 0; row < n; row++) { /* accomp: from acc */
#pragma omp target exit data map(release: rows[row][0:n]) /* accomp: from acc */
  } /* accomp: from acc */
#pragma omp target exit data map(release: rows[0:n]) /* accomp: from acc */
#endif /* accomp: from acc */
// accomp: was `#if defined(_OPENACC) && !defined(QUIET) // only on a device`
#if defined(_OPENACC) ? (defined(_OPENACC) && !defined(QUIET)) : ((defined(_OPENMP) && !defined(ACCOMP_HOST)) && !defined(QUIET)) /* accomp: from acc */
  printf("%d\n", acc_get_num_devices(acc_device_not_host));
#endif
}
