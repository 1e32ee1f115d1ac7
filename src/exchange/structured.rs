//! Plans halos and pencil transposes. Both fill each rank's box of one decomposition from the boxes of another, so each
//! rank works out its blocks by itself, an axis at a time.

use std::ops::RangeInclusive;

use super::blocks::{Block, Blocks};
use super::decomposition::Cuts;
use super::post::{Partners, Share};
use crate::layout::{PerAxis, Section};
use crate::{Error, ErrorKind, Result};

/// The most times that a halo may go around a periodic axis, and the most blocks of a plan.
const MOST_LAPS: usize = 64;
const MOST_BLOCKS: usize = 1 << 22;

#[derive(Hash)]
pub struct Filling<'a> {
    pub to: &'a Cuts,
    pub from: &'a Cuts,
    /// Along each axis, the ghost cells on each side of both arrays, and whether they wrap around.
    pub ghosts: PerAxis<(usize, bool)>,
    /// The numbers of axes along which a block that is filled may lie among the ghost cells.
    pub ghostly_axes: RangeInclusive<usize>,
    pub is_row_major: bool,
}

/// Neighbouring indices that one part of an axis gets from one other. Each pair is the receiver's, and then the sender's.
#[derive(Clone, Copy)]
struct Stretch {
    parts: [usize; 2],
    offsets: [usize; 2],
    len: usize,
    is_ghost: bool,
}

const RECEIVER: usize = 0;
const SENDER: usize = 1;

impl Filling<'_> {
    pub fn plan(&self, rank: usize) -> Result<(Partners, Blocks)> {
        let cuts = [self.to, self.from];
        let places = cuts.map(|cuts| cuts.place(rank));
        let shapes = [RECEIVER, SENDER].map(|side| {
            let axes = cuts[side].0.iter().zip(&places[side]).zip(&self.ghosts);
            axes.map(|((starts, &part), (width, _))| {
                (starts[part + 1] - starts[part]).saturating_add(width.saturating_mul(2))
            })
            .collect()
        });
        self.check_sizes(&shapes)?;
        let axes = 0..self.ghosts.len();
        let received = Vec::from_iter(axes.clone().map(|axis| self.stretches(axis, places[RECEIVER][axis])));
        let sent = Vec::from_iter(axes.map(|axis| {
            let all = (0..self.to.0[axis].len() - 1).flat_map(|part| self.stretches(axis, part));
            all.filter(|stretch| stretch.parts[SENDER] == places[SENDER][axis]).collect()
        }));
        let (mut received, mut sent) = (self.boxes(&received, SENDER)?, self.boxes(&sent, RECEIVER)?);
        sent.retain(|(peer, _)| *peer != rank);
        let own = received.extract_if(.., |(peer, _)| *peer == rank);
        let mut own = Vec::from_iter(
            own.map(|(_, stretches)| [RECEIVER, SENDER].map(|side| block(&stretches, side, 0))),
        );
        own.sort_by(|[one, _], [other, _]| one.shape.cmp(&other.shape));
        let ((to, sent), (from, received)) = (messages(&sent, SENDER), messages(&received, RECEIVER));
        Ok((
            Partners { sent: to, received: from },
            Blocks { shapes, sent, received, own, is_row_major: self.is_row_major },
        ))
    }

    fn check_sizes(&self, shapes: &[PerAxis<usize>; 2]) -> Result<()> {
        let refusal = |message: String| Err(Error::new(ErrorKind::LimitExceeded, message));
        for (axis, (&(width, wraps), extent)) in self.ghosts.iter().zip(self.to.shape()).enumerate() {
            if wraps && extent > 0 && width > MOST_LAPS * extent {
                return refusal(format!(
                    "a width of {width} goes more than {MOST_LAPS} times around the {extent} elements of axis {axis}, counted from 0"
                ));
            }
        }
        let is_too_large = |shape: &&PerAxis<usize>| {
            Section::volume(shape).is_none() || shape.iter().any(|&extent| extent > 1 << 60)
        };
        match shapes.iter().find(is_too_large) {
            Some(shape) => {
                refusal(format!("this rank's arrays would have the shape {shape:?}, which overflows 64 bits"))
            }
            None => Ok(()),
        }
    }

    /// What one part of an axis gets, from its lowest index up.
    fn stretches(&self, axis: usize, part: usize) -> Vec<Stretch> {
        let (starts, (width, wraps)) = (&self.from.0[axis], self.ghosts[axis]);
        let [first, end, extent, margin] =
            [self.to.0[axis][part], self.to.0[axis][part + 1], starts[starts.len() - 1], width]
                .map(|n| n as i64);
        let mut stretches = Vec::new();
        for (mut index, mut stop, is_ghost) in
            [(first - margin, first, true), (first, end, false), (end, end + margin, true)]
        {
            if !wraps || extent == 0 {
                (index, stop) = (index.max(0), stop.min(extent));
            }
            while index < stop {
                let wrapped = index.rem_euclid(extent) as usize;
                let owner = starts.partition_point(|&start| start <= wrapped) - 1;
                let len = (starts[owner + 1] - wrapped).min((stop - index) as usize);
                let offsets = [(index - first + margin) as usize, wrapped - starts[owner] + width];
                stretches.push(Stretch { parts: [part, owner], offsets, len, is_ghost });
                index += len as i64;
            }
        }
        stretches
    }

    /// Each choice of a stretch along every axis, by the rank on one side of it. Two ranks list theirs in the same order.
    fn boxes(&self, axes: &[Vec<Stretch>], side: usize) -> Result<Vec<(usize, PerAxis<Stretch>)>> {
        let count = axes.iter().map(Vec::len).fold(1, usize::saturating_mul);
        if count > MOST_BLOCKS {
            let message =
                format!("this rank would move {count} blocks, more than the limit of {MOST_BLOCKS}");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        let choice = |mut number: usize| {
            let mut next = |stretches: &Vec<Stretch>| {
                let stretch = stretches[number % stretches.len()];
                number /= stretches.len();
                stretch
            };
            axes.iter().map(&mut next).collect::<PerAxis<_>>()
        };
        let is_filled = |chosen: &PerAxis<Stretch>| {
            self.ghostly_axes.contains(&chosen.iter().filter(|one| one.is_ghost).count())
        };
        let rank =
            |chosen: &[Stretch]| [self.to, self.from][side].rank(chosen.iter().map(|one| one.parts[side]));
        let mut boxes =
            Vec::from_iter((0..count).map(choice).filter(is_filled).map(|chosen| (rank(&chosen), chosen)));
        boxes.sort_by_key(|&(peer, _)| peer);
        Ok(boxes)
    }
}

fn block(stretches: &[Stretch], side: usize, place: usize) -> Block {
    Block {
        corner: stretches.iter().map(|one| one.offsets[side]).collect(),
        shape: stretches.iter().map(|one| one.len).collect(),
        place,
    }
}

/// One message for each rank, with all of its boxes.
fn messages(boxes: &[(usize, PerAxis<Stretch>)], side: usize) -> (Vec<Share>, Vec<Block>) {
    let (mut shares, mut blocks, mut place) = (Vec::new(), Vec::new(), 0);
    for of_peer in boxes.chunk_by(|one, other| one.0 == other.0) {
        let start = place;
        for (_, stretches) in of_peer {
            blocks.push(block(stretches, side, place));
            place += stretches.iter().map(|one| one.len).product::<usize>();
        }
        shares.push((of_peer[0].0, start..place));
    }
    blocks.sort_by(|one, other| one.shape.cmp(&other.shape));
    (shares, blocks)
}
