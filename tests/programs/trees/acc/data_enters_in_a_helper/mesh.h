typedef struct { double *mass; int *next; } Mesh;
void allocate(double **buffer, int n);
void advance(Mesh *mesh, int n);
extern double scale;
