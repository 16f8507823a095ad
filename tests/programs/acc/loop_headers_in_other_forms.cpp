// A counted loop may end on `!=` with any step, or at a real bound, and `firstprivate` may name its index.
// beyond-gcc: GCC takes none of these headers
#define LIMIT 8.0
int main(int argc, char **) {
  int a[16] = {0}, k = 0, step = 4 * argc;
  double middle = 7.5;
#pragma acc parallel loop copy(a) firstprivate(k)
  for (k = 0; k != 16; k += 2) a[k] += 1;
#pragma acc parallel loop copy(a)
  for (unsigned i = 16; i != 0; i -= step) a[i - 1] += 10;
#pragma acc parallel loop copy(a)
  for (int i{0}; (i < middle); i++) a[i] += 100;
#pragma acc parallel loop copy(a)
  for (int i = 15; LIMIT <= i; i--) a[i] += 1000;
#pragma acc parallel loop copy(a)
  for (int *p = a; p < a + 16; p += 3) *p += 10000;
  for (int i = 0; i < 16; i++)
    if (a[i] != (i % 2 == 0) + 10 * (i % 4 == 3) + (i < 8 ? 100 : 1000) + 10000 * (i % 3 == 0)) return 1;
  return 0;
}
