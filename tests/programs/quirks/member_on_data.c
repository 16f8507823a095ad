struct list { double *q; };
int main(void) {
  double a[4] = {0};
  struct list l = {a}, *p = &l;
#pragma omp target data map(to: p[0:1]) map(tofrom: p->q[0:4])
#pragma omp target
  p->q[1] = 2;
  return a[1] != 2;
}
