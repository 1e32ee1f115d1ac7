//! Gather-scatter, against a loop over all ranks' entries.

use std::collections::{HashMap, HashSet};

use devmath::hal::BinaryOp;
use devmath::{Buffer, Combine, Number, Result};

use super::transport;
use crate::sample::{Sample, Values, expect};
use crate::threads::{self, Transport};
use crate::trial::{Check, Trial, ensure_eq};

fn serial<T: Number>(ids: &[i64], keys: &[i64], values: &[T], op: BinaryOp) -> Vec<T> {
    let (mut order, mut totals) = (Vec::from_iter(0..ids.len()), HashMap::new());
    order.sort_by_key(|&entry| keys[entry]);
    for entry in order {
        totals
            .entry(ids[entry])
            .and_modify(|total| *total = T::binary(op, *total, values[entry]))
            .or_insert(values[entry]);
    }
    ids.iter().zip(values).map(|(id, &own)| if *id < 0 { own } else { totals[id] }).collect()
}

pub fn random<T: Number + Sample>(trial: &mut Trial<'_>) -> Check {
    let all = [
        (Combine::Add, BinaryOp::Add),
        (Combine::Multiply, BinaryOp::Mul),
        (Combine::Min, BinaryOp::Min),
        (Combine::Max, BinaryOp::Max),
    ];
    let operations = &all[..4 / T::DTYPE.parts()];
    for (round, len) in trial.allowed([0, 1, 9, 37, 38, 39, 700, 3000]).into_iter().enumerate() {
        let (size, has_keys, rng) = (1 + round % 5, round % 3 == 1, &mut trial.rng);
        let mut cuts = Vec::from_iter((1..size).map(|_| rng.usize(..=len)).chain([0, len]));
        cuts.sort_unstable();
        if size > 3 {
            cuts[2] = cuts[1];
        }
        let ids = Vec::from_iter((0..len).map(|_| rng.i64(-2..=len as i64 / 3) * [1, 1 << 45][round % 2]));
        let keys = Vec::from_iter((0..len).map(|_| if has_keys { rng.i64(-3..3) } else { 0 }));
        let fields =
            [Values::Ordinary, Values::Special, Values::Small].map(|values| values.draw::<T>(rng, len));
        trial.trying(format_args!("cuts {cuts:?}"));
        threads::run(trial, (size, size - 1), transport(round), &|ctx, thread| {
            let part = cuts[thread.rank]..cuts[thread.rank + 1];
            let plan = match has_keys {
                true => ctx.gather_scatter_by_keys(&ids[part.clone()], &keys[part.clone()]),
                false => ctx.gather_scatter(&ids[part.clone()]),
            }?;
            let others = HashSet::<&i64>::from_iter(ids[..part.start].iter().chain(&ids[part.end..]));
            let is_shared = ids[part.clone()].iter().map(|id| *id >= 0 && others.contains(id));
            ensure_eq("the shared elements", plan.is_shared()?, is_shared.collect())?;
            for (&(how, op), count) in operations.iter().zip([2, 3, 2, 2]) {
                let own = fields[..count]
                    .iter()
                    .map(|field| ctx.upload(&field[part.clone()]))
                    .collect::<Result<Vec<Buffer<T>>>>()?;
                ctx.begin_gather_scatter(&plan, how, &Vec::from_iter(&own)).end()?;
                for (own, field) in own.iter().zip(&fields) {
                    let expected = &serial(&ids, &keys, field, op)[part.clone()];
                    ctx.download(own)?.into_iter().zip(expected).try_for_each(|(found, &expected)| {
                        expect(format_args!("{how:?}"), found, expected)
                    })?;
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Two exchanges of one plan are under way, on two streams, while what no other rank has is computed. They end in any order.
pub fn overlapped(trial: &mut Trial<'_>) -> Check {
    threads::run(trial, (3, 1), Transport::WHOLE, &|ctx, thread| {
        let rank = thread.rank as i32;
        let plan = ctx.gather_scatter(&[0, 10 + rank, 10 + rank])?;
        let (u, v, aside) =
            (ctx.upload(&[1 + rank, 0, 0])?, ctx.upload(&[10 * rank, 1, 2])?, ctx.on(&ctx.create_stream()?));
        let mut both = vec![
            ctx.begin_gather_scatter(&plan, Combine::Add, &[&u]),
            aside.begin_gather_scatter(&plan, Combine::Max, &[&v]),
        ];
        ctx.cfill(&u.view(1..)?, 4)?;
        both.rotate_left(thread.rank % 2);
        both.into_iter().try_for_each(|exchange| exchange.end())?;
        ensure_eq("the fields", [ctx.download(&u)?, ctx.download(&v)?], [vec![6, 8, 8], vec![20, 2, 2]])?;
        drop(ctx.begin_gather_scatter(&plan, Combine::Add, &[&u]));
        ensure_eq("the field after an exchange that was dropped", ctx.download(&u)?, vec![18, 16, 16])
    })
}
