// The clause and the code know the data by different names, and all is well.
void aliases(float *b) {
  float u[100] = {}, v[100] = {}, w[100] = {};
  float *p = u, (&r)[100] = v;
  struct { float *m; } s{w};
#pragma acc data copyin(p[0:100]) copy(b[0:100])
#pragma acc parallel loop present(u)
  for (int i = 0; i < 100; i++) b[i] += u[i];
#pragma acc data copyin(r) copy(b[0:100])
#pragma acc parallel loop present(v)
  for (int i = 0; i < 100; i++) b[i] += v[i];
#pragma acc data copyin(w) copy(b[0:100])
#pragma acc parallel loop present(s.m[0:100])
  for (int i = 0; i < 100; i++) b[i] += s.m[i];
}
