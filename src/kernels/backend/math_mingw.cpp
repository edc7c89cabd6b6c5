// MinGW puts its own forms of these before Windows's. Its sine knows only 66 bits of pi, and so is
// wrong for the large angles that our kernels leave to it; the others lose a few roundings.

// NOLINTBEGIN(readability-identifier-naming): the linker gives imports these names.
extern "C" {

extern double (*__imp_sin)(double);
extern double (*__imp_cos)(double);
extern double (*__imp_tan)(double);
extern double (*__imp_pow)(double, double);
double erf(double x);
double erfc(double x);

double sin(double x) { return __imp_sin(x); }
double cos(double x) { return __imp_cos(x); }
double pow(double x, double y) { return __imp_pow(x, y); }

float sinf(float x) { return static_cast<float>(__imp_sin(x)); }
float cosf(float x) { return static_cast<float>(__imp_cos(x)); }
float tanf(float x) { return static_cast<float>(__imp_tan(x)); }
float erff(float x) { return static_cast<float>(erf(static_cast<double>(x))); }
float erfcf(float x) { return static_cast<float>(erfc(static_cast<double>(x))); }
}
// NOLINTEND(readability-identifier-naming)
