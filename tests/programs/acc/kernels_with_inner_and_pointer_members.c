// `kernels` names an embedded member and the data behind a pointer member, and not their structure.
#include <stdlib.h>
struct box { int *a; int c[4][4]; };
struct crate { int label; struct box inner; };
int main(void) {
  struct crate o = {0};
  o.inner.a = malloc(4 * sizeof(int));
  for (int i = 0; i < 4; i++) o.inner.a[i] = i;
  #pragma acc kernels copyin(o.inner.a[0:4]) copy(o.inner.c)
  {
    #pragma acc loop independent
    for (int j = 0; j < 4; j++) o.inner.c[0][j] = o.inner.a[j];
    #pragma acc loop independent
    for (int j = 0; j < 4; j++) o.inner.c[1][j] = o.inner.c[0][3 - j] + o.inner.a[1];
  }
  return o.inner.c[1][0] != 4;
}
