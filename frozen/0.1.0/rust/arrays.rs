//! Arrays, variables, fields, streams, kernels and the registry.

use devmath::{
    Context, DType, DataLocation, Direction, Grid, Input, Kernel, Layout, Output, Result, Variable, registry,
    step,
};

use crate::samples::{N, vector};
use crate::transcript::Transcript;

pub fn run(ctx: &Context, out: &mut Transcript) -> Result<()> {
    sections(ctx, out)?;
    variables(ctx, out)?;
    fields(ctx, out)?;
    streams(ctx, out)?;
    kernel(out)
}

fn sections(ctx: &Context, out: &mut Transcript) -> Result<()> {
    let layout = Layout::column_major(&[-1..=1, 2..=5])?;
    let a = ctx.array(&layout, 0_i16)?.with_label("a");
    ctx.upload_array_into(&a, &(1..=12).collect::<Vec<_>>(), &layout)?;
    ctx.fill_array(&a.section((0, 3..=4))?, -1)?;
    let (part, mut host) = (a.section((.., step(5, 2, -2)))?.swapped(0, 1)?, [0; 6]);
    ctx.download_array_into(&mut host, &Layout::row_major(&[2, 3])?, &part)?;
    out.value("section", host);
    out.refusal("gaps", part.buffer());
    out.refusal("shapes", ctx.copy_array(&a, &part));
    out.refusal("index", a.section((2, ..)));

    let (src, dst) = (vector::<f32>(ctx, 1, 5 * 7 * 33)?, ctx.zeros(5 * 7 * 33)?);
    ctx.transposed_copy(&dst, &src, &[5, 7, 33], &[2, 0, 1])?;
    out.value("registered", registry::find(dst.address() + 4).is_some());
    out.buffer("transposed", ctx, &dst)
}

fn variables(ctx: &Context, out: &mut Transcript) -> Result<()> {
    let (b, c) = (Variable::from(vector::<i32>(ctx, 1, N)?), Variable::from(vector::<f32>(ctx, 2, N)?));
    let a = ctx.variable("double precision".parse::<DType>()?, &[N])?;
    ctx.typed().invcol3(&a, &b, &c)?;
    ctx.typed().affine(&a, 0.1, 3)?;
    out.value("variable", (a.dtype().name(), a.shape()));
    out.refusal("narrowing", ctx.typed().copy(&c, &a));
    out.buffer("mixed types", ctx, &a.buffer::<f64>()?)
}

fn fields(ctx: &Context, out: &mut Transcript) -> Result<()> {
    let pool = ctx.field_pool::<f64>([17, 5, 3], [false, true, false], 16)?;
    let (a, b) = (pool.take(Direction::Cartesian)?, pool.take(Direction::Y)?);
    ctx.copy(a.buffer(), &vector(ctx, 1, a.buffer().len())?)?;
    a.set_location(DataLocation::Cell);
    ctx.reorder(&b, &a)?;
    out.value("field", (b.id(), b.shape(), ctx.field_sum(&b)?, ctx.field_max(&b)?));
    out.buffer("reordered", ctx, b.buffer())
}

fn streams(ctx: &Context, out: &mut Transcript) -> Result<()> {
    let (side, x) = (ctx.on(&ctx.create_stream()?), ctx.zeros::<f64>(3)?);
    let mut pinned = ctx.pinned(3)?;
    pinned.wait()?.copy_from_slice(&[0.1, 0.2, 0.3]);
    side.upload_async(&x, &mut pinned)?;
    ctx.wait_event(&side.record_event()?)?;
    ctx.add2s2(&x, &x, 0.1)?;
    side.download_async(&mut pinned, &x)?;
    out.value("pinned", pinned.wait()?);
    ctx.synchronize()
}

/// On `host`, since a backend need not run kernels.
fn kernel(out: &mut Transcript) -> Result<()> {
    let source = "KERNEL void slope(f64 *du, const f64 *u, f64 h) { du[POINT_X] = (u[POINT_X + 1] - u[POINT_X]) / h; }";
    let slope = Kernel::new(source, |p, (du, u, h): (Output<f64>, Input<f64>, f64)| {
        du.set(p.x, (u[p.x + 1] - u[p.x]) / h);
    })?;
    let ctx = &Context::new("host")?;
    let (du, u) = (ctx.zeros(N)?, vector(ctx, 1, N + 1)?);
    // SAFETY: `u` has one element more than the grid, and each point writes its own.
    unsafe { ctx.launch(&slope, Grid::new(&[N])?, (&du, &u, 0.3))? };
    out.buffer("kernel", ctx, &du)
}
