// scripts/fit_polynomials.py wrote this file.
#pragma once

#include "hawk/kernel/floats.hpp"

namespace hawk::detail {

/// (exp(x) - 1 - x) / x^2.
template <bool IsFused>
HAWK_FUNCTION float exp_rest(float x) {
  return polynomial<IsFused>(x, 0x1.p-1F, 0x1.55548ap-3F, 0x1.5554e4p-5F, 0x1.123e38p-7F,
                             0x1.6d5156p-10F);
}
template <bool IsFused>
HAWK_FUNCTION double exp_rest(double x) {
  return polynomial<IsFused>(x, 0x1.000000000000cp-1, 0x1.555555555555cp-3, 0x1.555555554fdf9p-5,
                             0x1.111111110e9e9p-7, 0x1.6c16c1860b85p-10, 0x1.a01a01b44ed79p-13,
                             0x1.a01995abb34cdp-16, 0x1.71ddee552f203p-19, 0x1.28b106a442964p-22,
                             0x1.af6eb812d8a52p-26);
}

/// The same, to a little more than a float's precision.
template <bool IsFused>
HAWK_FUNCTION double exp_rest_for_float(double x) {
  return polynomial<IsFused>(x, 0x1.00000045909a6p-1, 0x1.5555557fd428ap-3, 0x1.55547c5f73494p-5,
                             0x1.11109f75b4656p-7, 0x1.6d994d0855019p-10, 0x1.a1895e444efd7p-13);
}

/// (2 atanh(s) - 2 s) / s^3, of x = s^2.
template <bool IsFused>
HAWK_FUNCTION float log_rest(float x) {
  return polynomial<IsFused>(x, 0x1.55557ap-1F, 0x1.995ed8p-2F, 0x1.31e03cp-2F);
}
template <bool IsFused>
HAWK_FUNCTION double log_rest(double x) {
  return polynomial<IsFused>(x, 0x1.5555555555594p-1, 0x1.999999997f72ep-2, 0x1.249249423c5aap-2,
                             0x1.c71c51d52a896p-3, 0x1.7466485abee29p-3, 0x1.39a0dec3b57d7p-3,
                             0x1.2f0d55470728ep-3);
}

/// The same, to what a float's power needs.
template <bool IsFused>
HAWK_FUNCTION double log_rest_for_float(double x) {
  return polynomial<IsFused>(x, 0x1.555554fba05d8p-1, 0x1.999a7d341eb2p-2, 0x1.24384c9fb0233p-2,
                             0x1.e3082349d8531p-3);
}

/// (2 atanh(s) - 2 s - 2 s^3 / 3) / s^5, of x = s^2.
template <bool IsFused>
HAWK_FUNCTION double log_far_rest(double x) {
  return polynomial<IsFused>(x, 0x1.9999999999995p-2, 0x1.249249249315p-2, 0x1.c71c71c564452p-3,
                             0x1.745d183dec2f9p-3, 0x1.3b135fff9be14p-3, 0x1.112112a37a93cp-3,
                             0x1.de26220f8dd9dp-4, 0x1.eb761d17b89p-4);
}

/// (sin(r) - r) / r^3, of x = r^2.
template <bool IsFused>
HAWK_FUNCTION float sin_rest(float x) {
  return polynomial<IsFused>(x, -0x1.555546p-3F, 0x1.11077ep-7F, -0x1.9956aep-13F);
}
template <bool IsFused>
HAWK_FUNCTION double sin_rest(double x) {
  return polynomial<IsFused>(x, -0x1.5555555555548p-3, 0x1.111111110f77cp-7, -0x1.a01a019bf7b91p-13,
                             0x1.71de3564945b5p-19, -0x1.ae5e591111ef6p-26, 0x1.5d8f94b7016a8p-33);
}

/// (cos(r) - 1 + r^2 / 2) / r^4, of x = r^2.
template <bool IsFused>
HAWK_FUNCTION float cos_rest(float x) {
  return polynomial<IsFused>(x, 0x1.55554ap-5F, -0x1.6c0c2ep-10F, 0x1.99eacep-16F);
}
template <bool IsFused>
HAWK_FUNCTION double cos_rest(double x) {
  return polynomial<IsFused>(x, 0x1.555555555554bp-5, -0x1.6c16c16c1504ap-10, 0x1.a01a019c974c2p-16,
                             -0x1.27e4f7f8c131ap-22, 0x1.1ee9e13d0b8f2p-29, -0x1.8fa980da25145p-37);
}

/// (tanh(a) - a) / a^3, of x = a^2.
template <bool IsFused>
HAWK_FUNCTION float tanh_rest(float x) {
  return polynomial<IsFused>(x, -0x1.55554ap-2F, 0x1.110ddep-3F, -0x1.b981ccp-5F, 0x1.5f970ap-6F,
                             -0x1.f691dp-8F, 0x1.c90fcp-10F);
}
template <bool IsFused>
HAWK_FUNCTION double tanh_rest(double x) {
  return polynomial<IsFused>(x, -0x1.5555555555555p-2, 0x1.111111111107ep-3, -0x1.ba1ba1ba1245p-5,
                             0x1.664f488079b52p-6, -0x1.226e350c44d17p-7, 0x1.d6d3c2139bde4p-9,
                             -0x1.7da27c89fe3a5p-10, 0x1.354e2a176294cp-11, -0x1.f4df5b8f8f0fap-13,
                             0x1.92f0c126eaf1p-14, -0x1.3aa911b3cc549p-15, 0x1.bd1866a300291p-17,
                             -0x1.e81d7e72ae5adp-19, 0x1.25d9918f99fffp-21);
}

/// erf(a) / a - 1, of x = a^2.
template <bool IsFused>
HAWK_FUNCTION float erf_rest(float x) {
  return polynomial<IsFused>(x, 0x1.06eba8p-3F, -0x1.81274p-2F, 0x1.ce2d5p-4F, -0x1.b7fe8ep-6F,
                             0x1.542deep-8F, -0x1.a5099ep-11F, 0x1.4c2f4cp-14F);
}
template <bool IsFused>
HAWK_FUNCTION double erf_rest(double x) {
  return polynomial<IsFused>(x, 0x1.06eba8214db68p-3, -0x1.812746b0379b4p-2, 0x1.ce2f21a040a5ep-4,
                             -0x1.b82ce311f49a9p-6, 0x1.565bccf8bd912p-8, -0x1.c02db035571f1p-11,
                             0x1.f9a2ba5a675fap-14, -0x1.f4ca4de40ff53p-17, 0x1.b97ffcd589cc3p-20,
                             -0x1.5c08c58c8dedp-23, 0x1.d7298f0290a9p-27, -0x1.abe1004c263f1p-31);
}

/// log(erfc(a)) + a^2, of x = a - 1.
template <bool IsFused>
HAWK_FUNCTION float erfc_exponent(float x) {
  return polynomial<IsFused>(x, -0x1.b2ff82p-1F, -0x1.47258ep-1F, 0x1.411252p-3F, -0x1.501c78p-5F,
                             0x1.27f7a4p-7F, -0x1.2e6506p-10F);
}

/// The same, as far as a double's erf is below 1.
template <bool IsFused>
HAWK_FUNCTION double erfc_exponent(double x) {
  return polynomial<IsFused>(x, -0x1.b2ff7e4f54544p-1, -0x1.4726c001b0661p-1, 0x1.4150fb973880dp-3,
                             -0x1.5477f090c148ap-5, 0x1.48c9d2020a5a8p-7, -0x1.033f348e4d6e4p-9,
                             0x1.f1a6cfd963b62p-13, 0x1.b9fdc4a49403ep-16, -0x1.c9e337ee028e6p-16,
                             0x1.48d9dc0a76f6ap-17, -0x1.2fa168035c552p-19, 0x1.4333d33de0027p-22,
                             0x1.ac08d7b387f8ep-28, -0x1.cad66ba3b357bp-27, 0x1.aabc07cc5418bp-29,
                             -0x1.82d5bfa2425e6p-32, 0x1.28723fcea23c3p-36);
}

}  // namespace hawk::detail
