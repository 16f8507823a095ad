// Directives spelled with the pragma operator, literally or through a stringifying macro, act like ordinary ones.
#define N 300
#define PRAGMA(text) _Pragma(#text)
#if defined(_OPENACC) || !defined(_OPENMP) /* accomp: from acc */
#define DEVICE_LOOP _Pragma("acc parallel loop")
#else /* accomp: from acc */
#define DEVICE_LOOP _Pragma("omp target teams distribute parallel for") /* accomp: from acc */
#endif /* accomp: from acc */
#if defined(_OPENACC) || !defined(_OPENMP) /* accomp: from acc */
#define DEVICE_SUM(var) PRAGMA(acc parallel loop reduction(+:var))
#else /* accomp: from acc */
#define DEVICE_SUM(var) PRAGMA(omp target teams distribute parallel for reduction(+:var)) /* accomp: from acc */
#endif /* accomp: from acc */
#if defined(_OPENACC) || !defined(_OPENMP) /* accomp: from acc */
#define TO_HOST(array, n) PRAGMA(acc update self(array[0:n]))
#else /* accomp: from acc */
#define TO_HOST(array, n) PRAGMA(omp target update from(array[0:n])) /* accomp: from acc */
#endif /* accomp: from acc */

int main(void) {
  long a[N], total = 0;
  int bad = 0;
  for (int i = 0; i < N; i++) a[i] = i;
#pragma acc data copyin(a)
#pragma omp target data map(to: a) /* accomp: from acc */
  {
    DEVICE_LOOP
    for (int i = 0; i < N; i++) a[i] *= 2;

#pragma acc parallel loop
#pragma omp target teams distribute parallel for /* accomp: from acc */
    for (int i = 0; i < N; i++) a[i] += 1;

    DEVICE_SUM(total)
    for (int i = 0; i < N; i++) total += a[i];

    TO_HOST(a, N)
    for (int i = 0; i < N; i++) bad += a[i] != 2 * i + 1;
  }
  return bad != 0 || total != N * N;
}
