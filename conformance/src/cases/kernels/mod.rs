//! The user's own kernels, and the native handles.

mod arguments;
mod blocks;
mod refusals;

use devmath::hal::{Addressing, Memcpy, Memory, Stream};
use devmath::{Complex, ErrorKind, Grid, Input, Kernel, Output, Result};

use super::Cases;
use crate::array::{Array, Placement};
use crate::model::Rules;
use crate::sample::{Sample, Values};
use crate::trial::{Check, Stop, Trial, ensure, ensure_eq};

const BLOCK: usize = 64;

const MIRROR: &str = include_str!("../../../kernels/mirror.cl");
const POINTS: &str = include_str!("../../../kernels/points.cl");
const SEVERAL: &str = include_str!("../../../kernels/several.cl");

pub fn add(cases: &mut Cases) {
    for (suffix, has_closure) in [("", true), ("/source-alone", false)] {
        cases.add(format!("kernel/points{suffix}"), move |trial| points(trial, has_closure));
        cases.add(format!("kernel/shared-memory{suffix}"), move |trial| shared_memory(trial, has_closure));
    }
    cases.add("kernel/own-names", own_names);
    cases.add("kernel/native", native);
    [arguments::add, blocks::add, refusals::add].iter().for_each(|add| add(cases));
}

/// Skips the case on a device that cannot run every source without a closure.
pub fn needs_compiler(trial: &Trial<'_>) -> Check {
    if !trial.ctx.info().has_whole_dialect {
        return Err(Stop::Skipped("the device does not declare the whole dialect of kernels".into()));
    }
    if trial.ctx.info().addressing != Addressing::Host {
        return Ok(());
    }
    match trial
        .ctx
        .prepare_kernel(&Kernel::<(i32,)>::from_source("KERNEL void idle(i32 x) {}")?, Grid::new(&[1])?)
    {
        Err(error) if error.kind() == ErrorKind::Unsupported => Err(Stop::Skipped(error.to_string())),
        prepared => Ok(prepared?),
    }
}

fn draw<T: Sample>(trial: &mut Trial<'_>, len: usize) -> Check<Array<T>> {
    Ok(Array::several(trial, &[len], Values::Ordinary, Placement::Unaligned)?.remove(0))
}

fn points(trial: &mut Trial<'_>, has_closure: bool) -> Check {
    type C = Complex<f32>;
    type Parameters = (Output<i32>, Output<f32>, Input<f32>, Output<C>, Input<i8>, f32, C, i16);
    let with_closure = Kernel::new(POINTS, |p, parameters: Parameters| {
        let (codes, sums, x, products, signs, scale, turn, shift) = parameters;
        let at = p.x + p.extents[0] * (p.y + p.extents[1] * p.z);
        codes.set(at, (p.x + 1000 * (p.y + 1000 * p.z)) as i32 * i32::from(signs[at]) + i32::from(shift));
        sums.set(at, sums.get(at) + scale * x[at]);
        products.set(at, products.get(at) * turn);
    })?;
    let kernel = if has_closure {
        with_closure
    } else {
        needs_compiler(trial).and(Ok(Kernel::from_source(POINTS)?))?
    };
    for extents in [&[0, 3][..], &[1], &[37], &[999], &[33, 1], &[65, 9], &[3, 5, 2], &[67, 29, 11]] {
        let (grid, len) = (Grid::new(extents)?, extents.iter().product());
        if !trial.allows(len) {
            continue;
        }
        trial.trying(format_args!("extents {extents:?}"));
        let (mut codes, mut sums, x, mut products) = (
            draw::<i32>(trial, len)?,
            draw::<f32>(trial, len)?,
            draw::<f32>(trial, len)?,
            draw::<C>(trial, len)?,
        );
        let signs = Array::new(trial.ctx, &Vec::from_iter((0..len).map(|at| [1, -1_i8][at % 2])), 3)?;
        let (scale, turn) = (f32::ordinary(&mut trial.rng), C::ordinary(&mut trial.rng));
        let arguments =
            (&codes.buffer, &sums.buffer, &x.buffer, &products.buffer, &signs.buffer, scale, turn, -7);
        // SAFETY: every array has an element for each point, which touches only its own.
        unsafe { trial.ctx.launch(&kernel, grid, arguments)? };
        let [nx, ny, _] = grid.extents();
        for at in 0..len {
            codes.expect(
                at,
                (at % nx + 1000 * (at / nx % ny) + 1_000_000 * (at / nx / ny)) as i32 * [1, -1][at % 2] - 7,
            );
            sums.expect(at, sums.expected()[at].plus(scale.times(x.expected()[at])));
            products.expect(at, products.expected()[at].times(turn));
        }
        codes.verify(trial.ctx, "codes")?;
        sums.verify(trial.ctx, "sums")?;
        products.verify(trial.ctx, "products")?;
    }
    Ok(())
}

