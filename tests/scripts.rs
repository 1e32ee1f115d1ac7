//! How a script's text is read and its arguments are taken. The conformance matrix checks what scripts compute.

use devmath::{Argument, Array, Context, ErrorKind, Layout, Scalar, Script, Sums, Variable};

const PARAMETERS: &str = "f64 *x, const f32 *y, i32 *n, f64 s, mask m";
const SCALARS: &str = "f64 *x, i32 *n, f64 &s, i32 &k, const f64 &c, mask m";

fn value_of(parameters: &str, statements: &str) -> Vec<Scalar> {
    let ctx = Context::new("host").unwrap();
    let x = Variable::from(ctx.upload(&[8.0]).unwrap());
    ctx.run_script(&Script::new(parameters, statements).unwrap(), &[Argument::Array(&x)]).unwrap()
}

#[test]
fn operators_bind_and_associate_as_in_c_and_fortran() {
    for (expression, expected) in [
        ("x - 2 - 1", 5.0),
        ("x / 2 / 2", 2.0),
        ("1 + x * 2", 17.0),
        ("(1 + x) * 2", 18.0),
        ("-x * -2 - -1", 17.0),
        ("x * (1 / 2)", 4.0),
        ("f64(f32(x) * -(1 / 2) + select(x > 0, 2 * 3, -1))", 2.0),
        ("f64(i32(x) * (7 / 2))", 24.0),
        ("x + 1e+1-.5+2.5D-1", 17.75),
        ("f64(x + 1 > 2 * 4)", 1.0),
        ("2 * x ** 2", 128.0),
        ("-x ** 2 - 2 ** 2 + (-2) ** 2", -64.0),
        ("-2 ** 2 * x", -32.0),
        ("x ** -1 * 4", 0.5),
        ("2 ** 3 ** 2 + x", 520.0),
        ("2 ** -x", 1.0 / 256.0),
        ("f64(f32(x) * 2 ** -2 * floor(exp(1)))", 4.0),
        ("f64(3 * i32(x) % 5 * 2 + 1)", 9.0),
        ("f64(-i32(x) % 3 + 10 * mod(-i32(x), 3) + 100 * modulo(-i32(x), 3))", 78.0),
        ("f64(x > 0 | x > 9 & x > 10)", 1.0),
        ("f64(x > 9 & x > 10 | x > 0)", 1.0),
        ("f64(~(x > 9) & x > 10)", 0.0),
        ("f64(2 * ~(x > 9) + ~~(x > 0))", 3.0),
    ] {
        assert_eq!(
            value_of("f64 *x", &format!("sum({expression})")),
            [Scalar::F64(expected)],
            "{expression}"
        );
    }
}

#[test]
fn only_a_literal_integer_exponent_multiplies() {
    let ctx = Context::new("host").unwrap();
    let x = Variable::from(ctx.upload(&[8.0]).unwrap());
    for (exponent, multiplies) in [
        ("2", true),
        ("(-2)", true),
        ("-2147483648", true),
        ("2.0", false),
        ("2d0", false),
        ("(1 + 1)", false),
    ] {
        let script = Script::new("f64 *x", &format!("x = x ** {exponent}")).unwrap();
        let source = ctx.script_source(&script, &[Argument::Array(&x)]).unwrap();
        assert_eq!(source.contains("devmath_pow_f64"), !multiplies, "{exponent}");
    }
}

#[test]
fn a_parameter_may_have_the_name_of_a_function() {
    for name in ["exp", "pow", "mod", "fma"] {
        let statements = format!("{name} = {name} + pow({name}, exp(0)); sum({name})");
        assert_eq!(value_of(&format!("f64 *{name}"), &statements), [Scalar::F64(16.0)]);
    }
}

#[test]
fn text_as_people_type_it_is_read_like_clean_text() {
    let messy =
        value_of("\u{feff} F64*\r\n\tX, ", "\r\n X = x +\r\n  1 ;;\r\n\r\nSUM (\r\n x\r\n)\r\n\u{a0}");
    assert_eq!(messy, [Scalar::F64(9.0)]);
}

