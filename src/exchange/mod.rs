//! Exchanges between ranks. Gather-scatter, halos and pencil transposes are three ways to plan the same one.

mod blocks;
mod combining;
mod decomposition;
mod flight;
mod groups;
mod plan;
mod post;
mod sharing;
mod structured;
mod wire;

use std::fmt;
use std::sync::Arc;

pub use self::combining::Combine;
pub use self::decomposition::Decomposition;
pub use self::flight::Exchange;
use self::groups::Groups;
use self::plan::{Packing, Plan};
use self::sharing::Entries;
use self::structured::Filling;
use crate::buffer::View;
use crate::{Buffer, Context, Element, Error, ErrorKind, Number, Result, Variable};

macro_rules! plans {
    ($($(#[$about:meta])* $name:ident,)*) => {
        $(
            $(#[$about])*
            #[derive(Clone)]
            pub struct $name(Arc<Plan>);

            impl fmt::Debug for $name {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    self.0.describe(f, stringify!($name))
                }
            }

            impl From<$name> for AnyPlan {
                fn from(plan: $name) -> Self {
                    Self(plan.0)
                }
            }
        )*
    };
}

plans! {
    /// Which elements, on all ranks, are copies of one another. [`Context::gather_scatter`] makes it.
    #[doc(alias("gs_op", "gslib", "dssum"))]
    GatherScatter,
    /// Where a rank's ghost cells come from. [`Context::halo`] makes it.
    #[doc(alias = "ghost")]
    Halo,
    /// The way from one decomposition of an array to another. [`Context::pencils`] makes it.
    #[doc(alias("2decomp", "alltoall"))]
    Pencils,
}

/// Any of the three, for devmath's own bindings.
#[derive(Clone)]
pub struct AnyPlan(Arc<Plan>);

impl GatherScatter {
    /// For each element, whether another rank has its id too. Only those are read when an exchange begins.
    pub fn is_shared(&self) -> Result<Vec<bool>> {
        AnyPlan::from(self.clone()).is_shared()
    }
}

impl AnyPlan {
    /// As [`GatherScatter::is_shared`].
    pub fn is_shared(&self) -> Result<Vec<bool>> {
        match &self.0.packing {
            Packing::Groups(groups) => groups.is_shared(&self.0.context),
            Packing::Blocks(_) => {
                Err(Error::new(ErrorKind::InvalidArgument, format_args!("a {} has no ids", self.0.name)))
            }
        }
    }
}

const PENCILS: &str = "pencil transpose";

/// The inputs of an exchange that reads the arrays which it sets.
const IN_PLACE: Option<std::iter::Empty<&View>> = None;

fn views<'a, T>(buffers: &'a [&'a Buffer<T>]) -> impl Iterator<Item = &'a View> + Clone {
    buffers.iter().map(|buffer| &buffer.untyped)
}

/// # Exchanges between ranks
///
/// Making a plan is collective, and fails on all ranks or on none. Every rank then begins the plan's exchanges in the same
/// order, with as many fields of one type, though each waits only for its own partners. All of it works on one rank too.
impl Context {
    /// Plans a gather-scatter from the global id of each of this rank's elements. A negative id takes no part.
    ///
    /// An id's copies are combined by rank, and within a rank by position.
    ///
    /// ```
    /// # let ctx = devmath::Context::from_env()?;
    /// let shared = ctx.gather_scatter(&[7, 8, 8, -1, -1])?;
    /// let w = ctx.upload(&[1.0, 2.0, 4.0, 8.0, 16.0])?;
    /// ctx.begin_gather_scatter(&shared, devmath::Combine::Add, &[&w]).end()?;
    /// assert_eq!(ctx.download(&w)?, [1.0, 6.0, 6.0, 8.0, 16.0]);
    /// # Ok::<(), devmath::Error>(())
    /// ```
    pub fn gather_scatter(&self, ids: &[impl Copy + Into<i64>]) -> Result<GatherScatter> {
        self.plan_groups(ids.len(), Entries::new(ids, None))
    }

    /// The same, but copies are combined by their keys first. If an id's keys differ, no division among ranks changes a bit.
    pub fn gather_scatter_by_keys(
        &self,
        ids: &[impl Copy + Into<i64>],
        keys: &[i64],
    ) -> Result<GatherScatter> {
        self.plan_groups(ids.len(), Entries::new(ids, Some(keys)))
    }

    /// Plans the filling of `widths` ghost cells on both sides of each axis of a rank's part. They may reach past its
    /// neighbours. Beyond the ends of an axis that is not `periodic` they stay as they are, and so do those that are ghosts
    /// along several axes, unless `corners` is set.
    pub fn halo(
        &self,
        parts: &Decomposition,
        widths: &[usize],
        periodic: &[bool],
        corners: bool,
    ) -> Result<Halo> {
        let filling = parts.among(self.place().1).and_then(|cuts| {
            let axes = cuts.0.len();
            if [widths.len(), periodic.len()] != [axes; 2] {
                let message = format!(
                    "the decomposition has {axes} axes, but `widths` has {} and `periodic` has {}",
                    widths.len(),
                    periodic.len()
                );
                return Err(Error::new(ErrorKind::LengthMismatch, message));
            }
            let ghosts = widths.iter().copied().zip(periodic.iter().copied()).collect();
            Ok(Filling {
                to: cuts,
                from: cuts,
                ghosts,
                ghostly_axes: 1..=if corners { axes } else { 1 },
                is_row_major: parts.is_row_major,
            })
        });
        self.plan_blocks("halo", filling).map(Halo)
    }

    /// Plans the move of an array from one decomposition to another, such as from pencils along x to pencils along y.
    pub fn pencils(&self, to: &Decomposition, from: &Decomposition) -> Result<Pencils> {
        let (size, is_row_major) = (self.place().1, from.is_row_major);
        let filling = to.among(size).and_then(|to| {
            let from = from.among(size)?;
            if to.shape() != from.shape() {
                let message = format!(
                    "`to` cuts an array of the shape {:?}, but `from` one of {:?}",
                    to.shape(),
                    from.shape()
                );
                return Err(Error::new(ErrorKind::LengthMismatch, message));
            }
            Ok(Filling {
                to,
                from,
                ghosts: to.0.iter().map(|_| (0, false)).collect(),
                ghostly_axes: 0..=0,
                is_row_major,
            })
        });
        self.plan_blocks(PENCILS, filling).map(Pencils)
    }

    /// Begins to set every copy of an id to the combination of all its copies, in each of the contiguous fields.
    ///
    /// Elements whose ids other ranks have too are read now, and must stay as they are. The others are read at the end.
    pub fn begin_gather_scatter<T: Number>(
        &self,
        plan: &GatherScatter,
        how: Combine,
        fields: &[&Buffer<T>],
    ) -> Exchange {
        Exchange::begin(self, &plan.0, how, Ok(views(fields)), IN_PLACE)
    }

    /// Begins to fill the ghost cells of [arrays](crate::Array) in any layouts, whose shape is the rank's part with them.
    ///
    /// All else is read now. Until the end, the ghost cells are undefined.
    pub fn begin_halo<T: Element>(&self, plan: &Halo, fields: &[&Buffer<T>]) -> Exchange {
        Exchange::begin(self, &plan.0, Combine::Add, Ok(views(fields)), IN_PLACE)
    }

    /// Begins to set each of the `dst` arrays, in any layouts, to this rank's part of the one that all ranks' `src` make up.
    ///
    /// The sources are read now. Until the end, the destinations are undefined.
    pub fn begin_pencils<T: Element>(
        &self,
        plan: &Pencils,
        dst: &[&Buffer<T>],
        src: &[&Buffer<T>],
    ) -> Exchange {
        Exchange::begin(self, &plan.0, Combine::Add, Ok(views(dst)), Some(views(src)))
    }

    /// Any exchange, on arrays of any type. A binding that has refused them still takes part. Only pencils have sources.
    #[doc(hidden)]
    pub fn begin_any(
        &self,
        plan: &AnyPlan,
        how: Combine,
        fields: Result<(&[Variable], Option<&[Variable]>)>,
    ) -> Exchange {
        fn view(variable: &Variable) -> &View {
            &variable.view
        }
        let fields = fields.and_then(|fields| match (plan.0.name == PENCILS, fields.1) {
            (true, Some(_)) | (false, None) => Ok(fields),
            _ => Err(Error::new(
                ErrorKind::InvalidArgument,
                "a pencil transpose needs sources, and nothing else takes any",
            )),
        });
        let inputs = fields.as_ref().ok().and_then(|fields| fields.1).map(|inputs| inputs.iter().map(view));
        Exchange::begin(self, &plan.0, how, fields.map(|fields| fields.0.iter().map(view)), inputs)
    }

    /// Takes part in the other ranks' planning, for a binding that has refused its arguments.
    #[doc(hidden)]
    pub fn refuse_plan(&self, name: &'static str, error: Error) -> Error {
        Plan::new(self, name, ((), Err(error)), |never: std::convert::Infallible, _| match never {})
            .err()
            .expect("it has been refused")
    }

    /// This rank, and the number of ranks.
    fn place(&self) -> (usize, usize) {
        self.peers().map_or((0, 1), |peers| (peers.rank(), peers.size()))
    }

    fn plan_groups(&self, len: usize, entries: Result<Entries<'_>>) -> Result<GatherScatter> {
        let plan = Plan::new(self, "gather-scatter", ((), entries), |entries, wire| {
            let (partners, tables) = entries.plan(wire)?;
            Ok((partners, Packing::Groups(Groups::new(self, len, tables)?)))
        });
        plan.map(GatherScatter)
    }

    fn plan_blocks(&self, name: &'static str, filling: Result<Filling<'_>>) -> Result<Arc<Plan>> {
        Plan::new(
            self,
            name,
            (filling.as_ref().ok(), filling.as_ref().map_err(Error::clone)),
            |filling, _| {
                filling.plan(self.place().0).map(|(partners, blocks)| (partners, Packing::Blocks(blocks)))
            },
        )
    }
}
