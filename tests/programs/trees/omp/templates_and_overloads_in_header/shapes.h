namespace geo {
struct Point {
  double x, y;
  double sum() const;
  double twice() const { return 2 * sum(); }
};
inline double Point::sum() const { return x + y; }
static const double weights[2] = {1, 2};
template <class T> T square(T x) { return x * x; }
inline double weigh(const Point &p, int i) { return weights[i % 2] * square(p.x); }
inline Point &operator+=(Point &a, const Point &b) { a.x += b.x; return a; }
}
double late(double x);
double late(int x);
