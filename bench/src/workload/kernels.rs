//! Kernels as a solver's author writes them. Their first operand is the output.

use devmath::{Buffer, DType, Grid, Input, Kernel, Output};

use super::{Workload, check, no_values};
use crate::Arrays;
use crate::arrays::Data;

const GRIDS: &str = include_str!("../../kernels/grids.cl");

/// The scalar of each kernel.
pub const RATE: f64 = 0.125;

/// The points along each side of a spectral element.
const N: usize = 8;

const U: Data = Data::Input(0);

/// A workload, and the sizes that a peer needs beside its operands.
pub type Shaped = (Workload, [usize; 2]);

fn workload(
    bytes: usize,
    operands: &[Buffer<f64>],
    launch: impl Fn(&[Buffer<f64>]) -> devmath::Result<()> + 'static,
    expected: impl Fn(usize) -> f64 + 'static,
) -> devmath::Result<Workload> {
    let (given, outputs) = (operands.to_vec(), [operands[0].clone()]);
    let check = move |run: &super::Run| check::stores(&outputs, run, &|_, at| expected(at)).map(drop);
    Workload::new(bytes, operands, move || launch(&given).map(no_values), check)
}

/// The arrays `w` and `u`.
fn fields(arrays: &Arrays, len: usize) -> anyhow::Result<[Buffer<f64>; 2]> {
    let ctx = arrays.output(0)?.context();
    Ok([Data::Output(0).upload(&ctx, len)?, U.upload(&ctx, len)?])
}

/// Seven points in a cube, whose side is the first size.
pub fn stencil(arrays: &Arrays) -> anyhow::Result<Shaped> {
    let side = (((arrays.size().0 / size_of::<f64>()) as f64).cbrt().round() as usize).max(3);
    let kernel: Kernel<(Output<f64>, Input<f64>, f64)> = Kernel::named(GRIDS, "stencil", &[])?;
    let grid = Grid::new(&[side - 2; 3])?;
    // SAFETY: an interior point writes its own element, and its neighbours are in the cube.
    let launch =
        move |v: &[Buffer<f64>]| unsafe { v[0].context().launch(&kernel, grid, (&v[0], &v[1], RATE)) };
    let expected = move |at: usize| {
        let steps = [1, side, side * side];
        if steps.iter().any(|step| [0, side - 1].contains(&(at / step % side))) {
            return Data::Output(0).at(at);
        }
        U.at(at) + RATE * steps.iter().map(|step| U.at(at - step) + U.at(at + step)).sum::<f64>()
    };
    Ok((workload(16 * side.pow(3), &fields(arrays, side.pow(3))?, launch, expected)?, [side, 0]))
}

/// Few points with much work each. The sizes are the number of lines and their length.
pub fn lines(arrays: &Arrays) -> anyhow::Result<Shaped> {
    let (grid, count) = (Grid::new(&[16, 255])?, 16 * 255);
    let length = (arrays.size().0 / size_of::<f64>() / count).max(1);
    let kernel: Kernel<(Output<f64>, Input<f64>, i64, f64)> = Kernel::named(GRIDS, "lines", &[])?;
    let launch = move |v: &[Buffer<f64>]| {
        // SAFETY: each point touches its own line of each array.
        unsafe { v[0].context().launch(&kernel, grid, (&v[0], &v[1], length as i64, RATE)) }
    };
    // Terms further back are below the check's tolerance.
    let expected =
        move |at: usize| (at - (at % length).min(20)..=at).fold(0.0, |last, at| U.at(at) - RATE * last);
    Ok((workload(16 * count * length, &fields(arrays, count * length)?, launch, expected)?, [count, length]))
}

/// Of order 7, in phases or with barriers. The first size is the number of elements.
pub fn laplacian(arrays: &Arrays, in_phases: bool) -> anyhow::Result<Shaped> {
    let elements = (arrays.size().0 / size_of::<f64>() / N.pow(3)).max(1);
    let (len, [d, g]) = (elements * N.pow(3), [1, 2].map(Data::Input));
    let constants =
        [("N", (N as i32).into()), ("T", DType::F64.into()), ("IN_PHASES", i32::from(in_phases).into())];
    let kernel = Kernel::<(Output<f64>, Input<f64>, Input<f64>, Input<f64>, f64)>::named(
        include_str!("../../kernels/laplacian.cl"),
        "laplacian",
        &constants,
    )?;
    let (grid, [w, u]) = (Grid::new(&[N * elements, N])?.with_block(&[N, N])?, fields(arrays, len)?);
    let (ctx, scale) = (w.context(), RATE / 64.0);
    let operands = [w, u, d.upload(&ctx, N * N)?, g.upload(&ctx, 6 * len)?];
    // SAFETY: the arrays have every element, and each block writes its own.
    let launch =
        move |v: &[Buffer<f64>]| unsafe { ctx.launch(&kernel, grid, (&v[0], &v[1], &v[2], &v[3], scale)) };

    // For each point of the line along an axis: its place, its index, and the index of `at`.
    let line = |at: usize, axis: u32| {
        let (step, own) = (N.pow(axis), at / N.pow(axis) % N);
        (0..N).map(move |l| (at - step * own + step * l, l, own))
    };
    let flux = move |at: usize, axis: u32| -> f64 {
        let factor = |number: usize| g.at(at + N.pow(3) * (5 * (at / N.pow(3)) + number));
        let slope =
            |along| line(at, along).map(|(other, l, own)| d.at(own + N * l) * U.at(other)).sum::<f64>();
        (0..)
            .zip([[0, 1, 2], [1, 3, 4], [2, 4, 5]][axis as usize])
            .map(|(along, k)| factor(k) * slope(along))
            .sum()
    };
    let expected = move |at: usize| {
        let terms = |axis| line(at, axis).map(move |(other, l, own)| d.at(l + N * own) * flux(other, axis));
        scale * (0..3).flat_map(terms).sum::<f64>()
    };
    Ok((workload(64 * len, &operands, launch, expected)?, [elements, 0]))
}
