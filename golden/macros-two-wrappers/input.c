#include "offload.h"
void launch(void *stream);

with_acc(routine vector)
static void add(double *a, double *s) {
  with_acc(loop seq)
  for (int k = 0; k < 2; k++) {
    with_acc(loop vector)
    with_omp(loop bind(parallel))
    for (int i = 0; i < 32; i++) a[i] += s[k];
  }
}

void step(double *a, double *s, int n, int is_native) {
  double t;
  with_acc(update device(a[0:n]));
  with_omp(target update to(a[0:n]));
#ifdef _OPENACC
  if (is_native) {
    launch(acc_get_cuda_stream(1));
  } else {
#endif
    with_acc(parallel loop gang present(a[0:n], s[0:2]))
    with_omp(target teams loop)
    for (int j = 0; j < n; j += 32) add(a + j, s);
#ifdef _OPENACC
  }
#endif
  with_acc(parallel loop  // no twin
           present(a[0:n]))
  for (int i = 0; i < n; i++) {
    t = a[i];
    a[i] = t * t;
  }
  with_acc(update self(a[0:n])
           if (n > 0))
}
