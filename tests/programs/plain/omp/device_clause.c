/* Neither the calls for `device` nor those under `_OPENMP` may need OpenACC's header or library. */
#include <stdio.h>
#ifdef _OPENMP
#include <omp.h>
#else
#define omp_get_initial_device() 0
#endif

int main(void) {
  int a[4], card = omp_get_initial_device();
#ifdef _OPENMP
  card = omp_get_num_devices() - 1;
#endif
#pragma omp target teams distribute parallel for map(from: a) device(card)
  for (int i = 0; i < 4; i++) a[i] = i;
  printf("%d %d\n", a[3], card);
}
