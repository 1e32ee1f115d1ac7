//! Scripts: the language, its types, its edge values and its refusals.

use devmath::hal::{Arithmetic, with_type};
use devmath::{Argument, Complex, Context, DType, Result, Scalar, Script, Sums, Variable};

use crate::samples::{N, repeats, rows, shuffle, vector};
use crate::transcript::{Transcript, digest, spelled};

/// `T` stands for the element type.
const PARAMETERS: &str = "T *x, T *y, const T *w, T s, mask once, mask often, mask rows";

/// Each runs in every type, or is refused in those that lack an operation.
const IN_EVERY_TYPE: &[&str] = &[
    "x = y; y = s; sum(w)",
    "x = x + s * w - y / w; y = -x * (y - 2); sum(x); dot(x, y)",
    "x = min(abs(x), y) - max(w, s); min(x); max(x * y)",
    "x = sqrt(abs(w)); norm(x - y)",
    "x = conj(x) * T(re(y)) + T(im(w))",
    "x = select(x == y, s, w); sum((x != w) + 2 * (x /= y))",
    "sum((x < y) + 2 * (x <= s) + 4 * (w > y) + 8 * (w >= s))",
    "sum(i8(w)); sum(i16(w)); sum(i32(w)); sum(i64(w)); sum(f32(w)); sum(f64(w)); sum(c32(w)); sum(c64(w))",
    "x = T(index()); y[once] = w[often]",
    "x[often] = w",
    "x[often] = x[often] + y * w[once]; sum(y)",
    "x[rows] = x[rows] * s + y * w[often]",
];

/// Each runs in `f64` and `f32`.
const SPELLINGS: &[&str] = &[
    "X = Y + S * W\nSum(x)",
    "x = (y\n+ w) *\ns;; y = x;",
    "x = y - w - s; y = y / w / s * x",
    "x = - -y * -w + +s",
    "x = 1/3 * y + 1.5d0 - 2.5e-1 * w + .1 + 7.",
    "x = y * (0.1 + 0.2) + 16777217 - 1e-50",
    "x = y + sqrt(2) * min(1, 0.5) + abs(-3)",
    "x = select(y < 0, 1, 0.1); y = select(1, x, w)",
    "x = y; sum(0.1); sum(1); sum(1/3 < 0.3); max(index() / 2)",
    "x = y * 0; y = y + 0; sum(1 / x); min(0 - x)",
    "x = y; y = x + w; x = x * y; sum(x)",
    "sum(x); x = w; sum(x)",
    "x[once] = T(index()); sum(w[often] * y[rows])",
];

/// Each is malformed, or breaks a rule of runs.
const MISTAKES: &[&str] = &[
    "",
    "x =",
    "x = (y",
    "x = y y",
    "x = y $ w",
    "x = unknown",
    "x = unknown(y)",
    "x = sqrt(y, w)",
    "x + y",
    "w = x",
    "s = x",
    "x = once",
    "x = y[w]",
    "x = f32(y)",
    "x = y + f32(w)",
    "x = y < w",
    "x = select(y, x, w)",
    "x = T(i32(y) + 0.5)",
    "x = T(i32(y) + 3000000000)",
    "x = x[once]",
    "x[once] = x[often]",
    "x[once] = y; sum(x[once])",
];

