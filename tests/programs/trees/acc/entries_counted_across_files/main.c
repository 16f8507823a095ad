// One file holds the data, a second enters it, and a third finalizes it, so all their entries are counted.
void put(double *a, int n);
void drop(double *a, int n);
int main(void) {
  double a[8] = {0};
  put(a, 8);
#pragma acc data copy(a)
  {
    put(a, 8);
    drop(a, 8);
#pragma acc parallel loop present(a)
    for (int i = 0; i < 8; i++) a[i] = i;
  }
  return a[7] != 7;
}
