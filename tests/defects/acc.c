// A line with a defect names its code in a comment. No other line may get a finding.
#include <stdio.h>
#include <math.h>

struct field { double *q; double *other; int n; };
double elsewhere(double x);
double here(double x) { return 2 * x; }
static inline double inlined(double x) { return 2 * x; }
#pragma acc routine seq
double marked(double x) { return here(x); } // host-only-call

void ranges(double *a, double *b, double *c, int n) {
#pragma acc parallel loop copy(a) // pointer-without-range
  for (int i = 0; i < n; i++) a[i] += 1;
#pragma acc parallel loop copyin(b[0:n]) copyout(c[0:n])
  for (int i = 0; i < n; i++) c[i] = b[i + 1]; // range-too-short
#pragma acc parallel loop copyin(b[1:n]) copyout(c[0:n])
  for (int i = 0; i < n; i++) c[i] = b[i]; // range-too-short
#pragma acc parallel loop copy(c[0:n])
  for (int i = 0; i < 2 * n; i++) c[i] = 0; // range-too-short
#pragma acc parallel loop copyin(b[0:n]) copyout(c[0:n])
  for (int i = 0; i < n; i++) c[i] = i + 1 < n ? b[i + 1] : 0;
#pragma acc parallel loop copyin(b[0:n]) copyout(c[0:n])
  for (int i = 0; i < n; i++) {
    if (i == 0) continue;
    c[i] = b[i - 1];
  }
}

void deep(struct field s, struct field t, double **rows, double **all, int n) {
#pragma acc parallel loop copy(s)
  for (int i = 0; i < n; i++) s.q[i] = 0; // missing-deep-copy
#pragma acc parallel loop copy(t, t.other[0:n])
  for (int i = 0; i < n; i++) t.other[i] = 0;
#pragma acc parallel loop copy(rows[0:n])
  for (int i = 0; i < n; i++) rows[i][0] = 0; // missing-deep-copy
#pragma acc parallel loop copy(all[0:n][0:n])
  for (int i = 0; i < n; i++) all[i][0] = 0;
}

void directions(double *u, double *v, double *w, double *x, int n) {
#pragma acc parallel loop copyin(u[0:n], v[0:n]) // lost-result
  for (int i = 0; i < n; i++) u[i] += v[i];
#pragma acc parallel loop copyout(u[0:n]) // uninitialised-data
  for (int i = 0; i < n; i++) u[i] += 1;
#pragma acc parallel loop copyout(u[0:n]) copy(v[0:n]) // unused-transfer
  for (int i = 0; i < n; i++) u[i] = 1;
#pragma acc data create(w[0:n]) copyout(x[0:n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++) w[i] = i;
#pragma acc parallel loop
    for (int i = 0; i < n; i++) x[i] = w[i];
  }
#pragma acc data copyin(w[0:n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++) w[i] = i;
#pragma acc update self(w[0:n])
  }
}

double races(double *p, double *r, int n) {
  double sum = 0, pair[2], t, last = 0;
#pragma acc parallel loop copyin(p[0:n]) // unstated-reduction
  for (int i = 0; i < n; i++) sum += p[i];
#pragma acc parallel loop copy(p[0:n]) // unstated-private
  for (int i = 0; i < n; i++) {
    pair[0] = p[i];
    pair[1] = t = i;
    p[i] = pair[0] * pair[1] * t;
  }
#pragma acc parallel loop copy(p[0:n])
  for (int i = 1; i < n; i++) p[i] += p[i - 1]; // recurrence
#pragma acc parallel loop copy(p[0:n])
  for (int i = 1; i < n; i += 2) p[i] += p[i - 1];
#pragma acc parallel loop copy(r[0:n * n])
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++) r[j * n + i] += r[j * n + i - 1];
#pragma acc parallel loop copy(r[0:n * n])
  for (int j = 1; j < n; j++)
    for (int i = 0; i < n; i++) r[j * n + i] += r[(j - 1) * n + i]; // recurrence
#pragma acc parallel loop copy(p[0:n]) // recurrence
  for (int i = 0; i < n; i++) {
    p[i] += last;
    last = p[i];
  }
#pragma acc kernels copy(p[0:n])
  for (int i = 1; i < n; i++) p[i] += p[i - 1];
  return sum;
}

void launches(double *d, double *e, int n, int steps) {
#pragma acc parallel loop copy(d[0:n])
  for (int i = 0; i < n; i++) d[i] = elsewhere(d[i]); // host-only-call
#pragma acc parallel loop copy(d[0:n])
  for (int i = 0; i < n; i++) d[i] = marked(inlined(sqrt(d[i])));
#pragma acc parallel copy(d[0:n]) // no-teams
  for (int i = 0; i < n; i++) d[i] = 0;
  for (int step = 0; step < steps; step++) {
#pragma acc parallel loop copy(d[0:n]) // repeated-transfer
    for (int i = 0; i < n; i++) d[i] += 1;
    printf("%d\n", step);
  }
  for (int step = 0; step < steps; step++) {
#pragma acc parallel loop copy(e[0:n])
    for (int i = 0; i < n; i++) e[i] += 1;
    e[0] = 0;
  }
}

void illegal(double *f, double *g, int n) {
#pragma acc enter data copyout(f[0:n]) // illegal-clause
#pragma acc parallel present(f[0:n])
  {
#pragma acc update self(f[0:n]) // misplaced-directive
  }
  // accomp: allow(unused-transfer)
#pragma acc serial copy(g[0:n])
  n = 0;
}

double matrix[64][64], from[64], to[64], between[64];

void collisions(void) {
#pragma acc parallel loop copyin(matrix, from) copy(to)
  for (int i = 0; i < 64; i++)
#pragma acc loop vector
    for (int j = 0; j < 64; j++) to[i] += matrix[i][j] * from[j]; // missing-reduction
#pragma acc parallel copyin(from) create(between) copyout(to)
  {
#pragma acc loop gang
    for (int i = 0; i < 64; i++) between[i] = from[i];
#pragma acc loop gang
    for (int i = 0; i < 64; i++) to[i] = between[i];
#pragma acc loop gang
    for (int i = 0; i < 63; i++) to[i] += between[i + 1]; // unordered-gangs
  }
#pragma acc kernels copy(to)
#pragma loop independent // missing-sentinel
  for (int i = 0; i < 64; i++) to[i] = 0;
}
