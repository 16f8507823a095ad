// Nothing is copied back into a constant object, and a member's member is found in its object.
// beyond-gcc: GCC 12 rejects a member of a member in a clause.
struct Gas {
  double gamma;
  double operator()(int i) const { return gamma * i; }
  void fill(double *values) const {
#pragma acc parallel loop copyout(values[0:8])
    for (int i = 0; i < 8; i++) values[i] = gamma * i;
  }
};

template <class F> void add(double *values, const F &f) {
#pragma acc parallel loop copy(values[0:8])
  for (int i = 0; i < 8; i++) values[i] += f(i);
}

struct Solver {
  struct { double *values; int count; } grid;
  double offset;
  void shift() {
#pragma acc parallel loop copyin(this[0:1]) copy(grid.values[0:grid.count])
    for (int i = 0; i < grid.count; i++) grid.values[i] += offset;
  }
};

static constexpr Gas air{2};

int main() {
  Solver solver{{new double[8], 8}, 1};
  air.fill(solver.grid.values);
  add(solver.grid.values, air);
  solver.shift();
  return solver.grid.values[7] != 29;
}
