//! Planning and merging on many ranks. These counts are the ones in docs/ranks.md.

use std::sync::atomic::Ordering::Relaxed;

use devmath::{Combine, Context, Decomposition, Layout};

use crate::threads::{self, Thread, Transport};
use crate::trial::{Check, Trial, ensure, ensure_eq};

/// The messages that some work sends, and their bytes.
fn counted<T>(thread: &Thread, work: impl FnOnce() -> devmath::Result<T>) -> Check<(T, [usize; 2])> {
    thread.sent.iter().for_each(|count| count.store(0, Relaxed));
    Ok((work()?, thread.sent.each_ref().map(|count| count.load(Relaxed))))
}

/// A periodic cube of `side`³ ranks, each with 4³ points.
fn on_a_cube(side: usize, [merged_bytes, most_planning_bytes]: [usize; 2]) {
    let (ctx, size) = (Context::new("reference").unwrap(), side.pow(3));
    let work = |ctx: &Context, thread: &Thread| {
        let (rank, parts) = (thread.rank, Decomposition::even(&[4 * side; 3], &[side; 3]));
        let x = ctx.upload(&[rank as f64])?;
        ensure_eq(
            "the sums",
            ctx.glsc3_many(&x, &[&ctx.upload(&[2.0])?; 30], &ctx.upload(&[1.0])?)?,
            vec![(size * (size - 1)) as f64; 30],
        )?;
        ensure_eq("the bytes of 30 sums", thread.collective_bytes.load(Relaxed), merged_bytes)?;

        let (plan, planning) = counted(thread, || ctx.halo(&parts, &[1; 3], &[true; 3], true))?;
        let u = ctx.array(&Layout::column_major(&[6; 3])?, rank as f64)?;
        let ((), sent) = counted(thread, || ctx.begin_halo(&plan, &[&u]).end())?;
        ensure_eq("a halo's messages", (planning, sent), ([0, 0], [26, 8 * 152]))?;
        let place = Vec::from_iter(parts.part(rank)?.iter().map(|range| range.start / 4));
        let before = place.iter().fold(0, |rank, part| rank * side + (part + side - 1) % side);
        ensure_eq("the first corner", ctx.download(&u)?[0], before as f64)?;

        // An element of order 3 shares its faces with its neighbours.
        let indices = |point: usize| [point % 4, point / 4 % 4, point / 16];
        let id = |point| {
            indices(point)
                .iter()
                .zip(&place)
                .fold(0, |id, (index, part)| id * 3 * side + (3 * part + index) % (3 * side))
                as i64
        };
        let (plan, [messages, bytes]) =
            counted(thread, || ctx.gather_scatter(&Vec::from_iter((0..64).map(id))))?;
        ensure_eq("the messages of planning", messages, 2 * size.ilog2() as usize + 26)?;
        ensure(bytes <= most_planning_bytes, format_args!("planning sent {bytes} bytes"))?;
        let w = ctx.upload(&[1.0; 64])?;
        let ((), sent) = counted(thread, || ctx.begin_gather_scatter(&plan, Combine::Add, &[&w]).end())?;
        ensure_eq("a gather-scatter's messages", sent, [26, 8 * 152])?;
        let copies =
            |point| indices(point).map(|index| if index % 3 == 0 { 2.0 } else { 1.0 }).iter().product();
        ensure_eq("the multiplicities", ctx.download(&w)?, (0..64).map(copies).collect())?;

        let across = size.isqrt();
        let [along_x, along_y] =
            [[1, across, across], [across, 1, across]].map(|grid| Decomposition::even(&[across; 3], &grid));
        let plan = ctx.pencils(&along_y, &along_x)?;
        let [to, from] = [[1, across, 1], [across, 1, 1]]
            .map(|shape| ctx.array(&Layout::column_major(&shape)?, rank as f64));
        let (to, from) = (to?, from?);
        let ((), sent) = counted(thread, || ctx.begin_pencils(&plan, &[&to], &[&from]).end())?;
        ensure_eq("a transpose's messages", sent, [across - 1, 8 * (across - 1)])?;
        ensure_eq(
            "the pencil",
            ctx.download(&to)?,
            (0..across).map(|y| (y * across + rank % across) as f64).collect(),
        )
    };
    let outcome =
        threads::run(&Trial::new("scale", &ctx, &ctx, usize::MAX), (size, 0), Transport::WHOLE, &work);
    assert!(outcome.is_ok(), "{outcome:?}");
}

#[test]
fn on_64_ranks() {
    on_a_cube(4, [3184, 24_000]);
}

#[test]
fn on_4096_ranks() {
    on_a_cube(16, [6064, 48_000]);
}
