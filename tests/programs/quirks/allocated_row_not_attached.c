// The rows that only come back are attached to their table.
int main(void) {
  int first[4] = {0}, second[4] = {0}, *rows[2] = {first, second}, **table = rows;
#pragma acc serial copyout(table[0:2][0:4])
  for (int i = 0; i < 8; i++) table[i / 4][i % 4] = i;
  return second[3] != 7;
}
