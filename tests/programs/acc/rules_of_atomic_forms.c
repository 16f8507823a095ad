// Each form of statement that `atomic` takes.
int main(void) {
  int count = 0, bits = 1, flip = 0, last = -1, read[8], before[8], swapped[8], seven = 7;
#pragma acc parallel loop copy(count, bits, flip, last, seven)
  for (int i = 0; i < 8; i++) {
#pragma acc atomic read
    read[i] = seven;
#pragma acc atomic update
    bits <<= 1;
#pragma acc atomic
    flip = 1 - flip;
#pragma acc atomic capture
    { before[i] = count; count++; }
#pragma acc atomic capture
    { swapped[i] = last; last = i; }
  }
  int tickets = 0, values = last;
  for (int i = 0; i < 8; i++) tickets += before[i], values += swapped[i];
  return !(read[7] == 7 && bits == 256 && flip == 0 && tickets == 28 && values == 27);
}
