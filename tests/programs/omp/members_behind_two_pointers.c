// A region names a member that lies in a structure behind a pointer, and one that hangs on that structure.
#include <stdlib.h>
struct box { int steps[4]; int *values; };
struct crate { int label; struct box *inner; };

static void fill(struct crate *crate) {
#pragma omp target teams distribute map(tofrom: crate->inner->steps, crate->inner->values[0:4])
  for (int i = 0; i < 4; i++) crate->inner->values[i] = 2 * crate->inner->steps[i];
}

int main(void) {
  struct box box = {{1, 2, 3, 4}, calloc(4, sizeof(int))};
  struct crate crate = {0, &box};
#pragma omp target enter data map(to: crate)
#pragma omp target enter data map(to: crate.inner[0:1])
  fill(&crate);
#pragma omp target exit data map(release: crate.inner[0:1])
#pragma omp target exit data map(release: crate)
  return box.values[3] != 8;
}