/// Each pair of these meets in each operation.
const EDGES: [f64; 13] =
    [0.0, -0.0, 1.0, -1.0, 2.5, 5e-324, 1e-40, 3e38, 1e308, -3e9, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
const ON_EDGES: &[&str] = &[
    "x = x + y; y = y * w",
    "x = x / y; y = -w",
    "x = min(x, y); y = max(w, y); min(w); max(w)",
    "x = T((x == y) + 2 * (x != y)); y = select(w == y, w, s)",
    "x = T((x < y) + 2 * (x <= y) + 4 * (x > y) + 8 * (x >= y))",
    "x = abs(x); y = T(sqrt(f32(y)))",
    "x = T(i32(x)); y = T(i64(y)); sum(w == w); sum(w)",
];

pub fn run(ctx: &Context, out: &mut Transcript) -> Result<()> {
    use DType::{C32, C64, F32, F64, I8, I16, I32, I64};

    let exact = &ctx.with_sums(Sums::Exact);
    for dtype in [I8, I16, I32, I64, F32, F64, C32, C64] {
        each(ctx, out, IN_EVERY_TYPE, || samples(ctx, dtype, 1100))?;
        each(ctx, out, ON_EDGES, || edges(ctx, dtype))?;
    }
    for dtype in [F32, F64] {
        each(ctx, out, SPELLINGS, || samples(ctx, dtype, 75))?;
    }
    for dtype in [I32, F32, F64, C32, C64] {
        each(exact, out, &["x = x * w; sum(x); dot(y, w)", "norm(y); max(y)"], || samples(ctx, dtype, N))?;
    }
    // Only here do the two kinds of sum differ in every type.
    let cancelling = ["sum(select(index() == 3, 1e30, select(index() == 1500, -1e30, w)))"];
    for (ctx, dtype) in [ctx, exact].into_iter().flat_map(|ctx| [F32, F64, C32].map(|dtype| (ctx, dtype))) {
        each(ctx, out, &cancelling, || samples(ctx, dtype, N))?;
    }
    // No elements, less than a vector, and enough for several threads.
    for len in [0, 1, 70_001] {
        each(ctx, out, &["x = x - s * w; dot(x, x); min(x)", "x[rows] = x[rows] + w"], || {
            samples(ctx, F64, len)
        })?;
        each(exact, out, &["dot(x, w)"], || samples(ctx, F64, len))?;
    }
    each(ctx, out, MISTAKES, || samples(ctx, F64, 8))?;
    declarations(ctx, out)?;
    arguments(ctx, out)?;
    limits(ctx, out)
}

fn samples(ctx: &Context, dtype: DType, len: usize) -> Result<[Variable; 3]> {
    let one = |seed| with_type!(dtype, T => vector::<T>(ctx, seed, len).map(Variable::from));
    Ok([one(1)?, one(2)?, one(3)?])
}

fn edges(ctx: &Context, dtype: DType) -> Result<[Variable; 3]> {
    let count = EDGES.len();
    let one = |stride: usize| {
        let value = |i: usize| Scalar::C64(Complex::new(EDGES[i / stride % count], EDGES[i / stride % 5]));
        with_type!(dtype, T => {
            let elements: Vec<_> = (0..count * count).map(value).map(T::convert_from).collect();
            ctx.upload(&elements).map(Variable::from)
        })
    };
    Ok([one(1)?, one(count)?, one(1)?])
}

/// Runs each text on fresh inputs.
fn each(
    ctx: &Context,
    out: &mut Transcript,
    texts: &[&str],
    inputs: impl Fn() -> Result<[Variable; 3]>,
) -> Result<()> {
    for text in texts {
        let [x, y, w] = &inputs()?;
        let (dtype, len) = (x.dtype(), x.shape()[0]);
        let masks = [shuffle(ctx, len)?, repeats(ctx, len)?, rows(ctx, len)?];
        let mut arguments = [x, y, w].map(Argument::Array).to_vec();
        arguments.push(Argument::Value(Scalar::C64(Complex::new(3.3, -0.7)).convert(dtype)));
        arguments.extend(masks.iter().map(Argument::Mask));
        let outcome =
            match Script::new(&PARAMETERS.replace('T', dtype.name()), &text.replace('T', dtype.name())) {
                Ok(script) => match ctx.run_script(&script, &arguments) {
                    Ok(results) => format!("[{}]", spelled(&results)),
                    Err(error) => format!("{:?} when run", error.kind()),
                },
                Err(error) => format!("{:?} when made", error.kind()),
            };
        let [x, y] =
            with_type!(dtype, T => [digest(ctx, &x.buffer::<T>()?)?, digest(ctx, &y.buffer::<T>()?)?]);
        out.value(&format!("{} {len} {text:?}", dtype.name()), format_args!("{x:016x} {y:016x} {outcome}"));
    }
    Ok(())
}

fn declarations(ctx: &Context, out: &mut Transcript) -> Result<()> {
    // A later language must not reserve what was a free name.
    let x = Variable::from(vector::<f64>(ctx, 1, 8)?);
    for name in
        ["together", "scalar", "device", "uniform", "store", "let", "if", "exp", "sum", "index", "_a1"]
    {
        let script = Script::new(&format!("F64*{name}"), &format!("{name} = {name} * 2; max({name})"));
        out.value(
            name,
            script.and_then(|script| ctx.run_script(&script, &[Argument::Array(&x)])).map_err(|e| e.kind()),
        );
    }
    for parameters in ["", "x", "f65 *x", "f64 *x, f64 *X", "f64 **x", "f64 *x f64 *y"] {
        out.refusal(&format!("{parameters:?}"), Script::new(parameters, "sum(x)"));
    }
    let script = Script::new("f64 *x, f64 *y, const f64 *w", "x = y; sum(w); min(w)")?;
    out.value("reductions", script.reductions());
    Ok(())
}

/// One script meets each way of aliasing, since what is kept from a run must not serve another.
fn arguments(ctx: &Context, out: &mut Transcript) -> Result<()> {
    use Argument::{Array, Mask, Value};

    let script = Script::new("f64 *x, const f64 *p, const f64 *q, f64 s", "x = x + s * p; dot(p, q)")?;
    let [x, p, q] = &samples(ctx, DType::F64, 100)?;
    let (low, high, other) = (&p.view(..99)?, &p.view(1..)?, &x.view(1..)?);
    for (k, [x, p, q]) in
        [[x, p, q], [x, x, q], [x, p, x], [x, x, x], [other, low, high], [x, p, q]].iter().enumerate()
    {
        let s = Value((0.1 * k as f64).into());
        out.scalars("aliases", &ctx.run_script(&script, &[Array(x), Array(p), Array(q), s])?);
    }
    let (s, mask) = (Value(0.5.into()), shuffle(ctx, 100)?);
    let single = Variable::from(ctx.zeros::<f32>(100)?);
    let foreign = Variable::from(Context::new("reference")?.zeros::<f64>(100)?);
    let mistakes: [(&str, &[Argument<'_>]); 8] = [
        ("too few", &[Array(x), Array(p), Array(q)]),
        ("array's type", &[Array(x), Array(&single), Array(q), s]),
        ("scalar's type", &[Array(x), Array(p), Array(q), Value(0.5_f32.into())]),
        ("scalar for array", &[Array(x), s, Array(q), s]),
        ("mask for array", &[Array(x), Mask(&mask), Array(q), s]),
        ("lengths", &[Array(x), Array(low), Array(q), s]),
        ("overlap", &[Array(low), Array(high), Array(other), s]),
        ("context", &[Array(x), Array(&foreign), Array(q), s]),
    ];
    for (name, arguments) in mistakes {
        out.refusal(name, ctx.run_script(&script, arguments));
    }
    out.buffer("x", ctx, &x.buffer::<f64>()?)
}

/// What was within the limits stays so. They may grow, so nothing here is past one.
fn limits(ctx: &Context, out: &mut Transcript) -> Result<()> {
    let joined =
        |count, part: &dyn Fn(usize) -> String, joint| (0..count).map(part).collect::<Vec<_>>().join(joint);
    let arrays =
        (0..64).map(|seed| vector::<f64>(ctx, seed, 40).map(Variable::from)).collect::<Result<Vec<_>>>()?;
    let pair = |(k, x)| [Argument::Array(x), Argument::Value((0.1 * k as f64).into())];
    let arguments: Vec<_> = arrays.iter().enumerate().flat_map(pair).collect();
    let parameters = joined(64, &|k| format!("f64 *x{k}, f64 s{k}"), ", ");
    let texts = [
        ("64 arrays and scalars", format!("sum({})", joined(64, &|k| format!("s{k} * x{k}"), " + "))),
        ("32 reductions", joined(32, &|k| format!("sum(x{k})"), "; ")),
        ("90 brackets", format!("sum({}x0{})", "(".repeat(90), ")".repeat(90))),
        ("300 statements", joined(300, &|k| format!("x0 = x0 * s7 + x{}", k % 64), "\n") + "; sum(x0)"),
    ];
    for (name, text) in texts {
        out.scalars(name, &ctx.run_script(&Script::new(&parameters, &text)?, &arguments)?);
    }
    Ok(())
}
