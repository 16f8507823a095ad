// A line with a defect names its code in a comment. No other line may get a finding.
template <class Function> void apply(double *values, int n, const Function &change) {
#pragma acc parallel loop copy(values[0:n])
  for (int i = 0; i < n; i++) values[i] = change(values[i]);
}
