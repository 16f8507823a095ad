struct Counter {
  int value;
  int peek() {
    int seen;
#pragma omp target firstprivate(value) map(from: seen)
    seen = ++value;
    return seen;
  }
};
int main() {
  Counter counter{1};
  return counter.peek() != 2 || counter.value != 1;
}
