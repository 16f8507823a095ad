// What one iteration leaves in a scalar reaches the code after the loop, and so does an index in `kernels`.
// parallel-loops: 3
int main(void) {
  int out[4], a[64], found = -1, twice = 0, last = 0, position = -1, k = 0;
#pragma acc parallel loop gang copyout(out)
  for (int i = 0; i < 4; i++) {
    int t = i;
    found = twice = 0;
#pragma acc loop vector
    for (int j = 0; j < 16; j++)
      if (j == 5) t = 2 * t + j;
#pragma acc loop vector
    for (int j = 0; j < 16; j++)
      if (j == 5 + i) {
        found = j;
        twice = 2 * found;
      }
    out[i] = 100 * t + found + twice;
  }
  if (out[0] != 515 || out[3] != 1124) return 1;

#pragma acc kernels
  for (k = 0; k < 64; k++) {
    last = 2 * k;
    a[k] = last;
  }
#pragma acc kernels loop independent
  for (int i = 0; i < 64; i++)
    if (a[i] == 20) {
      position = i;
      a[i] = position;
    }
#pragma acc kernels
  for (unsigned i = 63; i < 64; i--) a[i] += 1;
  return k != 64 || last != 126 || position != 10 || a[10] != 11 || a[0] != 1;
}
