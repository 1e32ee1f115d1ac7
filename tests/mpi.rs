//! The `mpi` feature under a real launcher. Started by cargo, this starts itself on three ranks.

mod counting;

use std::process::Command;

use devmath::{Combine, Communicator as _, Context, Decomposition, ErrorKind, Mpi, Sums, max, sum};
use mpi::topology::Color;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

use crate::counting::ALLOCATIONS;

const ON_RANKS: &str = "on-ranks";
const CHECKING: &str = "checking";
const MOVING: &str = "moving";
const LONG: &str = "long";

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some(ON_RANKS) => return on_ranks(),
        Some(CHECKING) => return checking(),
        Some(MOVING) => return moving(),
        Some(LONG) => return long_message(),
        _ => {}
    }
    for (part, ranks) in [(ON_RANKS, "3"), (CHECKING, "3"), (MOVING, "4"), (LONG, "2")] {
        let flags = tempfile::tempdir().unwrap();
        // The deadline turns a rank that is left waiting into a failure.
        let mut launcher = Command::new("mpirun");
        launcher
            .args(["--oversubscribe", "--timeout", "300", "-n", ranks])
            .arg(std::env::current_exe().unwrap())
            .arg(part)
            .arg(flags.path());
        launcher.env("DEVMATH_CHECK_RANKS", if part == CHECKING { " On" } else { "" });
        assert!(launcher.status().expect("Open MPI's mpirun is installed").success(), "{part}");
    }
    // Another MPI's launcher leaves each process a world of its own.
    let alone =
        Command::new(std::env::current_exe().unwrap()).arg(CHECKING).env("PMI_SIZE", "2").output().unwrap();
    assert!(String::from_utf8_lossy(&alone.stderr).contains("MPI_COMM_WORLD has one"));
}

fn start() -> (mpi::environment::Universe, Context, usize) {
    let universe = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap().0;
    let ranks = Mpi::new(&universe.world()).unwrap();
    (universe, Context::new("host").unwrap().with_communicator(ranks.clone()), ranks.rank())
}

/// Without the mode, these calls would hang or abort.
fn checking() {
    let (_universe, ctx, rank) = start();
    let (plan, x) = (ctx.gather_scatter(&[0]).unwrap(), ctx.upload(&[1.0]).unwrap());
    let add = |fields: &[&devmath::Buffer<f64>]| ctx.begin_gather_scatter(&plan, Combine::Add, fields).end();
    let message = if rank == 2 { add(&[&x]) } else { ctx.glsum(&x).map(drop) }.unwrap_err().to_string();
    assert!(
        message.contains("rank 0 asks for 1 totals (Sum of f64), but rank 2 for gather-scatter"),
        "{message}"
    );
    let message = add(&[&x, &ctx.zeros(1).unwrap()][..1 + rank % 2]).unwrap_err().to_string();
    assert!(message.contains("rank 1 for gather-scatter 0 to add 2 fields of f64"), "{message}");
    let expected = if rank == 0 { ErrorKind::InvalidArgument } else { ErrorKind::OtherRank };
    assert_eq!(add(&[&x][..rank.min(1)]).unwrap_err().kind(), expected);
    add(&[&x]).unwrap();
    assert_eq!(ctx.glsum(&x).unwrap(), 9.0);
}

/// The others can finish only if rank 0 moves its messages, though it calls nothing but a local routine. Files tell it when
/// they have, since a message would move the rest.
fn moving() {
    let (_universe, ctx, rank) = start();
    let (plan, x) = (ctx.gather_scatter(&Vec::from_iter(0..100_000)).unwrap(), ctx.zeros(1).unwrap());
    let w = ctx.upload(&vec![1.0; 100_000]).unwrap();
    let flag = |name: String| std::path::Path::new(&std::env::args().nth(2).unwrap()).join(name);
    let work_until = |name: String| {
        while !flag(name.clone()).exists() {
            ctx.cadd(&x, 1.0).unwrap();
            std::thread::yield_now();
        }
    };
    let take_turns = |name: &str, begin: &dyn Fn() -> Box<dyn FnOnce()>| {
        if rank > 0 {
            work_until(format!("{name}0"));
            begin()();
            return std::fs::write(flag(format!("{name}{rank}")), "").unwrap();
        }
        let end = begin();
        std::fs::write(flag(format!("{name}0")), "").unwrap();
        (1..4).for_each(|other| work_until(format!("{name}{other}")));
        end();
    };
    take_turns("exchange", &|| {
        let exchange = ctx.begin_gather_scatter(&plan, Combine::Add, &[&w]);
        Box::new(|| exchange.end().unwrap())
    });
    take_turns("collective", &|| {
        let pending = ctx.start_global(sum(&w)).unwrap();
        Box::new(|| assert_eq!(pending.wait().unwrap(), 1.6e6))
    });
}

