struct Tally {
  double total = 0;
  void sum(int n) {
#pragma acc parallel loop reduction(+:total)
    for (int i = 0; i < n; i++) total += 1;
  }
};

int main() {
  Tally tally;
  tally.sum(8);
  return tally.total != 8;
}
