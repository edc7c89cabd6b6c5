// MinGW's own forms of these are less exact than the kernels that they would judge.

#include <quadmath.h>

extern "C" {
long double sinl(long double x) { return static_cast<long double>(sinq(x)); }
long double cosl(long double x) { return static_cast<long double>(cosq(x)); }
long double tanl(long double x) { return static_cast<long double>(tanq(x)); }
long double acosl(long double x) { return static_cast<long double>(acosq(x)); }
long double acoshl(long double x) { return static_cast<long double>(acoshq(x)); }
}
