// The forms that forms.cu runs, as FORM(shape of the result, mnemonic, sources).
//
// Sources are h0..h3, r0..r3 and l0..l3 (integers of 16, 32 and 64 bits), f0..f3 and d0..d3 (single and
// double precision), e0..e3 and b0..b3 (f16 and bf16), x0..x3 and y0..y3 (pairs of those), n0..n3 (bit
// counts, some far too large), k0..k3 (bit counts below 32) and p0..p3 (predicates).
#pragma once

// clang-format off
#define ONE(x) #x "0"
#define TWO(x) #x "0, " #x "1"
#define THREE(x) #x "0, " #x "1, " #x "2"

#define SIGNED_TYPES(op, sources) \
    FORM(H, op ".s16", sources(h)) FORM(R, op ".s32", sources(r)) FORM(L, op ".s64", sources(l))
#define INTEGER_TYPES(op, sources) SIGNED_TYPES(op, sources) \
    FORM(H, op ".u16", sources(h)) FORM(R, op ".u32", sources(r)) FORM(L, op ".u64", sources(l))
#define BIT_TYPES(op, sources) \
    FORM(H, op ".b16", sources(h)) FORM(R, op ".b32", sources(r)) FORM(L, op ".b64", sources(l))
#define WORD_TYPES(op, sources) FORM(R, op ".s32", sources) FORM(R, op ".u32", sources)

#define INTEGER_FORMS \
    INTEGER_TYPES("add", TWO) INTEGER_TYPES("sub", TWO) INTEGER_TYPES("mul.lo", TWO) INTEGER_TYPES("mul.hi", TWO) \
    INTEGER_TYPES("mad.lo", THREE) INTEGER_TYPES("mad.hi", THREE) INTEGER_TYPES("sad", THREE) \
    INTEGER_TYPES("div", TWO) INTEGER_TYPES("rem", TWO) INTEGER_TYPES("min", TWO) INTEGER_TYPES("max", TWO) \
    SIGNED_TYPES("abs", ONE) SIGNED_TYPES("neg", ONE) \
    FORM(R, "add.sat.s32", TWO(r)) FORM(R, "sub.sat.s32", TWO(r)) \
    FORM(R, "mad.hi.sat.s32", THREE(r)) FORM(R, "mad24.hi.sat.s32", THREE(r)) \
    FORM(R, "mul.wide.s16", TWO(h)) FORM(R, "mul.wide.u16", TWO(h)) \
    FORM(L, "mul.wide.s32", TWO(r)) FORM(L, "mul.wide.u32", TWO(r)) \
    FORM(R, "mad.wide.s16", "h0, h1, r2") FORM(R, "mad.wide.u16", "h0, h1, r2") \
    FORM(L, "mad.wide.s32", "r0, r1, l2") FORM(L, "mad.wide.u32", "r0, r1, l2") \
    WORD_TYPES("mul24.lo", TWO(r)) WORD_TYPES("mul24.hi", TWO(r)) \
    WORD_TYPES("mad24.lo", THREE(r)) WORD_TYPES("mad24.hi", THREE(r)) \
    WORD_TYPES("dp4a.s32", THREE(r)) WORD_TYPES("dp4a.u32", THREE(r)) \
    WORD_TYPES("dp2a.lo.s32", THREE(r)) WORD_TYPES("dp2a.lo.u32", THREE(r)) \
    WORD_TYPES("dp2a.hi.s32", THREE(r)) WORD_TYPES("dp2a.hi.u32", THREE(r))

#define CARRYING(op, sources) \
    FORM(R_CARRY, op ".u32", sources(r)) FORM(R_CARRY, op ".s32", sources(r)) \
    FORM(L_CARRY, op ".u64", sources(l)) FORM(L_CARRY, op ".s64", sources(l))
#define CARRY_FORMS \
    CARRYING("add.cc", TWO) CARRYING("addc", TWO) CARRYING("addc.cc", TWO) \
    CARRYING("sub.cc", TWO) CARRYING("subc", TWO) CARRYING("subc.cc", TWO) \
    CARRYING("mad.lo.cc", THREE) CARRYING("madc.lo", THREE) CARRYING("madc.lo.cc", THREE) \
    CARRYING("mad.hi.cc", THREE) CARRYING("madc.hi", THREE) CARRYING("madc.hi.cc", THREE)

