void scale(double *a, int n, double factor);
