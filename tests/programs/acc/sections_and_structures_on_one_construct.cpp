// A kernel finds a section that starts after its pointer, and a structure beside the members that its clauses name.
// beyond-gcc: GCC 12 loses a member that a pointer leads to.
#include <cstdlib>

struct Cells { int *values; int table[4][4]; };
struct Crate { int label; Cells *inner; };
struct Rows {
  int (*rows)[4];
  void fill() {
#pragma acc serial copy(rows[0:4][0:4])
    rows[3][1] = 7;
  }
};

static void twice(int *values, int count) {
#pragma acc kernels copy(values[1:count])
  {
    for (int i = 1; i <= count; i++) values[i] *= 2;
    for (int i = 1; i <= count; i++) values[count + 1 - i] += i;
  }
}

int main(int argc, char **) {
  Cells cells = {(int *)calloc(8, sizeof(int)), {}};
  Crate crate = {3, &cells};
  Rows rows = {(int (*)[4])calloc(16, sizeof(int))};
  cells.table[1][2] = 5;
#pragma acc serial copy(cells.values[0:8]) copyin(cells.table[1:2][0:4])
  cells.values[1] = cells.table[1][2];
#pragma acc enter data copyin(crate, rows)
#pragma acc enter data copyin(crate.inner[0:1])
#pragma acc parallel loop copy(crate.inner->values[2:4]) if(argc > 0)
  for (int i = 2; i < 6; i++) crate.inner->values[i] = crate.label;
  rows.fill();
#pragma acc exit data delete(crate.inner[0:1])
#pragma acc exit data delete(crate, rows)
  twice(cells.values, 5);
  return !(cells.values[1] == 15 && cells.values[5] == 7 && rows.rows[3][1] == 7);
}