fn mirror() -> Result<Kernel<(Output<i32>, Input<i32>)>> {
    Kernel::new(MIRROR, |p, (to, from): (Output<i32>, Input<i32>)| {
        let opposite = p.x ^ (BLOCK - 1);
        to.set(p.x, if opposite < p.extents[0] { from[opposite] } else { -1 });
    })
}

/// It also runs on another stream, between routines on this one.
fn shared_memory(trial: &mut Trial<'_>, has_closure: bool) -> Check {
    let kernel =
        if has_closure { mirror()? } else { needs_compiler(trial).and(Ok(Kernel::from_source(MIRROR)?))? };
    let (ctx, side) = (trial.ctx, trial.ctx.on(&trial.ctx.create_stream()?));
    let (to, from, grid) =
        (ctx.zeros(150)?, ctx.upload(&Vec::from_iter(0..150))?, Grid::new(&[150])?.with_block(&[BLOCK])?);
    ctx.prepare_kernel(&kernel, grid)?;
    ctx.cadd(&from, 1)?;
    // SAFETY: each point writes its own element, and reads one of the grid's.
    unsafe { side.launch(&kernel, grid, (&to, &from))? };
    ctx.rzero(&from)?;
    let expected = (1..=64).rev().chain((65..=128).rev()).chain([-1; 22]);
    ensure_eq("the mirrored vector", ctx.download(&to)?, expected.collect())
}

fn own_names(trial: &mut Trial<'_>) -> Check {
    needs_compiler(trial)?;
    let kernel = Kernel::<(Output<f32>,)>::from_source(include_str!("../../../kernels/own_names.cl"))?;
    let x = trial.ctx.upload(&[1.0, 2.0])?;
    // SAFETY: each point touches its own element.
    unsafe { trial.ctx.launch(&kernel, Grid::new(&[2])?, (&x,))? };
    ensure_eq("x", trial.ctx.download(&x)?, vec![12.0, 13.0])
}

/// The device itself stands in for another library, and copies between two views on the native stream.
fn native(trial: &mut Trial<'_>) -> Check {
    let (ctx, side) = (trial.ctx, trial.ctx.on(&trial.ctx.create_stream()?));
    let (a, b) = (ctx.zeros::<i32>(4)?, ctx.upload(&[1, 2, 3, 4])?);
    ctx.cmult(&b, 10)?;
    let pointer = side.with_native(|native| {
        let mut place = |view| {
            native
                .memory::<i32>(&view)
                .map(|(memory, before)| Memory(memory.expose_provenance()).at(4 * before))
        };
        let copy = Memcpy::OnDevice { dst: place(a.view(1..)?)?, src: place(b.view(2..)?)? };
        // SAFETY: both views have two elements, and nothing else uses the stream.
        unsafe { ctx.device().memcpy(Stream(native.stream().expose_provenance()), copy, 8)? };
        Ok(native.pointer(&b.view(1..)?).ok().map(|pointer| pointer.addr()))
    })?;
    ctx.rzero(&b)?;
    ensure_eq("the copy", ctx.download(&a)?, vec![0, 30, 40, 0])?;
    let expected = (ctx.info().addressing != Addressing::Opaque).then_some(b.address() + 4);
    ensure(pointer == expected, format_args!("the pointer is {pointer:?}, expected {expected:?}"))
}