/// One rank gives the other more bytes than an `int` can count.
fn long_message() {
    const LEN: usize = (1 << 28) + 3;
    let (universe, ctx, rank) = start();
    let plan = ctx.pencils(&Decomposition::new(&[[0, LEN]]), &Decomposition::new(&[[LEN, 0]])).unwrap();
    let [dst, src] = [rank, 1 - rank].map(|has| ctx.zeros::<i64>(has * LEN).unwrap());
    let places = [0, (1 << 27) - 1, 1 << 27, LEN - 1];
    for place in places.into_iter().filter(|_| rank == 0) {
        ctx.upload_into(&src.view(place..=place).unwrap(), &[1 + place as i64]).unwrap();
    }
    // The sender's end must not need the receiver's.
    let mut exchange = Some(ctx.begin_pencils(&plan, &[&dst], &[&src]));
    exchange.take_if(|_| rank == 0).into_iter().for_each(|exchange| exchange.end().unwrap());
    universe.world().barrier();
    exchange.into_iter().for_each(|exchange| exchange.end().unwrap());
    for place in places.into_iter().filter(|_| rank == 1) {
        assert_eq!(ctx.download(&dst.view(place..=place).unwrap()).unwrap(), [1 + place as i64]);
    }
}

fn on_ranks() {
    let universe = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap().0;
    let world = universe.world();
    let (rank, ranks) = (world.rank() as usize, Mpi::new(&world).unwrap());
    assert_eq!((ranks.size(), ranks.local_rank()), (3, Some(rank)));
    let ctx = Context::new("host").unwrap().with_communicator(ranks).with_sums(Sums::Exact);
    let x = ctx.upload([&[1e100, 1.0][..], &[], &[-1e100]][rank]).unwrap();
    assert_eq!(ctx.run_global((sum(&x), max(&x))).unwrap(), (1.0, 1e100));

    // Rank 1 starts only after rank 0 has, so the start cannot have waited for it.
    if rank == 1 {
        world.process_at_rank(0).receive::<u8>();
    }
    let (first, second) = (ctx.start_global(sum(&x)).unwrap(), ctx.start_global(max(&x)).unwrap());
    if rank == 0 {
        world.process_at_rank(1).send(&0_u8);
    }
    assert_eq!((second.wait().unwrap(), first.wait().unwrap()), (1e100, 1.0));
    drop(ctx.start_global(sum(&x)).unwrap());

    let y = ctx.zeros(x.len() + usize::from(rank == 2)).unwrap();
    let expected = if rank == 2 { ErrorKind::LengthMismatch } else { ErrorKind::OtherRank };
    assert_eq!(ctx.glsc2(&x, &y).unwrap_err().kind(), expected);
    let pending = ctx.start_global(sum(&x * &y)).unwrap();
    world.barrier();
    assert_eq!(pending.wait().unwrap_err().kind(), expected);

    let ordered = ctx.with_sums(Sums::Ordered);
    let terms = ctx.upload(&[[1e100, -1e100, 1.0][rank]]).unwrap();
    assert_eq!(
        [ordered.glsum(&terms).unwrap(), ordered.start_global(sum(&terms)).unwrap().wait().unwrap()],
        [1.0; 2]
    );

    // A long message waits for its receiver, which here has refused its field and does not know the length.
    let (plan, w) =
        (ctx.gather_scatter(&Vec::from_iter(0..100_000)).unwrap(), ctx.zeros::<f32>(100_000).unwrap());
    let refused =
        ctx.begin_gather_scatter(&plan, Combine::Add, &[&w.view(usize::from(rank == 2)..).unwrap()]);
    // Its partners end before a barrier, and it ends after that.
    let early = if rank == 2 { Err(refused) } else { Ok(refused.end()) };
    world.barrier();
    assert_eq!(early.unwrap_or_else(|refused| refused.end()).unwrap_err().kind(), expected);
    ctx.cfill(&w, 1.0 + rank as f32).unwrap();
    ctx.begin_gather_scatter(&plan, Combine::Multiply, &[&w]).end().unwrap();
    assert_eq!(ctx.download(&w).unwrap(), [6.0; 100_000]);

    let halo = ctx.halo(&Decomposition::even(&[3 * 99_998], &[3]), &[1], &[true], false).unwrap();
    let allocations = [(); 3].map(|()| {
        let before = ALLOCATIONS.get();
        ctx.begin_halo(&halo, &[&w]).end().unwrap();
        ctx.begin_gather_scatter(&plan, Combine::Max, &[&w]).end().unwrap();
        ALLOCATIONS.get() - before
    });
    assert!(allocations[0] > 0 && allocations[1..] == [0, 0], "{allocations:?}");

    let parity = world.split_by_color(Color::with_value(world.rank() % 2)).unwrap();
    let part = ctx.with_communicator(Mpi::new(&parity).unwrap());
    drop(parity);
    assert_eq!(part.glsum(&ctx.upload(&[10_i32]).unwrap()).unwrap(), [20, 10, 20][rank]);

    let off_main = std::thread::scope(|scope| scope.spawn(|| ctx.glsum(&x)).join().unwrap());
    assert!(off_main.unwrap_err().to_string().contains("only the main thread"));
    drop(universe);
    assert!(ctx.glsum(&x).unwrap_err().to_string().contains("finalized"));
}