#define SHIFT(x) #x "0, n1"
#define BIT_FORMS \
    BIT_TYPES("and", TWO) BIT_TYPES("or", TWO) BIT_TYPES("xor", TWO) BIT_TYPES("not", ONE) BIT_TYPES("cnot", ONE) \
    FORM(P, "and.pred", TWO(p)) FORM(P, "or.pred", TWO(p)) FORM(P, "xor.pred", TWO(p)) FORM(P, "not.pred", "p0") \
    FORM(R, "lop3.b32", THREE(r) ", 0x1a") FORM(R, "lop3.b32", THREE(r) ", 0xe5") \
    BIT_TYPES("shl", SHIFT) BIT_TYPES("shr", SHIFT) INTEGER_TYPES("shr", SHIFT) \
    FORM(R, "shf.l.wrap.b32", "r0, r2, n1") FORM(R, "shf.l.clamp.b32", "r0, r2, n1") \
    FORM(R, "shf.r.wrap.b32", "r0, r2, n1") FORM(R, "shf.r.clamp.b32", "r0, r2, n1") \
    FORM(R, "prmt.b32", THREE(r)) FORM(R, "prmt.b32.f4e", THREE(r)) FORM(R, "prmt.b32.b4e", THREE(r)) \
    FORM(R, "prmt.b32.rc8", THREE(r)) FORM(R, "prmt.b32.ecl", THREE(r)) FORM(R, "prmt.b32.ecr", THREE(r)) \
    FORM(R, "prmt.b32.rc16", THREE(r)) \
    FORM(R, "popc.b32", "r0") FORM(R, "popc.b64", "l0") FORM(R, "clz.b32", "r0") FORM(R, "clz.b64", "l0") \
    FORM(R, "brev.b32", "r0") FORM(L, "brev.b64", "l0") \
    WORD_TYPES("bfind", "r0") FORM(R, "bfind.s64", "l0") FORM(R, "bfind.u64", "l0") \
    WORD_TYPES("bfind.shiftamt", "r0") FORM(R, "bfind.shiftamt.s64", "l0") FORM(R, "bfind.shiftamt.u64", "l0") \
    FORM(R, "fns.b32", "r0, k1, k2") FORM(R, "fns.b32", "r0, k1, -1") FORM(R, "fns.b32", "r0, k1, -3") \
    WORD_TYPES("bfe", "r2, n0, n1") FORM(L, "bfe.s64", "l2, n0, n1") FORM(L, "bfe.u64", "l2, n0, n1") \
    FORM(R, "bfi.b32", "r2, r3, n0, n1") FORM(L, "bfi.b64", "l2, l3, n0, n1") \
    WORD_TYPES("szext.clamp", "r0, n1") WORD_TYPES("szext.wrap", "r0, n1") \
    FORM(R, "bmsk.clamp.b32", TWO(n)) FORM(R, "bmsk.wrap.b32", TWO(n))

#define MOVE_FORMS \
    FORM(R, "mov.b32", "{h0, h1}") FORM(L, "mov.b64", "{r0, r1}") FORM(L, "mov.b64", "{h0, h1, h2, h3}") \
    FORM(HALVES, "mov.b32", "r0") FORM(WORDS, "mov.b64", "l0") \
    FORM(H, "selp.b16", "h0, h1, p2") FORM(R, "selp.f32", "f0, f1, p2") FORM(L, "selp.f64", "d0, d1, p2") \
    FORM(R, "slct.b32.s32", "r1, r2, r0") FORM(L, "slct.b64.f32", "l1, l2, f0") \
    FORM(R, "slct.ftz.b32.f32", "r1, r2, f0")

#define COMPARE_FLOATS(how) \
    FORM(P, "setp" how ".f32", TWO(f)) FORM(P, "setp" how ".ftz.f32", TWO(f)) FORM(P, "setp" how ".f64", TWO(d))
#define COMPARE_UNSIGNED(how) \
    FORM(P, "setp" how ".u16", TWO(h)) FORM(P, "setp" how ".u32", TWO(r)) FORM(P, "setp" how ".u64", TWO(l))
#define COMPARE_ALL(how) COMPARE_UNSIGNED(how) COMPARE_FLOATS(how) COMPARE_FLOATS(how "u") \
    FORM(P, "setp" how ".s16", TWO(h)) FORM(P, "setp" how ".s32", TWO(r)) FORM(P, "setp" how ".s64", TWO(l))
