#include <stdlib.h>

struct table { int (*rows)[10]; };

int main(void) {
  struct table t = {calloc(100, sizeof(int))};
  int weights[10] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, cell, sum = 0;
#pragma acc enter data copyin(t)
#pragma acc parallel loop reduction(+:sum) firstprivate(weights) copyin(t.rows[0:10][0:10])
  for (int i = 0; i < 10; i++) {
    cell = t.rows[i][i];
    sum += weights[i] + cell;
  }
#pragma acc exit data delete(t)
  return sum != 55;
}
