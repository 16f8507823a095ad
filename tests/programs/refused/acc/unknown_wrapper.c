/* The header that defines this macro is not in the project. */
#include "portability.h"
void f(double *a, int n) {
  ON_DEVICE(parallel loop copy(a[0:n]))
  for (int i = 0; i < n; i++) a[i] = 0;
}