#define COMBINING(op) \
    FORM(P, "setp.lt" op ".s32", "r0, r1, p2") FORM(PAIR, "setp.geu" op ".f32", "f0, f1, !p2") \
    FORM(R, "set.ne" op ".f32.f64", "d0, d1, p2")
#define TEST(what) FORM(P, "testp" what ".f32", "f0") FORM(P, "testp" what ".f64", "d0")
#define COMPARE_FORMS \
    COMPARE_ALL(".eq") COMPARE_ALL(".ne") COMPARE_ALL(".lt") COMPARE_ALL(".le") COMPARE_ALL(".gt") COMPARE_ALL(".ge") \
    COMPARE_UNSIGNED(".lo") COMPARE_UNSIGNED(".ls") COMPARE_UNSIGNED(".hi") COMPARE_UNSIGNED(".hs") \
    COMPARE_FLOATS(".num") COMPARE_FLOATS(".nan") COMBINING(".and") COMBINING(".or") COMBINING(".xor") \
    FORM(PAIR, "setp.le.u64", TWO(l)) FORM(R, "set.gt.u32.s16", TWO(h)) FORM(R, "set.eq.ftz.s32.f32", TWO(f)) \
    TEST(".finite") TEST(".infinite") TEST(".number") TEST(".notanumber") TEST(".normal") TEST(".subnormal")

#define FLOAT_TYPES(op, sources) \
    FORM(R, op ".f32", sources(f)) FORM(R, op ".ftz.f32", sources(f)) FORM(L, op ".f64", sources(d))
#define SATURATING(op, sources) FLOAT_TYPES(op, sources) \
    FORM(R, op ".sat.f32", sources(f)) FORM(R, op ".ftz.sat.f32", sources(f))
#define ROUNDED(how) \
    SATURATING("add" how, TWO) SATURATING("sub" how, TWO) SATURATING("mul" how, TWO) SATURATING("fma" how, THREE) \
    FLOAT_TYPES("div" how, TWO) FLOAT_TYPES("rcp" how, ONE) FLOAT_TYPES("sqrt" how, ONE)
#define FLOAT_FORMS \
    ROUNDED(".rn") ROUNDED(".rz") ROUNDED(".rm") ROUNDED(".rp") FLOAT_TYPES("mad.rn", THREE) \
    FLOAT_TYPES("abs", ONE) FLOAT_TYPES("neg", ONE) FLOAT_TYPES("min", TWO) FLOAT_TYPES("max", TWO) \
    FORM(R, "min.NaN.f32", TWO(f)) FORM(R, "max.ftz.NaN.f32", TWO(f)) \
    FORM(R, "copysign.f32", TWO(f)) FORM(L, "copysign.f64", TWO(d))

// Results of 8 and 16 bits go to a 32-bit register, which shows how they are extended.
#define TO_INTEGERS(op, from, source) \
    FORM(R, op ".s8" from, source) FORM(R, op ".u8" from, source) FORM(R, op ".s16" from, source) \
    FORM(R, op ".u16" from, source) FORM(R, op ".s32" from, source) FORM(R, op ".u32" from, source) \
    FORM(L, op ".s64" from, source) FORM(L, op ".u64" from, source)
#define FROM_INTEGERS(shape, op) \
    FORM(shape, op ".s8", "r0") FORM(shape, op ".u16", "h0") FORM(shape, op ".s32", "r0") \
    FORM(shape, op ".u32", "r0") FORM(shape, op ".s64", "l0") FORM(shape, op ".u64", "l0")
#define CONVERTING(how) \
    FROM_INTEGERS(R, "cvt" how ".f32") FROM_INTEGERS(L, "cvt" how ".f64") \
    FORM(R, "cvt" how ".f32.f64", "d0") FORM(R, "cvt" how ".ftz.f32.f64", "d0") \
    FORM(R, "cvt" how ".sat.f32.f64", "d0") \
    TO_INTEGERS("cvt" how "i", ".f32", "f0") TO_INTEGERS("cvt" how "i", ".f64", "d0") \
    FORM(R, "cvt" how "i.ftz.s32.f32", "f0") FORM(L, "cvt" how "i.ftz.u64.f32", "f0") \
    FORM(R, "cvt" how "i.f32.f32", "f0") FORM(R, "cvt" how "i.ftz.f32.f32", "f0") \
    FORM(R, "cvt" how "i.sat.f32.f32", "f0") FORM(L, "cvt" how "i.f64.f64", "d0")
