// A section of a pointer in `private` or `firstprivate` is a copy of the data, not of the address.
// parallel-loops: 3
// beyond-gcc: GCC 12 takes no section in `private`.
#include <stdlib.h>
#define N 3000
#define W 8

int main(void) {
  int *work = calloc(W + 2, sizeof *work), *table = malloc(W * sizeof *table), out[N], bins[4] = {0};
  for (int k = 0; k < W; k++) table[k] = k;

#pragma acc parallel loop private(work[2:W]) firstprivate(table[0:W]) copyout(out)
  for (int i = 0; i < N; i++) {
    for (int k = 0; k < W; k++) work[2 + k] = i + table[k];
    out[i] = 0;
    for (int k = 0; k < W; k++) out[i] += work[W + 1 - k];
  }
  for (int i = 0; i < N; i++)
    if (out[i] != W * i + 28) return 1;

#pragma acc parallel num_gangs(3) firstprivate(table[0:W]) copyout(out)
  {
    table[1] += 10;
#pragma acc loop gang
    for (int i = 0; i < N; i++) out[i] = table[1];
  }
  if (out[0] != 11 || out[N - 1] != 11 || table[1] != 1 || work[2] != 0) return 2;

#pragma acc parallel loop reduction(+:bins[1:3])
  for (int i = 0; i < N; i++) bins[1 + i % 3] += 1;
  return bins[0] != 0 || bins[3] != N / 3;
}
