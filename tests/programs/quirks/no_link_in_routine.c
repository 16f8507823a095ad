int table[2] = {4, 5};
#pragma omp declare target link(table)
static int at(int i) { return table[i]; }
int main(void) {
  int found;
#pragma omp target map(to: table) map(from: found)
  found = at(1);
  return found != 5;
}
