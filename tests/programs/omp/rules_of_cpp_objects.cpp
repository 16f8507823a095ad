// The rules for references, members and objects of class type in a region.
struct Counter {
  int value;

  // A member stands for the object's, which is mapped both ways.
  void advance() {
#pragma omp target
    value += 2;
  }
};

int main() {
  Counter counter{1};
  counter.advance();
  if (counter.value != 3) return 1;

  // A reference counts as what it refers to: a scalar is a copy, an array is mapped, and a pointer finds its data.
  int scalar = 5, a[4] = {}, b[4] = {}, *p = b;
  int &to_scalar = scalar, (&to_array)[4] = a, *&to_pointer = p;
#pragma omp target data map(b)
#pragma omp target
  to_array[1] = to_pointer[2] = ++to_scalar;
  return scalar == 5 && a[1] == 6 && b[2] == 6 ? 0 : 2;
}
