struct Scale {
  int factor;
  int of(int x) const;
};

int main() {
  int values[8];
  Scale scale{3};
  auto next = [](int x) mutable { return x + 1; };
#pragma omp target teams distribute parallel for map(from: values)
  for (int i = 0; i < 8; i++) values[i] = scale.of(next(i)) + [] { return 2; }();
  return values[7] != 26;
}

int Scale::of(int x) const { return factor * x; }
