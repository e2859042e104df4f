// The forms that forms.cu runs, as FORM(shape of the result, mnemonic, sources).
//
// Sources are h0..h3, r0..r3 and l0..l3 (integers of 16, 32 and 64 bits), f0..f3 and d0..d3 (single and
// double precision), n0..n3 (bit counts, some far too large), k0..k3 (bit counts below 32) and p0..p3
// (predicates).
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

#define ATOMIC_FORMS \
    FORM(R_MEMORY, "atom.global.inc.u32", "r1") FORM(R_MEMORY, "atom.global.dec.u32", "r1") \
    FORM(R_MEMORY, "atom.global.min.s32", "r1") FORM(R_MEMORY, "atom.global.max.u32", "r1") \
    FORM(F_MEMORY, "atom.global.add.f32", "f1") FORM(D_MEMORY, "atom.global.add.f64", "d1")

#define FAMILIES(X) \
    X(INTEGER_FORMS) X(CARRY_FORMS) X(BIT_FORMS) X(MOVE_FORMS) X(COMPARE_FORMS) X(FLOAT_FORMS) \
    X(CONVERT_FORMS) X(ATOMIC_FORMS)
// clang-format on
