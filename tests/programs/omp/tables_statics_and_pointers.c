/* Device functions use a constant table, a static local, recursion and a function that is passed to them. */
static const double table[3] = {1, 2, 3}, gain = 2;
static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
#ifdef OTHER_FORM
static double look_up(int i) { return gain * (i % 3 + 1); }
#else
static double look_up(int i) {
  static const double more[2] = {0, 0};
  return gain * table[i % 3] + more[i % 2];
}
#endif
static double apply(double (*f)(int), int i) { return f(i); }
static int count(void) {
  static int calls = 5;
#pragma omp declare target(calls)
  int seen;
#pragma omp target map(from: seen)
  seen = ++calls;
  return seen;
}
int main(void) {
  double a[6];
#pragma omp target teams distribute parallel for map(from: a)
  for (int i = 0; i < 6; i++) a[i] = apply(look_up, i) + factorial(i);
  count();
  return a[5] != 126 || count() != 7;
}
