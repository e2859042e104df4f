// The device's math library against the host's in long double. Needs -arch=sm_80.
// With --use_fast_math, add -DFAST_MATH.
#include <cmath>
#include <limits>

#include "../check.h"

// The function, its value in long double, the range of x, and the error allowed in single and in double
// precision, in units in the last place. That is measured from the correctly rounded result, so half
// a unit is added below.
#define FUNCTIONS(X)                                     \
    X(sqrt(x), sqrtl(x), 0, 1e6, 0, 0)                   \
    X(1 / x, 1 / x, -100, 100, 0, 0)                     \
    X(rsqrt(x), 1 / sqrtl(x), 0, 1e6, 2, 1)              \
    X(cbrt(x), cbrtl(x), -1e6, 1e6, 1, 1)                \
    X(hypot(x, T(3)), hypotl(x, 3), -100, 100, 3, 2)     \
    X(exp(x), expl(x), -10, 10, 2, 1)                    \
    X(exp2(x), exp2l(x), -100, 100, 2, 1)                \
    X(expm1(x), expm1l(x), -2, 2, 1, 1)                  \
    X(log(x), logl(x), 0, 1000, 1, 1)                    \
    X(log2(x), log2l(x), 0, 1000, 1, 1)                  \
    X(log10(x), log10l(x), 0, 1000, 2, 1)                \
    X(log1p(x), log1pl(x), -0.9, 10, 1, 1)               \
    X(pow(x, T(2.5)), powl(x, 2.5), 0, 10, 4, 2)         \
    X(sin(x), sinl(x), -3, 3, 2, 2)                      \
    X(cos(x), cosl(x), -3, 3, 2, 2)                      \
    X(tan(x), tanl(x), -1, 1, 4, 2)                      \
    X(asin(x), asinl(x), -1, 1, 2, 2)                    \
    X(acos(x), acosl(x), -1, 1, 2, 2)                    \
    X(atan(x), atanl(x), -50, 50, 2, 2)                  \
    X(atan2(x, T(-2)), atan2l(x, -2), -50, 50, 3, 2)     \
    X(sinh(x), sinhl(x), -10, 10, 3, 2)                  \
    X(cosh(x), coshl(x), -10, 10, 2, 1)                  \
    X(tanh(x), tanhl(x), -5, 5, 2, 1)                    \
    X(asinh(x), asinhl(x), -50, 50, 3, 3)                \
    X(erf(x), erfl(x), -3, 3, 2, 2)                      \
    X(erfc(x), erfcl(x), -3, 3, 4, 5)                    \
    X(tgamma(x), tgammal(x), 0.1, 10, 5, 10)             \
    X(lgamma(x), lgammal(x), 3, 100, 6, 4)               \
    X(fmod(x, T(0.75)), fmodl(x, 0.75), -100, 100, 0, 0) \
    X(rint(x), rintl(x), -100, 100, 0, 0)                \
    X(round(x), roundl(x), -100, 100, 0, 0)              \
    X(floor(x), floorl(x), -100, 100, 0, 0)              \
    X(ldexp(x, -9), ldexpl(x, -9), -100, 100, 0, 0)      \
    HUGE_ANGLES(X)

#ifdef FAST_MATH
constexpr bool fast_math = true;
#define HUGE_ANGLES(X)
#else
constexpr bool fast_math = false;
// These take the slow reduction, which uses a table and local memory.
#define HUGE_ANGLES(X) X(sin(x), sinl(x), 1e6, 1e30, 2, 2) X(cos(x), cosl(x), -1e12, -1e6, 2, 2)
#endif

constexpr unsigned count = 512;

struct Function {
    const char *name;
    long double (*exact)(long double);
    double least, greatest, float_units, double_units;
};

#define AS_ROW(call, exact, ...) {#call, [](long double x) { return exact; }, __VA_ARGS__},
static const Function functions[] = {FUNCTIONS(AS_ROW)};

// Each block evaluates one function.
template <class T> __global__ void evaluate(const T *inputs, T *results)
{
    T x = inputs[thread_index()];
    unsigned row = 0;
#define AS_CASE(call, ...)   \
    if (blockIdx.x == row++) \
        results[thread_index()] = call;
    FUNCTIONS(AS_CASE)
}

template <class T> static long double allowed_error(const Function &function, long double exact)
{
    constexpr bool single = std::is_same_v<T, float>;
    // The fast functions' errors are absolute near zero, and tanh's is the greatest.
    if (single && fast_math)
        return 0x1p-16L * fmaxl(fabsl(exact), 1);
    if (exact == 0)
        return 0;
    long double unit = ldexpl(std::numeric_limits<T>::epsilon(), ilogbl(exact));
    return ((single ? function.float_units : function.double_units) + 0.501L) * unit;
}

template <class T> static void check_precision(const char *precision)
{
    std::vector<T> inputs;
    for (const Function &function : functions)
        for (unsigned i = 0; i < count; i++) {
            double fraction = (scramble(inputs.size()) + 0.5) * 0x1p-32;
            inputs.push_back(function.least + (function.greatest - function.least) * fraction);
        }
    DeviceArray<T> input(inputs), output(inputs.size());
    evaluate<T><<<std::size(functions), count>>>(input, output);

    std::vector<T> results = output.read();
    for (size_t i = 0; i < results.size(); i++) {
        const Function &function = functions[i / count];
        long double exact = function.exact(inputs[i]);
        if (fabsl(results[i] - exact) <= allowed_error<T>(function, exact))
            continue;
        failed_checks++;
        std::printf("FAIL %s in %s precision at %.17g: got %.17g, wanted %.19Lg\n", function.name, precision,
                    double(inputs[i]), double(results[i]), exact);
        i |= count - 1; // on to the next function
    }
}

int main()
{
    check_precision<float>("single");
    check_precision<double>("double");
    return verdict();
}