#[test]
fn a_mistake_is_named() {
    for (parameters, statements, expected) in [
        ("double *x", "sum(x)", "parameters: expected `mask` or one of i8"),
        ("", "sum(x)", "parameters: expected"),
        ("f64 *x f64 *y", "sum(x)", "expected `,`, but found `f64`"),
        ("f64 *x, f32 *X", "sum(x)", "`x` is declared twice"),
        (PARAMETERS, " ; ", "there is no statement"),
        (PARAMETERS, "x = 1; y = 2", "statement 2: `y` is const"),
        (PARAMETERS, "s = 1", "expected an array"),
        (PARAMETERS, "x = z", "expected one of the parameters, but found `z`"),
        (PARAMETERS, "x = y", "`x` holds f64, not f32; convert with `f64(..)`"),
        (PARAMETERS, "x = x + y", "the types f64 and f32 differ"),
        (PARAMETERS, "n = n * 0.5", "`0.5` is not a number of i32"),
        (PARAMETERS, "n = 2147483648", "is not a number of i32"),
        (PARAMETERS, "x = x[n]", "expected a mask"),
        (PARAMETERS, "x = x(m)", "a mask goes in square brackets"),
        (PARAMETERS, "x = (x + 1", "expected `)` before the end"),
        (PARAMETERS, "x = x ^ 2", "found `^`"),
        (PARAMETERS, "x = sqrt(x, x)", "sqrt takes 1 in its brackets, not 2"),
        (PARAMETERS, "x = fma(x, x)", "fma takes 3 in its brackets, not 2"),
        (PARAMETERS, "x = sinh(x)", "there is no function `sinh`; there are abs,"),
        (PARAMETERS, "n = exp(n)", "i32 has no Exp; convert the value to f32 or f64"),
        (PARAMETERS, "sum(log(c64(x)))", "c64 has no Log; it takes f32 or f64"),
        (PARAMETERS, "n = n ** -1", "i32 has no power of -1; convert"),
        (PARAMETERS, "n = 2 ** n", "i32 has only powers with a literal integer"),
        (PARAMETERS, "x = x ** n", "the types f64 and i32 differ"),
        (PARAMETERS, "x = x ** 2147483648", "write `2147483648.0`"),
        (PARAMETERS, "x = x % 2", "write `x - y * floor(x / y)`"),
        (PARAMETERS, "n = n & 1", "`&` takes comparisons"),
        (PARAMETERS, "n = x < 1 | n", "`|` takes comparisons"),
        (PARAMETERS, "n = ~x < 1", "as in `~(x < y)`"),
        (PARAMETERS, "n = 0 < x < 1", "write `a < b & b < c`"),
        (PARAMETERS, "norm(n)", "i32 has no norm"),
        (PARAMETERS, "mean(x)", "found `mean`"),
        (PARAMETERS, "x = sum(x)", "`sum` is a statement of its own, or all that a device scalar"),
        (PARAMETERS, "x, n = 1", "expected a value for each of 2 outputs"),
        (PARAMETERS, "x, n = 1, 2, 3", "found `,`"),
        (PARAMETERS, "x, y = 1, 2", "`y` is const"),
        (SCALARS, "c = sum(x)", "`c` is const"),
        (SCALARS, "k = sum(n)", "needs a device scalar, `i64 &k`"),
        (SCALARS, "s = sum(x) / 2", "use that in a later run"),
        (SCALARS, "x = s[m]", "which a mask cannot index"),
    ] {
        let message = Script::new(parameters, statements).unwrap_err().to_string();
        assert!(message.contains(expected), "{statements}: {message}");
    }
}

