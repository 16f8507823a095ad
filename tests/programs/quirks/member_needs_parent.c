struct list { double *q; };
int main(void) {
  double a[4] = {0};
  struct list l = {a}, *p = &l;
#pragma omp target enter data map(to: p->q[0:4])
#pragma omp target
  a[1] = 2;
#pragma omp target exit data map(from: p->q[0:4])
  return a[1] != 2;
}
