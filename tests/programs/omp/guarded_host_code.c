/* Code under `_OPENMP` stays compiled, but for what cuts work up for the host's threads. */
#ifdef _OPENMP
#include <omp.h>
#endif
#ifndef _OPENMP
#define SCALE 1
#else
#define SCALE 2
#endif
int main(void) {
  int a[8], b[64] = {0}, threads = 1, hits = 0;
#ifdef _OPENMP
  threads = omp_get_max_threads();
#endif
#ifdef _OPENMP
#pragma omp parallel num_threads(threads)
  {
    int me = omp_get_thread_num();
#else
  {
    int me = 0;
#endif
    for (int i = me; i < 64; i += threads) b[i] = 1;
  }
#pragma omp target teams distribute parallel for map(from: a) map(tofrom: hits)
  for (int i = 0; i < 8; i++) {
    a[i] = SCALE * i;
#ifdef _OPENMP
#pragma omp atomic
#endif
    hits++;
  }
  return a[7] != 14 || !b[1] || hits != 8;
}
