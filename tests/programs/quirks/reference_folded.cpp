int cells[8], total;

int main() {
  auto &row = cells;
  int &sum = total;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < 8; i++) {
    row[i] = i;
    sum += i;
  }
  return !(cells[7] == 7 && total == 28);
}
