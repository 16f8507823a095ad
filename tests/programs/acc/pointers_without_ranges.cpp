// No clause names these pointers. Each gets its range from the loops, from its declaration or from its allocation.
// beyond-gcc: the source counts on a compiler that finds the ranges.
#include <cstdlib>
#include <vector>
struct Grid { int n; };
static void clip(double *a, const Grid *grid, const double *unused) {
#pragma acc parallel loop
  for (int i = 0; i < grid->n; i++)
    if (a[i] > 2) a[i] = unused ? *unused : 2;
}
static void scatter(int n, double out[8], const int *at) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) out[at[i]] = 5;
}
int main() {
  int n = 8, at[2] = {7, 0};
  Grid grid = {n};
  std::vector<double> storage(n, 1);
  double *a = new double[n](), *b = (double *)malloc(2 * n * sizeof(double)), *c = storage.data();
#pragma acc parallel loop
  for (int i = 0; i < 2; i++) a[at[i]] = b[at[i] + n] = c[at[i]] += 2;
  clip(a, &grid, NULL);
  scatter(2, b, at);
  return a[7] != 2 || b[15] != 3 || b[7] != 5 || storage[0] != 3;
}