#[test]
fn min_of_one_value_is_a_reduction_and_of_two_a_function() {
    let ctx = Context::new("host").unwrap();
    let (x, s) = (Variable::from(ctx.upload(&[3.0, 2.0]).unwrap()), ctx.device_scalar(0.0).unwrap());
    let after = |statement| {
        let arguments = [Argument::Array(&x), Argument::Array(&s.clone().into())];
        let script = Script::new("f64 *x, f64 &s", statement).unwrap();
        assert_eq!((ctx.run_script(&script, &arguments).unwrap(), script.reductions()), (vec![], 0));
        ctx.download_scalar(&s).unwrap()
    };
    assert_eq!(after("s = min(max(x, 2.5))"), 2.5);
    assert_eq!(after("s = min(max(s, 1), 0.5)"), 0.5);
}

#[test]
fn a_device_scalar_that_cannot_work_is_refused_and_nothing_changes() {
    let ctx = Context::new("host").unwrap();
    let x = ctx.upload(&[3.0, 2.0]).unwrap();
    let (whole, inside) = (Variable::from(x.clone()), Variable::from(x.element(1).unwrap()));
    let apart = Variable::from(ctx.device_scalar(1.0).unwrap());
    let script = |statements| Script::new("f64 *x, f64 &s", statements).unwrap();
    for (statements, scalar, kind) in [
        ("x = x * s", &whole, ErrorKind::LengthMismatch),
        ("x = x * s", &inside, ErrorKind::Overlap),
        ("s = sum(x * s)", &apart, ErrorKind::Overlap),
        ("s = 2; x = x * s", &apart, ErrorKind::LengthMismatch),
    ] {
        let arguments = [Argument::Array(&whole), Argument::Array(scalar)];
        assert_eq!(ctx.run_script(&script(statements), &arguments).unwrap_err().kind(), kind, "{statements}");
        assert_eq!(ctx.prepare_script(&script(statements), &arguments).unwrap_err().kind(), kind);
    }
    let arguments = [Argument::Array(&whole), Argument::Array(&apart)];
    let error = ctx.start_script_global(&script("x = 0; s = sum(x)"), &arguments).unwrap_err();
    assert!(error.to_string().contains("use `run_global`"), "{error}");
    assert_eq!(ctx.download(&x).unwrap(), [3.0, 2.0]);
}

#[test]
fn a_kept_script_follows_how_its_arguments_alias_and_how_sums_round() {
    let ctx = Context::new("host").unwrap();
    let script = Script::new("f64 *x, f64 *y", "x = x + x; sum(y)").unwrap();
    let new = || Variable::from(ctx.upload(&[1e100, 1.0, -1e100, 1e50, -1e50]).unwrap());
    for _ in 0..2 {
        let total = |ctx: &Context, x, y| {
            ctx.run_script(&script, &[Argument::Array(x), Argument::Array(y)]).unwrap()[0]
        };
        let (exact, [a, b, c]) = (ctx.with_sums(Sums::Exact), [new(), new(), new()]);
        assert_eq!([total(&exact, &a, &b), total(&exact, &c, &c)], [1.0.into(), 2.0.into()]);
        assert_ne!(total(&ctx, &a, &b), 1.0.into());
    }
}

#[test]
fn axes_count_from_0_and_dims_from_1() {
    let ctx = Context::new("host").unwrap();
    let values = ctx.upload(&[1.0, 2.0, 4.0, 32.0, 16.0, 8.0]).unwrap();
    let u = Variable::from(Array::from_buffer(values, Layout::column_major(&[1, 2, 3]).unwrap()).unwrap());
    let script = |statement| Script::new("f64 *p, const f64 *u", statement).unwrap();
    for (statement, expected) in [
        ("p = sum(u, axis=1)", &[3.0, 36.0, 24.0][..]),
        ("p = SUM(u, DIM=2)", &[3.0, 36.0, 24.0]),
        ("p = max(u, axis=(0, 2))", &[16.0, 32.0]),
        ("p = min(u, dim=[3, 1])", &[1.0, 2.0]),
        ("p = sum(u * f64(index(dim=3)), axis=2)", &[36.0, 48.0]),
    ] {
        let p = ctx.zeros::<f64>(expected.len()).unwrap();
        ctx.run_script(&script(statement), &[Argument::Array(&p.clone().into()), Argument::Array(&u)])
            .unwrap();
        assert_eq!(ctx.download(&p).unwrap(), expected, "{statement}");
    }
    assert_eq!(ctx.run_script(&script("argmax(u)"), &[Argument::Array(&u); 2]).unwrap(), [Scalar::I64(3)]);
}

