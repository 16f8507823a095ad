struct list { int n, *q; };
static void enter(struct list *p) {
#pragma omp target enter data map(to: p->q[0:4])
}
static void leave(struct list *p) {
#pragma omp target exit data map(from: p->q[0:4])
}
int main(void) {
  int a[4] = {0}, b[4] = {0};
  struct list l = {1, a}, m = {1, b};
#pragma omp target enter data map(to: l, m)
  enter(&l);
#pragma omp target
  l.n = l.q[1] = 2;
#pragma omp target exit data map(from: l.q[0:4])
#pragma omp target exit data map(from: l)
  if (a[1] != 2 || l.n != 2) return 1;
#pragma omp target enter data map(to: m.q[0:4])
#pragma omp target
  m.n = m.q[1] = 3;
  leave(&m);
#pragma omp target exit data map(from: m)
  return b[1] != 3 || m.n != 3;
}
