// Regions name some members of a structure, and not the structure.
// beyond-gcc: GCC 12 loses members that are mapped apart.
#include <stdlib.h>
struct box { int steps[4], grid[4][4], *values; };
struct crate { int label; struct box inner; };

int main(void) {
  struct crate crate = {0, {{1, 2, 3, 4}}};
  struct box box = {{0}, {{0}}, calloc(4, sizeof(int))};
#pragma acc parallel loop copyin(crate.inner.steps) copy(crate.inner.grid)
  for (int i = 0; i < 4; i++) crate.inner.grid[i][i] = 2 * crate.inner.steps[i];
  if (crate.inner.grid[3][3] != 8) return 1;

#pragma acc data copy(box.values[0:4])
#pragma acc kernels copy(box.steps)
  {
    for (int i = 0; i < 4; i++) box.steps[i] = i;
    for (int i = 0; i < 4; i++) box.values[i] = box.steps[3 - i];
  }
  return box.values[0] != 3;
}
