//! Formulas, named routines, masks, exact sums and scalars on the device.

use devmath::{
    Buffer, Complex, Context, Expr, Formula, Inexact, Number, Part, Result, Statement, Sums, abs, conj,
    convert, dot, eq, ge, gt, im, index, le, lt, max, maximum, min, minimum, ne, norm, re, scalar, select,
    sqrt, sum, together,
};

use crate::samples::{N, repeats, shuffle, vector};
use crate::transcript::Transcript;

pub fn run(ctx: &Context, out: &mut Transcript) -> Result<()> {
    for sums in [Sums::Ordered, Sums::Exact] {
        let ctx = &ctx.with_sums(sums);
        out.value("sums are exact", ctx.sums() == Sums::Exact);
        operations(ctx, out)?;
        routines(ctx, out)?;
        device_scalars(ctx, out)?;
    }
    masks_and_views(ctx, out)?;
    refusals(ctx, out)
}

fn blend<T: Number>(x: &Buffer<T>, y: &Buffer<T>, s: T) -> Formula<T, impl Expr<T>> {
    s * x + scalar(T::one() - s) * (x + y)
}

fn relax<T: Inexact>(x: &Buffer<T>, y: &Buffer<T>) -> impl Statement<Output = T> {
    (x.set(blend(x, y, T::from_f64(0.8))), dot(x, x))
}

fn operations(ctx: &Context, out: &mut Transcript) -> Result<()> {
    let (x, y) = (&vector::<f64>(ctx, 1, N)?, &vector::<f64>(ctx, 2, N)?);
    let (k, single) = (&vector::<i32>(ctx, 3, N)?, &vector::<f32>(ctx, 4, N)?);
    let z = &vector::<Complex<f64>>(ctx, 5, N)?;
    let (total, length, least, most, count): (f64, f64, f64, f64, i64) = ctx.run((
        x.set(select(lt(x, y), sqrt(abs(x)) / y, -minimum(x, y) * 0.3) + maximum(y, 1.5)),
        k.set(k / 3 + eq(k, 4) + ne(k, 5) * le(x, y) - gt(y, 0.0) * ge(x, 2.0)),
        (sum(x), norm(x - convert::<f64, _, _>(index())), min(x), max(y), sum(k)),
    ))?;
    out.value("five reductions", (total, length, least, most, count));
    out.value(
        "complex",
        ctx.run((z.set(conj(z) * z / (z + Complex::new(0.1, 2.0))), y.set(re(z) - im(z)), sum(z)))?,
    );
    out.value("generic", ctx.run(relax(single, &vector(ctx, 6, N)?))?);
    out.value("an array of statements", ctx.start([dot(x, y), dot(y, y)])?.wait()?);
    ctx.prepare(together((x.set(x + y), y.set(x - y))))?;
    ctx.run(together((x.set(x + y), y.set(x - y))))?;
    out.buffer("x", ctx, x)?;
    out.buffer("y", ctx, y)?;
    out.buffer("k", ctx, k)?;
    out.buffer("z", ctx, z)?;
    out.buffer("single", ctx, single)
}

fn routines(ctx: &Context, out: &mut Transcript) -> Result<()> {
    let (a, b, c) = (&vector::<f64>(ctx, 1, N)?, &vector::<f64>(ctx, 2, N)?, &vector::<f64>(ctx, 3, N)?);
    ctx.add2s2(a, b, 0.7)?;
    ctx.col2(c, c)?;
    ctx.add2s2_many(a, &[b, c], &[0.1, -0.3])?;
    ctx.masked_scatter_add(a, b, &repeats(ctx, N)?)?;
    out.buffer("routines", ctx, a)?;
    out.value("reductions", (ctx.glsc3(a, b, c)?, ctx.glsubnorm(a, b)?, ctx.glsc3_many(a, &[b, c], c)?));
    out.value("narrow", ctx.glsum(&vector::<i8>(ctx, 4, N)?)?);
    out.value("empty", ctx.glmax(&ctx.zeros::<f64>(0)?)?);
    let z = &vector::<Complex<f32>>(ctx, 5, N)?;
    ctx.keep_part(z, Part::Im)?;
    out.buffer("keep_part", ctx, z)
}

fn device_scalars(ctx: &Context, out: &mut Transcript) -> Result<()> {
    let (x, p) = (&vector::<f32>(ctx, 1, N)?, &vector::<f32>(ctx, 2, N)?);
    let (xp, length, alpha) = (&ctx.device_scalar(0.0)?, &ctx.device_scalar(0.0)?, &ctx.device_scalar(0.0)?);
    // Two terms that cancel, so that an exact sum differs from an ordered one.
    for (i, large) in [(3, 1e30), (1500, -1e30)] {
        ctx.upload_into(&x.view(i..=i)?, &[large])?;
        ctx.upload_into(&p.view(i..=i)?, &[1.0])?;
    }
    ctx.run((dot(x, p).store(xp), norm(p).store(length)))?;
    ctx.run(alpha.set(xp / length))?;
    ctx.run(x.set(x - alpha * p + &p.element(7)?))?;
    out.value("device scalars", (ctx.download_scalar(xp)?, ctx.download(alpha.buffer())?));
    out.buffer("x", ctx, x)
}

fn masks_and_views(ctx: &Context, out: &mut Transcript) -> Result<()> {
    let (u, v, y) = (&vector::<f64>(ctx, 1, N)?, &vector::<f64>(ctx, 2, N)?, &vector::<f64>(ctx, 3, N)?);
    let (rows, columns) = (&repeats(ctx, N)?, &shuffle(ctx, N)?);
    out.value("mask", (rows.len(), rows.vector_len(), rows.is_empty()));
    for rows in [rows, columns] {
        out.value("sum", ctx.run((y.at(rows).set(y.at(rows) + v * u.at(columns)), sum(v)))?);
        out.buffer("sparse product", ctx, y)?;
    }
    ctx.run(y.view(1..N - 1)?.set(u.view(..N - 2)? - 2.0 * u.view(1..N - 1)? + u.view(2..)?))?;
    out.buffer("stencil", ctx, y)
}

fn refusals(ctx: &Context, out: &mut Transcript) -> Result<()> {
    let x = &vector::<f64>(ctx, 1, 8)?;
    out.refusal("lengths", ctx.add2s2(x, &ctx.zeros(7)?, 1.0));
    out.refusal("overlap", ctx.add2s2(&x.view(1..)?, &x.view(..7)?, 1.0));
    out.refusal("context", ctx.add2s2(x, &Context::new("reference")?.zeros(8)?, 1.0));
    out.refusal("masked overlap", ctx.masked_scatter_add(x, x, &shuffle(ctx, 8)?));
    out.refusal("stored scalar is read", ctx.run(sum(x).store(&x.element(0)?)));
    out.refusal("no buffer", ctx.run(sum(index())));
    out.refusal("view", x.view(..9));
    out.refusal("element", x.element(8));
    out.refusal("mask", ctx.mask(&[8], 8));
    out.refusal("backend", Context::new("no-such-backend"));
    out.refusal("device", Context::new("outsider:1"));
    out.buffer("unchanged", ctx, x)
}
