// An inner reduction on the element of the outer iteration stays on the inner loop.
// parallel-loops: 2
// beyond-gcc: GCC 12 gets a reduction on an element wrong.
int main(void) {
  int y[8] = {0}, z[16];
#pragma acc parallel loop copy(y)
  for (int i = 0; i < 8; i++)
#pragma acc loop reduction(+:y[i])
    for (int j = 0; j < 100; j++) y[i] += i;
#pragma acc parallel copyout(z)
  {
#pragma acc loop gang
    for (int i = 0; i < 8; i++) {
      int at = 2 * i;
      z[at] = z[at + 1] = 0;
#pragma acc loop vector reduction(+:z[at:2])
      for (int j = 0; j < 100; j++) z[at + j % 2] += i;
    }
  }
  for (int i = 0; i < 8; i++)
    if (y[i] != 100 * i || z[2 * i] != 50 * i || z[2 * i + 1] != 50 * i) return 1;
  return 0;
}