#define CONVERT_FORMS \
    TO_INTEGERS("cvt", ".s8", "r0") TO_INTEGERS("cvt", ".u8", "r0") TO_INTEGERS("cvt", ".s16", "h0") \
    TO_INTEGERS("cvt", ".u16", "h0") TO_INTEGERS("cvt", ".s32", "r0") TO_INTEGERS("cvt", ".u32", "r0") \
    TO_INTEGERS("cvt", ".s64", "l0") TO_INTEGERS("cvt", ".u64", "l0") \
    FORM(R, "cvt.sat.s8.s32", "r0") FORM(R, "cvt.sat.u8.s16", "h0") FORM(R, "cvt.sat.s16.u32", "r0") \
    FORM(R, "cvt.sat.u16.s64", "l0") FORM(R, "cvt.sat.s32.u32", "r0") FORM(R, "cvt.sat.u32.s32", "r0") \
    FORM(R, "cvt.sat.s32.s64", "l0") FORM(R, "cvt.sat.u32.u64", "l0") FORM(L, "cvt.sat.s64.u64", "l0") \
    FORM(L, "cvt.sat.u64.s8", "r0") CONVERTING(".rn") CONVERTING(".rz") CONVERTING(".rm") CONVERTING(".rp") \
    FORM(L, "cvt.f64.f32", "f0") FORM(L, "cvt.ftz.f64.f32", "f0") FORM(L, "cvt.sat.f64.f32", "f0") \
    FORM(R, "cvt.f32.f32", "f0") FORM(R, "cvt.ftz.f32.f32", "f0") FORM(R, "cvt.sat.f32.f32", "f0") \
    FORM(R, "cvt.ftz.sat.f32.f32", "f0") FORM(L, "cvt.sat.f64.f64", "d0") FORM(R, "cvt.rn.sat.f32.s32", "r0") \
    FORM(R, "cvt.pack.sat.s16.s32", TWO(r)) FORM(R, "cvt.pack.sat.u16.s32", TWO(r)) \
    FORM(R, "cvt.pack.sat.s8.s32.b32", THREE(r)) FORM(R, "cvt.pack.sat.u8.s32.b32", THREE(r)) \
    FORM(R, "cvt.pack.sat.s4.s32.b32", THREE(r)) FORM(R, "cvt.pack.sat.u4.s32.b32", THREE(r)) \
    FORM(R, "cvt.pack.sat.s2.s32.b32", THREE(r)) FORM(R, "cvt.pack.sat.u2.s32.b32", THREE(r))

#define F16S(op, sources) FORM(H, op ".f16", sources(e)) FORM(R, op ".f16x2", sources(x))
#define BF16S(op, sources) FORM(H, op ".bf16", sources(b)) FORM(R, op ".bf16x2", sources(y))
#define HALVES_OF(op, sources) F16S(op, sources) F16S(op ".ftz", sources) BF16S(op, sources)
#define HALF_ROUNDED(op, sources) HALVES_OF(op, sources) F16S(op ".sat", sources) F16S(op ".ftz.sat", sources)
#define HALF_EXTREME(op) \
    HALVES_OF(op, TWO) HALVES_OF(op ".NaN", TWO) HALVES_OF(op ".xorsign.abs", TWO) BF16S(op ".NaN.xorsign.abs", TWO)
#define COMPARE_HALVES(how) \
    FORM(P, "setp" how ".f16", TWO(e)) FORM(P, "setp" how ".ftz.f16", TWO(e)) FORM(P, "setp" how ".bf16", TWO(b)) \
    FORM(PAIR, "setp" how ".f16x2", TWO(x)) FORM(PAIR, "setp" how ".or.bf16x2", "y0, y1, p2") \
    FORM(H, "set" how ".f16.f16", TWO(e)) FORM(H, "set" how ".s16.bf16", TWO(b)) FORM(R, "set" how ".u32.f16", TWO(e)) \
    FORM(R, "set" how ".f16x2.f16x2", TWO(x)) FORM(R, "set" how ".xor.u32.f16x2", "x0, x1, !p2") \
    FORM(R, "set" how ".bf16x2.bf16x2", TWO(y)) FORM(H, "set" how ".bf16.f32", TWO(f))