#[test]
fn a_mistake_about_axes_says_what_is_expected() {
    for (statements, expected) in [
        ("x = sum(x, dim=0)", "a number from 1 to 7"),
        ("x = sum(x, axis=7)", "a number from 0 to 6"),
        ("x = sum(x, axes=1)", "`axis=`, which counts from 0"),
        ("sum(x, axis=0)", "sets an array"),
        ("x = abs(x, axis=0)", "abs takes no axis"),
        ("x = f64(index(axis=(0, 1)))", "index takes one axis"),
        ("x = 1; argmin(x)", "a run to itself"),
    ] {
        let message = Script::new(PARAMETERS, statements).unwrap_err().to_string();
        assert!(message.contains(expected), "{statements}: {message}");
    }
}

#[test]
fn text_past_a_limit_is_refused() {
    let many_parameters = (0..161).map(|k| format!("f64 s{k},")).collect::<String>();
    for (parameters, statements) in [
        (PARAMETERS, format!("x = {}x", "(".repeat(10_000))),
        (PARAMETERS, format!("x = {}x", "-".repeat(10_000))),
        (PARAMETERS, format!("x = x{}", "**x".repeat(10_000))),
        (PARAMETERS, format!("x = x{}", "+x".repeat(5000))),
        (PARAMETERS, format!("x = 1{}", "+1".repeat(20_000))),
        (PARAMETERS, "sum(x);".repeat(33)),
        (PARAMETERS, " ".repeat(70_000)),
        (&many_parameters, "sum(s0)".into()),
    ] {
        assert_eq!(Script::new(parameters, &statements).unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
}

#[test]
fn the_deepest_nesting_fits_a_small_stack() {
    let text = format!("x = {}x{}", "x < x | x < x & x < x + x * abs(".repeat(200), ")".repeat(200));
    let reading =
        std::thread::Builder::new().stack_size(1 << 20).spawn(move || Script::new(PARAMETERS, &text));
    assert_eq!(reading.unwrap().join().unwrap().unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[test]
fn random_text_gives_a_script_or_an_error_and_a_script_runs_or_is_refused() {
    let words =
        "x y n s m x x = = + - * / ( ) ( ) [ ] , ; < 1 .5 1e é sum min f64 index select \n ** % & ~ exp"
            .split(' ')
            .collect::<Vec<_>>();
    let ctx = Context::new("host").unwrap();
    let arrays: [Variable; 3] = [
        ctx.upload(&[1.0]).unwrap().into(),
        ctx.upload(&[1.0_f32]).unwrap().into(),
        ctx.upload(&[1]).unwrap().into(),
    ];
    let mask = ctx.mask(&[0], 1).unwrap();
    let mut arguments = Vec::from(arrays.each_ref().map(Argument::Array));
    arguments.extend([Argument::Value(2.0.into()), Argument::Mask(&mask)]);
    let (mut rng, mut ran) = (fastrand::Rng::with_seed(7), 0);
    for _ in 0..50_000 {
        let middle: Vec<_> = (0..rng.usize(1..7)).map(|_| words[rng.usize(..words.len())]).collect();
        let text = if rng.bool() {
            format!("x = {}", middle.join(" "))
        } else {
            format!("sum({})", middle.join(" "))
        };
        if let Ok(script) = Script::new(PARAMETERS, &text)
            && let Ok(results) = ctx.run_script(&script, &arguments)
        {
            assert_eq!(results.len(), script.reductions(), "{text}");
            ran += 1;
        }
    }
    assert!(ran > 1000, "{ran}");
}
