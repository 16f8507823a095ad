int main(void) {
  int a[4][4] = {0};
#pragma omp target data map(to: a)
  {
#pragma omp target
    a[1][1] = a[1][3] = a[2][2] = 5;
#pragma omp target update from(a[1:2][1:2])
  }
  return a[1][1] != 5 || a[1][3] != 0 || a[2][2] != 5;
}