#define HALF_FORMS \
    HALF_ROUNDED("add.rn", TWO) HALF_ROUNDED("sub.rn", TWO) HALF_ROUNDED("mul.rn", TWO) HALF_ROUNDED("fma.rn", THREE) \
    HALVES_OF("fma.rn.relu", THREE) HALVES_OF("neg", ONE) HALVES_OF("abs", ONE) HALF_EXTREME("min") HALF_EXTREME("max") \
    COMPARE_HALVES(".eq") COMPARE_HALVES(".lt") COMPARE_HALVES(".geu") COMPARE_HALVES(".nan")

#define HALF_INTEGERS(how, type, source) \
    FORM(H, "cvt" how type ".u16", "h0") FORM(H, "cvt" how type ".s32", "r0") FORM(H, "cvt" how type ".u64", "l0") \
    FORM(H, "cvt" how "i.s16" type, source) FORM(R, "cvt" how "i.u32" type, source) \
    FORM(L, "cvt" how "i.s64" type, source) FORM(H, "cvt" how "i" type type, source) \
    FORM(H, "cvt" how type ".f32", "f0") FORM(H, "cvt" how ".ftz" type ".f32", "f0") FORM(H, "cvt" how type ".f64", "d0")
#define CONVERTING_HALVES(how) \
    HALF_INTEGERS(how, ".f16", "e0") HALF_INTEGERS(how, ".bf16", "b0") FORM(R, "cvt" how "i.u8.f16", "e0") \
    FORM(H, "cvt" how ".sat.f16.f32", "f0") FORM(H, "cvt" how ".f16.bf16", "b0") FORM(H, "cvt" how ".bf16.f16", "e0")
#define NARROWING(op) \
    FORM(H, op ".f16.f32", "f0") FORM(H, op ".bf16.f32", "f0") FORM(R, op ".f16x2.f32", TWO(f)) FORM(R, op ".bf16x2.f32", TWO(f))
#define NARROWING_ALL(how) \
    NARROWING("cvt" how ".relu") NARROWING("cvt" how ".satfinite") NARROWING("cvt" how ".relu.satfinite") \
    FORM(R, "cvt" how ".f16x2.f32", TWO(f)) FORM(R, "cvt" how ".bf16x2.f32", TWO(f)) \
    FORM(R, "cvt" how ".tf32.f32", "f0") FORM(R, "cvt" how ".relu.tf32.f32", "f0")
#define BYTE_PAIRS(relu, type) \
    FORM(H, "cvt.rn.satfinite" relu type ".f32", TWO(f)) FORM(H, "cvt.rn.satfinite" relu type ".f16x2", "x0") \
    FORM(R, "cvt.rn" relu ".f16x2" type, "e0")
#define NARROW_CONVERT_FORMS \
    CONVERTING_HALVES(".rn") CONVERTING_HALVES(".rz") CONVERTING_HALVES(".rm") CONVERTING_HALVES(".rp") \
    NARROWING_ALL(".rn") NARROWING_ALL(".rz") FORM(R, "cvt.rna.tf32.f32", "f0") FORM(R, "cvt.rna.satfinite.tf32.f32", "f0") \
    FORM(R, "cvt.f32.f16", "e0") FORM(R, "cvt.sat.f32.f16", "e0") FORM(L, "cvt.f64.f16", "e0") \
    FORM(R, "cvt.f32.bf16", "b0") FORM(R, "cvt.ftz.f32.bf16", "b0") FORM(L, "cvt.f64.bf16", "b0") \
    FORM(H, "cvt.f16.f16", "e0") FORM(H, "cvt.sat.f16.f16", "e0") FORM(H, "cvt.bf16.bf16", "b0") \
    BYTE_PAIRS("", ".e4m3x2") BYTE_PAIRS(".relu", ".e4m3x2") BYTE_PAIRS("", ".e5m2x2") BYTE_PAIRS(".relu", ".e5m2x2")

