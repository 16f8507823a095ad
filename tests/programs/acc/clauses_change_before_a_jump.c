// A region's condition, bounds and pointers count as they were on entry, and a null pointer maps nothing.
// beyond-gcc: GCC 12 rejects the jump, and a member that is null
#include <stdlib.h>
struct options { double *weight; };
static int fill(double *a, int n, int offloads, double *unused, struct options *o) {
#pragma acc data copyout(a[0:n]) copyin(unused[0:n]) if(offloads)
  {
#pragma acc parallel loop copyin(o->weight[0:n])
    for (int i = 0; i < n; i++) a[i] = o->weight ? o->weight[i] : i;
    offloads = 0;
    a = NULL;
    if (--n) return 1;
  }
  return 0;
}
int main(void) {
  double *a = calloc(8, sizeof *a), *none = NULL;
  struct options o = {0};
  fill(a, 8, 1, none, &o);
  return a[7] != 7;
}
