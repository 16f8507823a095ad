static void add(int (&a)[4], int &sum) {
#pragma omp target teams distribute parallel for reduction(+: sum)
  for (int i = 0; i < 4; i++) sum += ++a[i];
}
int main() {
  int a[4] = {}, sum = 1;
#pragma omp target data map(tofrom: a, sum)
  add(a, sum);
  return a[3] != 1 || sum != 5;
}
