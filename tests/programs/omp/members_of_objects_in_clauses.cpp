// Clauses name an object's own members and their members, and an exit finds its data by a section of no length.
struct Grid { double *values; int count; };

struct Solver {
  Grid grid, *other;
  double factor, last, total;
  void scale() {
#pragma omp target teams distribute parallel for map(tofrom: grid.values[:8]) map(to: factor)
    for (int i = 0; i < 8; i++) grid.values[i] = factor * i;
#pragma omp target map(to: factor) map(from: last)
    last = 7 * factor;
#pragma omp target teams distribute parallel for map(tofrom: total) reduction(+:total)
    for (int i = 0; i < 8; i++) total += i;
  }
  void fetch() {
#pragma omp target update from(other->values[:other->count])
  }
};

int main(int argc, char **) {
  Grid other{new double[8](), 8};
  Solver solver{{new double[8](), 8}, &other, 2, 0, 0};
  double *values = other.values, first = 0;
  solver.scale();
#pragma omp target enter data map(to: values[:8])
#pragma omp target
  values[1] = 5;
  solver.fetch();
#pragma omp target exit data map(release: values[:0])
  values[0] = 9;
  switch (argc) {
  default:
#pragma omp target map(always, to: values[:8]) map(from: first)
    first = values[0] + values[1];
  }
  return !(solver.grid.values[7] == 14 && solver.last == 14 && solver.total == 28 && first == 14);
}
