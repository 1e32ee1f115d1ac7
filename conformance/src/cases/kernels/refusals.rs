//! Kernels and launches that must not run.

use devmath::hal::Addressing;
use devmath::{Complex, Context, ErrorKind, Grid, Input, Kernel, Output};

use super::{MIRROR, SEVERAL, mirror, needs_compiler};
use crate::cases::Cases;
use crate::intercept::Intercept;
use crate::trial::{Check, Trial, ensure_eq, ensure_refused};

pub fn add(cases: &mut Cases) {
    cases.add("kernel/refusals", arguments);
    cases.add("kernel/blocks", blocks);
    cases.add("kernel/compile-error", compile_error);
    cases.add("kernel/too-much-shared-memory", too_much_shared_memory);
    cases.add("kernel/plain-backend", plain_backend);
}

fn arguments(trial: &mut Trial<'_>) -> Check {
    let (ctx, grid) = (trial.ctx, Grid::new(&[4])?);
    let (a, foreign) = (ctx.upload(&[7; 6])?, Context::from_device(ctx.device().clone())?.zeros(4)?);
    let tally =
        Kernel::<(Output<i32>, Input<i32>, Input<i32>, Output<i32>)>::named(SEVERAL, "tally_i32", &[])?;
    // SAFETY: both launches are refused.
    unsafe {
        ensure_refused(ctx.launch(&mirror()?, grid, (&a, &foreign)), ErrorKind::WrongContext, &["`from`"])?;
        let long_scalar = ctx.launch(&tally, grid, (&a, &a, &a, &a));
        ensure_refused(long_scalar, ErrorKind::LengthMismatch, &["`offset` is a device scalar", "6"])?;
    }
    let mistyped = Kernel::<(Output<i32>, Output<i32>)>::from_source(MIRROR);
    ensure_refused(mistyped, ErrorKind::TypeMismatch, &["(i32 *, const i32 *)", "(i32 *, i32 *)"])?;
    ensure_eq("a", ctx.download(&a)?, vec![7; 6])
}

fn blocks(trial: &mut Trial<'_>) -> Check {
    let blocks = |extents: &[usize]| Grid::new(extents).map(|grid| grid.blocks());
    ensure_eq(
        "the blocks",
        [blocks(&[257])?, blocks(&[32, 9])?, blocks(&[0, 5, 3])?],
        [[2, 1, 1], [1, 2, 1], [0, 2, 2]],
    )?;
    ensure_refused(Grid::new(&[1; 4]), ErrorKind::InvalidArgument, &["1 to 3 dimensions"])?;
    ensure_refused(Grid::new(&[1 << 32, 1 << 32]), ErrorKind::LimitExceeded, &["overflows"])?;
    let limit = trial.ctx.info().block_threads;
    let too_large = trial.ctx.prepare_kernel(&mirror()?, Grid::new(&[9])?.with_block(&[limit + 1])?);
    ensure_refused(too_large, ErrorKind::LimitExceeded, &["mirror", &format!("limit of {limit} ")])
}

fn compile_error(trial: &mut Trial<'_>) -> Check {
    let source = "// A comment\r\nKERNEL void broken(\r\n  i32 *a) {\r\n  a[POINT_X] = 1;\r\n  a[POINT_X] += misspelt;\r\n}";
    let (ctx, grid, a) = (trial.ctx, Grid::new(&[3])?, trial.ctx.zeros(3)?);
    if ctx.info().addressing == Addressing::Host {
        // Given a closure, the CPU compiles no source.
        let (with_closure, b) =
            (Kernel::new(source, |p, (b,): (Output<i32>,)| b.set(p.x, 2))?, ctx.zeros(3)?);
        // SAFETY: each point writes its own element.
        unsafe { ctx.launch(&with_closure, grid, (&b,))? };
        ensure_eq("b", ctx.download(&b)?, vec![2; 3])?;
        needs_compiler(trial)?;
    }
    // SAFETY: the launch is refused.
    let outcome = unsafe { ctx.launch(&Kernel::<(Output<i32>,)>::from_source(source)?, grid, (&a,)) };
    ensure_refused(
        outcome,
        ErrorKind::Compile,
        &["broken: line 5 does not compile: a[POINT_X] += misspelt;"],
    )?;
    let part_by_part = Kernel::<(Complex<f32>,)>::from_source("KERNEL void square(c32 z) { z = z * z; }")?;
    ensure_refused(ctx.prepare_kernel(&part_by_part, grid), ErrorKind::Compile, &["z * z"])?;
    ensure_eq("a", ctx.download(&a)?, vec![0; 3])
}

fn too_much_shared_memory(trial: &mut Trial<'_>) -> Check {
    needs_compiler(trial)?;
    let source = "KERNEL void greedy(i32 *a) {
        SHARED i32 tile[1 << 26];
        EACH_THREAD { tile[THREAD] = 1; }
        EACH_THREAD { a[0] = tile[0]; }
    }";
    let prepared =
        trial.ctx.prepare_kernel(&Kernel::<(Output<i32>,)>::from_source(source)?, Grid::new(&[1])?);
    ensure_refused(prepared, ErrorKind::LimitExceeded, &["greedy", "SHARED", "limit of"])
}

/// A backend that does not declare the whole dialect is given nothing that it could misread.
fn plain_backend(trial: &mut Trial<'_>) -> Check {
    let mut device = Intercept::apart(trial.ctx);
    device.info.has_whole_dialect = false;
    let (ctx, grid) = (device.open()?.1, Grid::new(&[4])?);
    let one_of_several = Kernel::<(Output<i32>, Input<i32>)>::named(SEVERAL, "doubled_twice", &[])?;
    ensure_refused(ctx.prepare_kernel(&one_of_several, grid), ErrorKind::Unsupported, &["one kernel"])?;
    let a = ctx.upload(&[7; 6])?;
    // SAFETY: the launch is refused.
    let overlapping = unsafe { ctx.launch(&mirror()?, grid, (&a.view(..4)?, &a.view(2..)?)) };
    ensure_refused(overlapping, ErrorKind::Overlap, &["mirror", "`from` overlaps `to`"])?;
    ensure_eq("a", ctx.download(&a)?, vec![7; 6])
}
