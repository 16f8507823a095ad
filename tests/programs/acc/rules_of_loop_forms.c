// The forms that a counted loop may take, and the clauses that shape its schedule.
// parallel-loops: 6
int main(void) {
  int a[12] = {0}, grid[3][4], sums[3];

  // The index may be unsigned or a pointer, the bound may come first, and the step may be spelt out.
#pragma acc parallel loop
  for (unsigned long i = 0; 12 > i; i = i + 2) a[i] += 1;
#pragma acc parallel loop copy(a)
  for (int *p = a; p < a + 12; ++p) *p += 2;
#pragma acc parallel loop
  for (short i = 11; i > 0; i -= 3) {
    if (i == 5) continue;
    a[i] += 4;
  }
  if (a[0] != 3 || a[2] != 7 || a[5] != 2 || a[11] != 6) return 1;

  // Gangs may have several dimensions.
#pragma acc parallel num_gangs(2, 3)
#pragma acc loop gang(dim: 2)
  for (int i = 0; i < 3; i++)
#pragma acc loop gang(dim: 1)
    for (int j = 0; j < 4; j++) grid[i][j] = 4 * i + j;
  if (grid[2][3] != 11) return 2;

  // `force` collapses loops with code between them.
#pragma acc parallel loop collapse(force: 2)
  for (int i = 0; i < 3; i++) {
    int row = 10 * i;
    for (int j = 0; j < 4; j++) grid[i][j] += row;
  }
  if (grid[2][3] != 31) return 3;

  // In `kernels`, a loop may state its own sizes.
#pragma acc kernels
#pragma acc loop independent gang(num: 2)
  for (int i = 0; i < 3; i++) {
    int sum = 0;
#pragma acc loop independent vector(length: 32) reduction(+:sum)
    for (int j = 0; j < 4; j++) sum += grid[i][j];
    sums[i] = sum;
  }
  return sums[2] == 118 ? 0 : 4;
}
