/* A header marks a prototype. The file that defines it has no directive, and calls a helper of its own. */
#include "shape.h"
int main(void) {
  double a[8];
#pragma omp target teams distribute parallel for map(from: a)
  for (int i = 0; i < 8; i++) a[i] = shape(i) + shift(i);
  return a[3] != 18 + 4;
}
