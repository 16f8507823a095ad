struct Field {
  int n = 4, *x = new int[4]();
  void step() {
#pragma omp target teams distribute parallel for map(tofrom: x[0:n])
    for (int i = 0; i < n; i++) x[i] += 1;
  }
  void step_twice() {
#pragma omp target data map(tofrom: x[0:n])
    for (int time = 0; time < 2; time++) step();
  }
  void enter() {
#pragma omp target enter data map(to: x[0:n])
  }
  void leave() {
#pragma omp target exit data map(from: x[0:n])
  }
};

int main() {
  Field field;
  field.step();
  field.step_twice();
  field.enter();
  field.step();
  field.leave();
  return field.x[3] != 4;
}
