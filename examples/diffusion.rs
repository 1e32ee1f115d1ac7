//! The tutorial's solver: heat spreads on a periodic square, whose rows are divided among the ranks.

use devmath::math::exp;
use devmath::{Context, Decomposition, Layout, Mpi, Sums, convert, index_along, max, sum};
use mpi::traits::Communicator;

const N: usize = 64;

fn main() -> anyhow::Result<()> {
    let universe = mpi::initialize().expect("MPI starts once");
    let world = universe.world();
    let ctx = Context::for_rank(Mpi::new(&world)?)?.with_sums(Sums::Exact);

    let parts = Decomposition::even(&[N, N], &[1, world.size() as usize]);
    let rows = parts.part(world.rank() as usize)?[1].clone(); // this rank's range along the second axis
    let (n, m) = (N as i64, rows.len() as i64);
    let (widths, periodic, corners) = ([1, 1], [true, true], false);
    let halo = ctx.halo(&parts, &widths, &periodic, corners)?;

    let u = ctx.array(&Layout::column_major(&[N + 2, rows.len() + 2])?, 0.0_f64)?;
    let next = ctx.array(&Layout::column_major(&[N, rows.len()])?, 0.0)?;
    let shifted = |i: i64, j: i64| u.section((1 + i..=n + i, 1 + j..=m + j));
    let (centre, west, east) = (shifted(0, 0)?, shifted(-1, 0)?, shifted(1, 0)?);
    let (south, north) = (shifted(0, -1)?, shifted(0, 1)?);

    let (x, y) = (index_along(0) - 32, index_along(1) + (rows.start as i64 - 32));
    ctx.run(centre.set(exp(convert::<f64, _, _>(x * x + y * y) / -50.0)))?;
    for _ in 0..100 {
        ctx.begin_halo(&halo, &[&u]).end()?;
        ctx.run(next.set(0.2 * (&centre + &west + &east + &south + &north)))?;
        ctx.run(centre.set(&next))?;
    }
    let (peak, heat) = ctx.run_global((max(&centre), sum(&centre)))?;
    if world.rank() == 0 {
        println!("peak {peak:.15}, heat {heat:.13}");
    }
    Ok(())
}
