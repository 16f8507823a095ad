// What comes to the device with a declaration.
#pragma omp begin declare target
int table[2] = {4, 5};
// A static variable of a device function is on the device too.
static int next(void) {
  static int calls;
  return ++calls;
}
#pragma omp end declare target

int entered = 1;
#pragma omp declare target enter(entered)

int main(void) {
  int out[2];
  // A declared scalar is no copy: one region sees what the last one wrote, and no map moves it.
#pragma omp target
  entered += table[1] + next();
#pragma omp target map(from: out) map(to: entered)
  out[0] = entered, out[1] = next();
  if (out[0] != 7 || out[1] != 2) return 1;

  // No exit removes it.
#pragma omp target exit data map(delete: entered)
#pragma omp target update from(entered)
  return entered == 7 ? 0 : 2;
}
