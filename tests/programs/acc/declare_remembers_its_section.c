// The section of a `declare` leaves as it entered, although its pointer and its length have changed.
// beyond-gcc: GCC has no sections in `declare`
static void fill(double *a, int n) {
#pragma acc declare copyout(a[0:n])
#pragma acc parallel loop present(a[0:n])
  for (int i = 0; i < n; i++) a[i] = i;
  n = 1;
  a = 0;
}
int main(void) {
  double a[8] = {0};
  fill(a, 8);
  return a[7] != 7;
}
