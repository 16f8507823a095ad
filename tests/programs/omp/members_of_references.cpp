struct Box { int k, *q; };

static void add(Box &box) {
#pragma omp target map(tofrom: box.q[0:4]) map(to: box.k)
  box.q[1] += box.k;
}

int main() {
  Box box{2, new int[4]()};
  add(box);
  return box.q[1] != 2;
}
