use super::*;
use crate::DType;

fn signature(kernel: &UserKernel) -> String {
    let parameters = kernel.parameters().iter().map(|(name, parameter)| format!("{parameter} {name}"));
    format!("{}({})", kernel.name(), parameters.collect::<Vec<_>>().join(", "))
}

/// The text from the kernel's opening brace on, without directives, and with single spaces.
fn body(kernel: &UserKernel) -> String {
    let lines = kernel.text().after.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_refused(outcome: Result<UserKernel>, expected: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_head_is_read_however_it_is_laid_out() {
    let source = "\u{feff}// KERNEL é BARRIER\r\nKERNEL void\r\n heat ( GLOBAL f64 const*u, /* , */ c32 *restrict const v,\tconst i64 n )\n{ }";
    let kernel = UserKernel::parse(source).unwrap();
    assert_eq!(signature(&kernel), "heat(const f64 * u, c32 * v, i64 n)");
    assert_eq!((kernel.is_plain(), kernel.has_barrier(), kernel.parts()[2]), (true, false, " }"));
}

#[test]
fn a_head_that_cannot_be_read_is_refused_with_its_line() {
    for (source, expected) in [
        ("void f() {}", "no KERNEL"),
        (
            "KERNEL void f(f64 *a) {}\n\nKERNEL void g(f64 *a) {}",
            "several kernels, so give the name of one: f, g",
        ),
        (
            "KERNEL void f(f64 *a) {}\n\nKERNEL void f(f32 *a) {}",
            "line 3 of the kernel's source: there is already",
        ),
        ("\nKERNEL f(f64 *a) {}", "line 2 of the kernel's source: the kernel's head"),
        (
            "KERNEL void f(f64 *a,\n double *b) {}",
            "line 2 of the kernel's source: `double * b` is no parameter",
        ),
        (
            "\n# define BLOCK_SIZE_X 16\nKERNEL void f(f64 *a) {}",
            "line 2 of the kernel's source: BLOCK_SIZE_X belongs",
        ),
        (
            "#if HAS_F64\n#define R f64\n#else\n#define R f32\n#endif\nKERNEL void f(R *a) {}",
            "R depends on the device",
        ),
        ("KERNEL void f() {}", "at least one parameter"),
        ("KERNEL void f(f64 *a", "head cannot be read"),
        ("KERNEL void <(f64 *a) {}", "not an identifier"),
    ] {
        assert_refused(UserKernel::parse(source), expected);
    }
}

#[test]
fn macros_make_heads_and_whole_kernels() {
    let source = "#ifndef __AX_CL__\r\n#define __AX_CL__\r\n#define IN(...) const T *__VA_ARGS__\r\n\
        #define JOIN(a, b, c) a ## b ## c\r\n#define NAME(n) JOIN(ax, , n)\r\n#define u u\r\n\
        #define DEFINE(n) \\\r\n KERNEL void NAME(n)(T *w, IN(u, i32 m)) { \\\r\n w[0] = n * 1e-3; }\r\n\
        DEFINE(2)\r\n#if N > 4 && !defined(SMALL) || HAS_F64 && 0\r\nDEFINE(N)\r\n#elif N\r\nDEFINE(0)\r\n#endif\r\n#endif";
    let select =
        |name, n: i32| UserKernel::select(source, Some(name), &[("N", n.into()), ("T", DType::F32.into())]);
    let kernel = select("ax8", 8).unwrap();
    assert_eq!(signature(&kernel), "ax8(f32 * w, const f32 * u, i32 m)");
    // The branch that is not taken stays, for the compiler to pass over.
    assert_eq!(body(&kernel), "w [ 0 ] = 8 * 1e-3 ; } DEFINE(0)");
    assert!(kernel.text().after.contains("#line 9\n w "), "{}", kernel.text().after);
    assert_refused(select("ax8", 4), "no kernel \"ax8\"; it has ax2, ax0");
}

#[test]
fn conditions_follow_c() {
    let holds = |text: &str| {
        let tokens = tokens::tokens(text);
        condition::holds(&tokens.iter().map(|token| &*token.text).collect::<Vec<_>>())
    };
    for text in [
        "1 + 2 * 3 == 7",
        "8 - 2 - 1 == 5",
        "0x10 >> 2 == 04L",
        "-1 < 0 ? !0 : 0",
        "@ || 2",
        "(6 & ~2 ^ 1 | 8) == 13",
    ] {
        assert_eq!(holds(text), Some(true), "{text}");
    }
    assert_eq!(["UNDEFINED", "@ && 0", "7 % 4 != 3"].map(holds), [Some(false); 3]);
    assert_eq!(["@", "1 && @", "1 / 0", "1.5", "(1", "1 2", ""].map(holds), [None; 7]);
}

#[test]
fn a_kernel_has_a_barrier_only_if_it_can_reach_one() {
    let source = "#ifdef __CUDACC__\n#define WAIT BARRIER()\n#endif\nFUNCTION void inner(void) { WAIT; }\n\
        FUNCTION void outer(void) { inner(); }\nKERNEL void waits(f64 *a) { outer(); }\n\
        KERNEL void free(f64 *a) { const f64 outer = 1; a[0] = outer; }";
    let has_barrier = |name| UserKernel::select(source, Some(name), &[]).unwrap().has_barrier();
    assert_eq!(["waits", "free"].map(has_barrier), [true, false]);
    // Any mention has always counted in a source with one plain kernel.
    assert!(UserKernel::parse("#if 0\nBARRIER();\n#endif\nKERNEL void f(f64 *a) {}").unwrap().has_barrier());
}

#[test]
fn a_plain_kernel_keeps_its_text_and_its_own_meaning_of_new_names() {
    let rest = "\n#ifdef cl_khr_fp64\n if (a) {\n#else\n if (!a) {\n#endif\n PRIVATE f64 x = 1; int EACH_THREAD; \
                a[0] = exp_f64(x) + log_f64(x); } }";
    let start = "#define PRIVATE\nFUNCTION f64 exp_f64(f64 x) { return x; }\n#ifdef M_PI\n";
    let kernel = UserKernel::parse(&format!("{start}KERNEL void f(f64 *a) {{{rest}\n#endif")).unwrap();
    let text = kernel.text();
    assert!(kernel.is_plain() && text.before.contains(start) && text.after.contains(rest), "{text:?}");
    assert_eq!(["exp_f64", "log_f64"].map(|name| text.outside_names.contains(name)), [false, true]);
}

#[test]
fn constants_are_checked() {
    let with = |name: &str, value: Constant| {
        UserKernel::select(
            "#define M 1\n#if T == f32\n#endif\nKERNEL void f(f64 *a) {}",
            None,
            &[(name, value)],
        )
    };
    for name in ["", "a b", "N\n#include", "2N", "é"] {
        assert_refused(with(name, 1.into()), "needs a name of letters");
    }
    for name in ["f64", "for", "POINT_X", "SHARED", "PRIVATE", "__CUDACC__", "devmath_x"] {
        assert_refused(with(name, 1.into()), "belongs to C or to the dialect");
    }
    assert_refused(with("X", f64::NAN.into()), "not finite");
    assert_refused(with("M", 2.into()), "line 1 of the kernel's source: M is given as a constant too");
    assert_refused(
        with("T", DType::F64.into()),
        "line 2 of the kernel's source: to an `#if` all types are equal",
    );
    assert_refused(UserKernel::select("", None, &[("N", 1.into()), ("N", 1.into())]), "given twice");
}

#[test]
fn private_elements_lie_side_by_side_unless_something_points_into_them() {
    let source = "KERNEL void f(f64 &s) { PRIVATE f64 a[2], b[2]; EACH_THREAD { a[0] = g(b); { f64 a, s = a; } s = z.a; } }";
    assert_eq!(
        body(&UserKernel::parse(source).unwrap()).replace("DEVMATH_", ""),
        "f64 a[2 ] PER_THREAD , b PER_THREAD [2]; PHASE { a[0 ] OF_THREAD = g( b OF_THREAD ); { f64 a, s = a; } \
         s[0] = z.a; } PHASE_END }"
    );
}

#[test]
fn what_would_differ_between_a_cpu_and_a_gpu_is_refused() {
    let helpers = "FUNCTION int who(void) { return THREAD; } FUNCTION void wait(void) { BARRIER(); } \
                   FUNCTION void clear(GLOBAL f64 *a) { EACH_THREAD { a[THREAD] = 0; } }";
    let parse = |code: &str| {
        UserKernel::parse(&format!("{helpers}\nKERNEL void f(f64 *a, i32 n) {{ clear(a);\n{code} }}"))
    };
    for (code, expected) in [
        ("const i64 at = POINT_X;", "POINT_X differs from thread to thread"),
        ("n = who();", "who differs from thread to thread"),
        ("atomic_add_i32(0, 1);", "atomic_add_i32 differs"),
        ("wait();", "wait waits at a BARRIER"),
        ("EACH_THREAD a[0] = 1;", "EACH_THREAD needs braces"),
        ("EACH_THREAD { clear(a); }", "clear starts a phase inside a phase"),
        ("EACH_THREAD { return; }", "a thread cannot leave a phase by `return`"),
        ("EACH_THREAD { SHARED f64 s[2]; }", "declare the SHARED s before"),
        ("f64 x, r[2]; EACH_THREAD { r[0] = 1; }", "r is the same for all threads"),
        ("EACH_THREAD { ++n; }", "n is the same for all threads"),
        ("EACH_THREAD { a += THREAD; }", "a is the same for all threads"),
        ("PRIVATE f64 r = 0;", "give the PRIVATE r its value in a phase"),
        ("PRIVATE f64 r; if (r) {}", "r is PRIVATE"),
        ("a[0] += 1;", "a is written between phases"),
        ("SHARED f64 s; s = 0;", "s is written between phases"),
        ("*(a + BLOCK_X) += 1;", "a is written between phases"),
        ("f64 q; EACH_THREAD { ((q)) += 1; }", "q is the same for all threads"),
        ("c64 z; EACH_THREAD { RE(z) += 1; }", "z is the same for all threads"),
        ("Pair q; EACH_THREAD { q.v[0].x = 1; }", "q is the same for all threads"),
        ("PRIVATE struct { f64 r; } q;", "a PRIVATE takes a type's name"),
        ("PRIVATE f64 p, (*row)[2];", "a PRIVATE takes a type's name"),
    ] {
        assert_refused(parse(code), &format!("line 3 of the kernel's source: {expected}"));
    }
    let allowed = "a += BLOCK_X; SHARED f64 s; for (int k = 0; k < n; k++) EACH_THREAD { \
                   for (int k = 0; k < 2; k++) *a += k; f64 x, n = who(); n++; s = n; } \
                   EACH_THREAD { int m = 0; if (n) ++m; if (n) *(a + 1) = 2 * (n + 1); (*a)++; } if (n) return;";
    assert_eq!(parse(allowed).unwrap().text().form, Form::Phases);
}

#[test]
fn a_phase_waits_first_only_if_memory_may_just_have_been_read() {
    let waits = |code: &str| {
        let kernel = UserKernel::parse(&format!("KERNEL void f(f64 *a, i32 n) {{ {code} }}")).unwrap();
        Vec::from_iter(body(&kernel).split("DEVMATH_PHASE_END").map(|part| part.contains("AFTER_READ")))
    };
    assert_eq!(
        waits("EACH_THREAD {} f64 x = a[0]; EACH_THREAD {} EACH_THREAD {}"),
        [false, true, false, false]
    );
    assert_eq!(
        waits("for (int k = 0; k < n; k++) { EACH_THREAD {} f64 x = *a; } EACH_THREAD {}"),
        [true, true, false]
    );
    assert_eq!(waits("f64 x = a[0]; if (n) EACH_THREAD {} EACH_THREAD {}"), [true, true, false]);
    assert_eq!(waits("SHARED f64 s[2]; for (int k = 0; k < n; k++) EACH_THREAD { s[0] = 1; }"), [false; 2]);
}

#[test]
fn an_atomic_in_a_helper_belongs_in_a_phase() {
    let source = "FUNCTION void count(GLOBAL i32 *n) { atomic_add_i32(n, 1); } KERNEL void f(i32 *n) { count(n); EACH_THREAD {} }";
    assert_refused(UserKernel::parse(source), "count differs from thread to thread");
}

#[test]
fn a_macro_that_depends_on_the_device_may_join_the_name_of_a_math_function() {
    let source = "#if HAS_F64\n#define OWN(T) FUNCTION T exp_##T(T x) { return x; }\n#define LOG(T) log_##T\nOWN(f64)\n#endif\n\
                  KERNEL void f(f64 *a) { *a = exp_f64(LOG(f64)(*a)); }";
    let kernel = UserKernel::parse(source).unwrap();
    assert_eq!(["exp_f64", "log_f64"].map(|name| kernel.text().outside_names.contains(name)), [false, true]);
}

#[test]
fn macros_that_explode_are_refused() {
    let doubling: String = (1..40).map(|k| format!("#define M{k} M{0} M{0}\n", k - 1)).collect();
    let nested = format!("#define F(x) x\n{}1{}", "F(".repeat(200), ")".repeat(200));
    let joining = format!("#define J(x) x##x\n#define F(x) J(x)\n{}a{}", "F(".repeat(45), ")".repeat(45));
    for source in [doubling + "M39", nested, joining] {
        assert_eq!(UserKernel::parse(&source).unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
}

#[test]
fn no_jumble_of_words_panics() {
    let words: Vec<&str> =
        "KERNEL void f ( ) { } [ ] , ; = * & f64 const a b N EACH_THREAD PRIVATE SHARED for ## # \" é \\ \
                            \n#define \n#if \n#else \n#endif \n defined ... /* */"
            .split(' ')
            .collect();
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(16), 0);
    for _ in 0..5000 {
        let mut jumble =
            |most| (0..rng.usize(..most)).map(|_| rng.choice(&words).unwrap().to_string() + " ").collect();
        let [before, body]: [String; 2] = [jumble(12), jumble(30)];
        let source = format!("{before}\nKERNEL void g(f64 *a, f64 &b) {{ {body}");
        accepted += usize::from(UserKernel::select(&source, Some("g"), &[("N", (-2).into())]).is_ok());
    }
    assert!(accepted > 500, "{accepted}");
}
