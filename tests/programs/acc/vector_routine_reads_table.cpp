// The loops of a function and of a member read constant globals, which the device needs too.
const double table[4] = {1, 2, 3, 4};
const int seven = 7;
struct Filler {
  void fill(double *row) const;
};
#pragma acc routine vector
void Filler::fill(double *row) const {
#pragma acc loop vector
  for (int j = 0; j < 4; j++) row[j] = seven;
}
#pragma acc routine vector
void scale(double *row) {
#pragma acc loop vector
  for (int j = 0; j < 4; j++) row[j] *= table[j];
}
int main() {
  double a[8];
#pragma acc parallel loop gang copyout(a)
  for (int i = 0; i < 2; i++) {
    Filler().fill(a + 4 * i);
    scale(a + 4 * i);
  }
  return a[7] != 28;
}
