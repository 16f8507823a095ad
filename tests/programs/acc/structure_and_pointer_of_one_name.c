// One function has a structure, and another a pointer to it, under the same name.
// beyond-gcc: GCC 12 loses members that are mapped apart.
#include <stdlib.h>
struct box { int *values, steps[4]; };

static void fill(struct box *box) {
#pragma acc kernels copy(box->steps)
  for (int i = 0; i < 3; i++) box->steps[i + 1] = 2 * box->steps[i];
}

int main(void) {
  struct box box = {calloc(4, sizeof(int)), {1}};
#pragma acc enter data copyin(box.values[0:4])
  fill(&box);
#pragma acc exit data delete(box.values[0:4])
  return box.steps[3] != 8;
}
