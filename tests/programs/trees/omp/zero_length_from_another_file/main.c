/* Only this file shows that a halo may be empty. */
#include <stdlib.h>

void double_halo(int *halo, int width, int rows);

int main(void) {
  int *halo = calloc(8, sizeof(int)), width = 0;
  halo[7] = 3;
  for (int step = 0; step < 2; step++) {
    double_halo(halo, width, 4);
    width += 2;
  }
  return halo[7] != 6;
}