// From sm_70 on, ptxas expands the scalar video instructions. Its code departs from the manual when it saturates
// an unsigned word or a part of one, and when it overflows 32 bits before a second stage, so these do neither.
#define SCALAR_VIDEO(op) \
    FORM(R, op ".u32.u32.u32", TWO(r)) FORM(R, op ".s32.s32.s32.sat", TWO(r)) \
    FORM(R, op ".s32.s32.u32.add", "r0.b1, r1.h1, r2") FORM(R, op ".s32.u32.s32.max", "r0.h0, r1.b3, r2") \
    FORM(BYTE_1, op ".u32.s32.u32", "r0.b0, r1.b2, r2") FORM(HALF_1, op ".s32.s32.s32", "r0.h1, r1.h0, r2")
#define SIMD_TYPES(op, ending) \
    FORM(R, op ".u32.u32.u32" ending, THREE(r)) FORM(R, op ".s32.s32.s32" ending, THREE(r))
#define SIMD_ENDINGS(op) SIMD_TYPES(op, "") SIMD_TYPES(op, ".sat") SIMD_TYPES(op, ".add")
#define SIMD_VIDEO(op) \
    SIMD_ENDINGS(op "2") SIMD_ENDINGS(op "4") FORM(HALF_1, op "2.s32.u32.s32.sat", "r0.h23, r1.h02, r2") \
    FORM(BYTES_31, op "4.u32.s32.u32.add", "r0.b7250, r1.b1636, r2")
#define VIDEO_COMPARISON(how) \
    FORM(R, "vset.s32.u32" how, TWO(r)) FORM(R, "vset.u32.s32" how ".add", "r0.b2, r1.h0, r2") \
    FORM(R, "vset2.s32.s32" how, THREE(r)) FORM(R, "vset4.u32.u32" how ".add", THREE(r))
#define VIDEO_FORMS \
    SCALAR_VIDEO("vadd") SCALAR_VIDEO("vsub") SCALAR_VIDEO("vabsdiff") SCALAR_VIDEO("vmin") SCALAR_VIDEO("vmax") \
    FORM(R, "vshl.u32.u32.u32.clamp", "r0, n1") FORM(R, "vshl.s32.s32.u32.sat.wrap", "r0, n1") \
    FORM(R, "vshr.s32.s32.u32.clamp", "r0, n1") FORM(R, "vshr.u32.u32.u32.wrap.add", "r0.h1, n1.b0, r2") \
    FORM(R, "vmad.u32.u32.u32.po", THREE(r)) FORM(R, "vmad.s32.s32.s32.sat.shr7", "-r0, r1, r2") \
    FORM(R, "vmad.s32.s32.u32.shr15", "r0.h0, r1.b1, -r2") \
    SIMD_VIDEO("vadd") SIMD_VIDEO("vsub") SIMD_VIDEO("vavrg") SIMD_VIDEO("vabsdiff") SIMD_VIDEO("vmin") SIMD_VIDEO("vmax") \
    VIDEO_COMPARISON(".eq") VIDEO_COMPARISON(".ne") VIDEO_COMPARISON(".lt") VIDEO_COMPARISON(".le") \
    VIDEO_COMPARISON(".gt") VIDEO_COMPARISON(".ge")

#define ATOMIC_FORMS \
    FORM(R_MEMORY, "atom.global.inc.u32", "r1") FORM(R_MEMORY, "atom.global.dec.u32", "r1") \
    FORM(R_MEMORY, "atom.global.min.s32", "r1") FORM(R_MEMORY, "atom.global.max.u32", "r1") \
    FORM(F_MEMORY, "atom.global.add.f32", "f1") FORM(D_MEMORY, "atom.global.add.f64", "d1") \
    FORM(E_MEMORY, "atom.global.add.noftz.f16", "e1") FORM(X_MEMORY, "atom.global.add.noftz.f16x2", "x1") \
    FORM(B_MEMORY, "atom.global.add.noftz.bf16", "b1") FORM(Y_MEMORY, "atom.global.add.noftz.bf16x2", "y1")

#define FAMILIES(X) \
    X(INTEGER_FORMS) X(CARRY_FORMS) X(BIT_FORMS) X(MOVE_FORMS) X(COMPARE_FORMS) X(FLOAT_FORMS) \
    X(CONVERT_FORMS) X(HALF_FORMS) X(NARROW_CONVERT_FORMS) X(VIDEO_FORMS) X(ATOMIC_FORMS)
// clang-format on
