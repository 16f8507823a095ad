struct Counter {
  int value;
  static const int step = 2;
  void advance() {
#pragma omp target
    value += step;
  }
};
int main() {
  Counter counter{1};
  counter.advance();
  return counter.value != 3;
}
