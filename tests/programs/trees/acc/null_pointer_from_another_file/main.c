/* Only this file shows that the other one may be given null pointers. */
#include <stdlib.h>

extern double *mask;
void enter(double *values, int count);
void leave(double *values, int count);

static double *make(int is_wanted, int count) {
  if (!is_wanted) return NULL;
  return calloc(count, sizeof(double));
}

int main(int argc, char **argv) {
  double *extra = make(argc > 9, 8), *values = make(1, 8);
  mask = argc > 9 ? calloc(8, sizeof(double)) : NULL;
  enter(extra, 8);
  enter(values, 8);
#pragma acc parallel loop present(values[0:8])
  for (int i = 0; i < 8; i++) values[i] = i;
  leave(values, 8);
  leave(extra, 8);
  return values[7] != 7;
}
