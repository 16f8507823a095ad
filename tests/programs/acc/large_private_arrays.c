// A private array may be larger than a thread's stack.
// beyond-gcc: GCC has no section in `private`
// one-way: a cast to `__typeof__` is not read
#include <stdlib.h>
static double fixed[2000][2000];

int main(int argc, char **argv) {
  int n = 4000000 * argc;
  double *w = calloc(n, sizeof *w), out[4] = {0};
#pragma acc parallel loop gang private(w[0:n], fixed) copy(out)
  for (int i = 0; i < 4; i++) {
    if (i == 1) continue;
    w[0] = w[n - 1] = fixed[0][0] = fixed[1999][1999] = i;
    out[i] = w[n - 1] + fixed[1999][1999];
  }
  return out[3] != 6 || out[1] != 0 || w[0] != 0;
}
