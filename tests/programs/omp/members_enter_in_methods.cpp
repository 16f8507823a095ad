// What a member points to is attached to its object, whether a method or its caller has put that on the device.
#include <cstdlib>
struct Field {
  int *values;
  void enter_with_object() {
#pragma omp target enter data map(to: this[:1])
#pragma omp target enter data map(to: values[0:4])
  }
  void enter() {
#pragma omp target enter data map(to: values[0:4])
  }
};

int main() {
  Field one = {(int *)calloc(4, sizeof(int))}, other = {(int *)calloc(4, sizeof(int))};
  one.enter_with_object();
#pragma omp target enter data map(to: other)
  other.enter();
#pragma omp target
  one.values[3] = other.values[3] = 5;
  if (one.values[3] != other.values[3]) return 1;
#pragma omp target exit data map(from: one.values[0:4])
#pragma omp target exit data map(from: other.values[0:4])
#pragma omp target exit data map(release: one, other)
  return one.values[3] != 5 || other.values[3] != 5;
}
