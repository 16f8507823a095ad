// A line with a defect names its code in a comment. No other line may get a finding.
#include <omp.h>
#include <stdlib.h>

void outside_loops(double *cell, int *tally, int n) {
#pragma omp target teams map(cell[0:n])
  {
    cell[0] -= 1; // repeated-update
#pragma omp distribute parallel for
    for (int i = 1; i < n; i++) cell[i] += 1;
  }
#pragma omp target teams num_teams(1) map(cell[0:n])
  cell[0] -= 1;
#pragma omp target teams num_teams(8) map(tally[0:8])
  {
    int team = omp_get_team_num();
    tally[team] += 1;
    if (team == 0) tally[0] += 1;
  }
#pragma omp target parallel map(tally[0:8])
  {
    tally[0] += 1; // repeated-update
#pragma omp single
    tally[1] += 1;
#pragma omp atomic
    tally[2] += 1;
  }
}

int turns(int n) {
  int hits = 0;
#pragma omp target teams distribute parallel for map(hits) // missing-reduction
  for (int i = 0; i < n; i++) {
#pragma omp critical
    hits += i;
  }
#pragma omp target parallel for map(hits)
  for (int i = 0; i < n; i++) {
#pragma omp critical
    hits += i;
  }
  omp_lock_t lock;
#pragma omp target teams distribute parallel for num_teams(1) map(hits)
  for (int i = 0; i < n; i++) {
    omp_set_lock(&lock);
    hits += i;
    omp_unset_lock(&lock);
  }
  return hits;
}

void elements(double *row, double *grid, double *line, int n) {
#pragma omp target teams distribute parallel for map(row[0:n]) map(to: grid[0:n * n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) row[j] += grid[i * n + j]; // missing-reduction
#pragma omp target teams distribute parallel for collapse(2) map(row[0:n]) map(to: grid[0:n * n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) row[i] += grid[i * n + j]; // missing-reduction
#pragma omp target teams distribute parallel for map(row[0:n]) map(to: grid[0:n * n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) row[i] += grid[i * n + j];
#pragma omp target teams distribute parallel for map(line[0:500])
  for (int i = 0; i < 400; i++) line[i + 100] = line[i]; // recurrence
#pragma omp target teams distribute parallel for map(line[0:800])
  for (int i = 0; i < 400; i++) line[i + 400] = line[i];
#pragma omp target teams distribute parallel for map(line[0:n + 400])
  for (int i = 0; i < n; i++) line[i + 400] = line[i];
}

double reductions(double *weight, int n) {
  double total = 0, lost = 0;
#pragma omp target map(to: weight[0:n]) map(total)
#pragma omp teams // missing-reduction
#pragma omp distribute parallel for reduction(+: total)
  for (int i = 0; i < n; i++) total += weight[i];
#pragma omp target map(to: weight[0:n]) // lost-result
#pragma omp teams distribute parallel for reduction(+: lost)
  for (int i = 0; i < n; i++) lost += weight[i];
#pragma omp target teams map(weight[0:n]) reduction(+: total)
  {
#pragma omp distribute parallel for reduction(+: total)
    for (int i = 0; i < n; i++) total += weight[i];
#pragma omp distribute parallel for
    for (int i = 0; i < n; i++) weight[i] /= total; // unordered-gangs
  }
  return total + lost;
}

void sizes(double *half, double **table, int n) {
#pragma omp target teams loop map(half[0:n]) // unused-transfer
  for (int i = 0; i < n / 4; i++) half[i] += 1;
#pragma omp target teams loop map(half[0:1000])
  for (int i = 1; i < 999; i++) half[i] += 1;
#pragma omp target teams loop map(table[0:n][0:4])
  for (int i = 0; i < n; i++) table[i][0] += 1; // missing-deep-copy
}

void in_turn(double *early, double *late, int n) {
#pragma omp target teams map(early[0:n], late[0:n])
  {
#pragma omp distribute
    for (int i = 0; i < n; i++) early[i] += 1;
#pragma omp distribute
    for (int i = 0; i < n; i++) late[i] = early[i];
#pragma omp distribute
    for (int i = 1; i < n; i++) late[i] += early[i - 1]; // unordered-gangs
  }
#pragma omp target parallel map(early[0:n], late[0:n])
  {
#pragma omp for
    for (int i = 0; i < n; i++) early[i] += 1;
#pragma omp for
    for (int i = 1; i < n; i++) late[i] += early[i - 1];
  }
}

int main(void) {
  int n = 100;
  double *unmapped = calloc(n, sizeof *unmapped);
#pragma omp target teams loop
  for (int i = 0; i < n; i++) unmapped[i] += 1; // absent-data
}
