// A member in a clause needs its object on the device, and a loop may end at `!=`.
struct Counts {
  int step, of[4];
  void advance() {
#pragma omp target map(step)
    step += 2;
#pragma omp target teams distribute parallel for map(this->of[0:4]) map(to: step)
    for (int i = 3; i != -1; i--) of[i] += step;
  }
};

int main() {
  Counts counts{1, {}};
  counts.advance();
  return counts.step != 3 || counts.of[0] != 3;
}
