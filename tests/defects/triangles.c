// A line with a defect names its code in a comment. No other line may get a finding.
void substitution(int n, double a[][64], double *x) {
#pragma acc parallel loop present(a, x)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++)
      x[i] = x[i] - a[i][j] * x[j]; // recurrence
}

void elimination(int n, double a[][64]) {
#pragma acc parallel loop present(a)
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++)
      a[i][0] = a[i][0] / 2; // recurrence
}

void mirrored(int n, double a[][64]) {
#pragma acc parallel loop present(a)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++)
      a[j][i] = a[i][j];
}

void halves(int n, double *a) {
#pragma acc parallel loop present(a)
  for (int i = 0; i < n; i++) a[2 * i] = a[2 * i + 1];
}

void overwritten(int n, double *a, double *b) {
#pragma acc parallel present(a, b)
  {
#pragma acc loop gang
    for (int i = 1; i < n; i++) b[i] = a[i - 1] + a[i];
#pragma acc loop gang
    for (int i = 1; i < n; i++) a[i] = b[i]; // unordered-gangs
  }
}

void passes(int n, double a[][64]) {
#pragma acc parallel present(a)
  for (int k = 0; k < n; k++) {
#pragma acc loop gang
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        a[i][j] += a[k][j]; // unordered-gangs
  }
}
