// What the copies of `private`, `firstprivate` and `reduction` start from, and what becomes of their originals.
struct pair { int x, y; };

int main(void) {
  int a[8], table[2] = {3, 4}, scratch = 7;
  struct pair pair = {1, 2};

  // Aggregates may be firstprivate, and no write to a copy reaches the original.
#pragma acc parallel num_gangs(1) firstprivate(pair, table) private(scratch) copyout(a)
  {
    scratch = pair.y + table[1];
    pair.x = table[0] = scratch;
    a[0] = pair.x + table[0];
  }
  if (a[0] != 12 || pair.x != 1 || table[0] != 3 || scratch != 7) return 1;

  // A private copy hides one that is present.
#pragma acc data copy(scratch)
#pragma acc parallel loop private(scratch) copyout(a)
  for (int i = 0; i < 8; i++) {
    scratch = 2 * i;
    a[i] = scratch;
  }
  if (a[7] != 14 || scratch != 7) return 2;

  // A reduction into a variable that is present stays on the device until it is copied out.
  int total = 100;
#pragma acc data copy(total)
  for (int pass = 0; pass < 2; pass++) {
#pragma acc parallel loop reduction(+:total)
    for (int i = 0; i < 8; i++) total += a[i];
  }
  if (total != 212) return 3;

  // An empty loop leaves the original as it was, and an element may be reduced into.
  int least = 5, none = 0;
#pragma acc parallel loop reduction(min:least)
  for (int i = 0; i < none; i++) least = a[i] < least ? a[i] : least;
#pragma acc parallel loop reduction(+:table[1])
  for (int i = 0; i < 8; i++) table[1] += i;
  if (least != 5 || table[0] != 3 || table[1] != 32) return 4;

  // A loop's reduction into a firstprivate variable ends in the gang's copy.
#pragma acc parallel num_gangs(1) firstprivate(least) copy(a)
  {
#pragma acc loop vector reduction(+:least)
    for (int i = 0; i < 8; i++) least += i;
    a[0] = least;
  }
  return a[0] == 33 && least == 5 ? 0 : 5;
}
