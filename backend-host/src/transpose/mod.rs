//! Transposed copies on the host.
//!
//! A copy that is contiguous along some axis on each side is seen as a [`Matrix`] and turned in vector
//! registers. If it fits in the caches, ordinary stores write it ([`cached`]). If not, streaming stores do: from tiles that pass
//! in whole lines ([`piped`]), from narrow bands ([`direct`], [`carried`]), or through a buffer ([`staged`], [`shelved`]). Cells that do not
//! fill lanes evenly are [`moved`]. A copy whose axes are too short for all that is cut into [`Boxes`]. Any other, any that is too small to
//! repay the set-up, and one of long cells between gaps goes through [`Strided`]. On Zen, [`Flows`] take the place of any of these where they seem quicker.
//! A [`zip`] interleaves or parts a few components: straight into the destination if that fits in the caches ([`Zipped`]), and else in flows or boxes.

mod axes;
mod bands;
mod boxed;
mod boxes;
mod cached;
mod carried;
mod direct;
mod flows;
mod gathered;
mod lines;
mod matrix;
mod moved;
mod outlet;
mod piped;
mod shelved;
mod span;
mod staged;
mod strided;
mod table;
#[cfg(test)]
mod tests;
mod tiling;
mod turn;
mod zip;
mod zipped;

use std::ops::Range;

use devmath_hal::{InstructionSet, Transpose};

pub use self::bands::Block;
use self::boxed::Way;
use self::boxes::{BOX_BYTES, Boxes, ROOMY_BOX_BYTES};
use self::flows::Flows;
use self::lines::LINE;
use self::matrix::{Matrix, Plan};
use self::strided::Strided;
pub use self::strided::{LEAD_BYTES, TILE_RANK, copy_tile, lead_of_rows};
use self::tiling::{LineTuning, MIN_CELLS, Route};
pub use self::turn::turn_strip;
use self::zipped::Zipped;
use crate::simd::bytes::Vector;
use crate::simd::{Vectors, with_vector};

/// The size of destination from which stores bypass the caches. Below it, the result may well stay
/// cached for whoever reads it next.
const STREAM_FROM_BYTES: usize = 8 << 20;

/// The cells from which a copy repays the tables of [`boxed`] and of [`flows`].
const TABLES_FROM_CELLS: usize = 16 << 10;

/// In the caches, cells of this size are copied one by one in half the time that boxes take.
const LONG_CACHED_CELL: usize = 48;

/// The tiles that each thread should have at least, so that all have about as much to do.
const TILES_PER_THREAD: usize = 16;

/// A copy cut into tiles that threads can take in any order.
pub struct Tiles {
    method: Method,
    vectors: Vectors,
    /// Whether the copy is too large for the caches.
    streaming: bool,
}

/// What a copy may use.
#[derive(Clone, Copy)]
struct Means {
    /// Whether the copy repays the tables of boxes and flows.
    tables: bool,
    may_zip: bool,
}

#[expect(clippy::large_enum_variant, reason = "a box would make small copies allocate")]
enum Method {
    Matrix(Matrix),
    Boxes(Boxes, Way),
    Flows(Box<Flows>),
    Strided(Strided),
    Zipped(Zipped),
}

impl Method {
    /// The [cycles](Flows::cycles) below which flows are mostly quicker, as timed on some hundred drawn shapes on Zen 3.
    fn most_flow_cycles(&self, cell: usize) -> f32 {
        let route = if let Self::Matrix(matrix) = self { Some(matrix.tiling.route) } else { None };
        match route {
            Some(Route::Direct) => 14.0,
            Some(Route::Carried(_) | Route::Shelved { .. }) => 22.0,
            _ if cell >= 4 || matches!(self, Self::Boxes(_, Way::Zipped)) => 36.0,
            _ => 48.0,
        }
    }
}

/// Gives `None` unless such vectors make up lines.
fn line_tuning<V: Vector>(tile_bytes: usize) -> Option<LineTuning> {
    (V::Line::BYTES == LINE).then_some(LineTuning { tile_bytes, core: V::CORE })
}

/// AVX-512 zips with AVX2's vectors.
fn may_zip(vectors: Vectors) -> bool {
    with_vector!(vectors.narrowed(), V => V::SHUFFLES)
}

/// Gives `None` if the copy's `matrix` is quicker, or no boxes suit it.
fn boxes(transpose: &Transpose, matrix: Option<&Matrix>, plan: Plan, may_zip: bool) -> Option<(Boxes, Way)> {
    let sized =
        |room| Boxes::new(transpose, room).and_then(|boxes| Way::of(&boxes, may_zip).map(|way| (boxes, way)));
    let (boxes, way) = match matrix.filter(|matrix| !matrix.is_awkward()) {
        None => sized(BOX_BYTES),
        Some(matrix) if matrix.has_hollow_strips() => {
            sized(BOX_BYTES).filter(|(boxes, _)| boxes.is_one_run_to_long_ones())
        }
        Some(matrix) if matrix.has_hollow_lanes() => sized(BOX_BYTES).filter(|&(_, way)| way == Way::Zipped),
        Some(_) => None,
    }?;
    let has_room = plan.is_for_zen() && matches!(way, Way::Gathered | Way::Zipped);
    let roomy = has_room.then(|| sized(ROOMY_BOX_BYTES)).flatten().filter(|&(_, roomy)| roomy == way);
    roomy.or(Some((boxes, way)))
}

impl Tiles {
    pub fn new(
        transpose: &Transpose,
        instructions: InstructionSet,
        threads: usize,
        prefetches_deeply: bool,
    ) -> Self {
        let bytes = transpose.element_count() * transpose.element_size();
        let (vectors, plan) = if bytes < STREAM_FROM_BYTES {
            (Vectors::Of(instructions), Plan::Cached)
        } else {
            let vectors = Vectors::for_streaming(instructions, prefetches_deeply);
            let line_tuning =
                with_vector!(vectors, V => line_tuning::<V>(bytes / threads / TILES_PER_THREAD));
            (vectors, line_tuning.map_or(Plan::Streamed, Plan::InLines))
        };
        let cell = axes::cell(transpose);
        let is_long = matches!(plan, Plan::Cached) && cell >= LONG_CACHED_CELL;
        let tables = !is_long && bytes / TABLES_FROM_CELLS >= cell;
        Self::planned(transpose, vectors, plan, Means { tables, may_zip: may_zip(vectors) })
    }

    fn planned(transpose: &Transpose, vectors: Vectors, plan: Plan, means: Means) -> Self {
        let streaming = !matches!(plan, Plan::Cached);
        if streaming && Strided::is_quickest(transpose, plan) {
            return Self { method: Method::Strided(Strided::new(transpose, plan)), vectors, streaming };
        }
        let tries_zip = !streaming && means.may_zip && transpose.element_count() >= MIN_CELLS;
        let zipped = tries_zip.then(|| Zipped::new(transpose)).flatten();
        // AVX-512 keeps a matrix whose components fill its vector.
        let matrix = match &zipped {
            Some(zipped) if zipped.zip.width() < LINE || vectors.narrowed() == vectors => None,
            _ => Matrix::new(transpose, plan),
        };
        if let (Some(zipped), None) = (zipped, &matrix) {
            return Self { method: Method::Zipped(zipped), vectors: vectors.narrowed(), streaming };
        }
        let boxes = means.tables.then(|| boxes(transpose, matrix.as_ref(), plan, means.may_zip)).flatten();
        let (method, vectors) = match (boxes, matrix) {
            (Some((boxes, Way::Zipped)), _) => (Method::Boxes(boxes, Way::Zipped), vectors.narrowed()),
            (Some((boxes, way)), _) => (Method::Boxes(boxes, way), vectors),
            (_, Some(matrix)) if matches!(matrix.tiling.route, Route::Moved) => {
                (Method::Matrix(matrix), vectors.narrowed())
            }
            (_, Some(matrix)) => (Method::Matrix(matrix), vectors),
            _ => (Method::Strided(Strided::new(transpose, plan)), vectors),
        };
        if means.tables
            && plan.is_for_zen()
            && let Some(flows) = Flows::new(transpose)
            && flows.cycles < method.most_flow_cycles(flows.cell)
        {
            return Self { method: Method::Flows(flows.into()), vectors, streaming };
        }
        Self { method, vectors, streaming }
    }

    pub fn count(&self) -> usize {
        match &self.method {
            Method::Matrix(matrix) => matrix.tile_count(),
            Method::Boxes(boxes, _) => boxes.count(),
            Method::Flows(flows) => flows.count(),
            Method::Strided(strided) => strided.count(),
            Method::Zipped(zipped) => zipped.count(),
        }
    }

    /// # Safety
    /// The transpose is valid, the CPU has the instructions, and `tiles` lie below
    /// [`count`](Self::count).
    pub unsafe fn copy(&self, tiles: Range<usize>) {
        // SAFETY: the transpose is valid, the tiles are its own, and the CPU has this set and so its register.
        unsafe { with_vector!(self.vectors, V => self.copy_with::<V>(tiles)) }
    }

    /// # Safety
    /// As for [`copy`](Self::copy), and the CPU has `V`.
    unsafe fn copy_with<V: Vector>(&self, tiles: Range<usize>) {
        // SAFETY: the transpose is valid, the CPU has `V`, each route gets its own matrix, and the fence follows.
        unsafe {
            match &self.method {
                Method::Matrix(matrix) => match matrix.tiling.route {
                    Route::Cached => cached::copy::<V>(matrix, &mut tiles.map(|index| matrix.tile(index))),
                    Route::Carried(chains) if const { V::CORE.is_zen() } => {
                        carried::copy::<V>(matrix, chains, tiles)
                    }
                    Route::Carried(_) => unreachable!("only Zen's vectors are carried"),
                    Route::Direct => direct::copy::<V>(matrix, tiles),
                    Route::Moved if const { V::SHUFFLES || V::BYTES < LINE } => {
                        moved::copy::<V>(matrix, tiles)
                    }
                    Route::Moved => unreachable!("AVX-512 moves cells with AVX2's vectors"),
                    Route::Piped { is_ragged } if const { V::BYTES == LINE && !V::CORE.is_zen() } => {
                        piped::copy::<V>(matrix, is_ragged, tiles)
                    }
                    Route::Piped { .. } => unreachable!("only the Xeon's lines are piped"),
                    Route::Shelved { is_ragged } if const { V::CORE.is_zen() } => {
                        shelved::copy::<V>(matrix, is_ragged, tiles)
                    }
                    Route::Shelved { .. } => unreachable!("only Zen's vectors are shelved"),
                    Route::Staged(strips) => staged::copy::<V>(matrix, strips, tiles),
                },
                Method::Boxes(boxes, way) => boxed::copy::<V>(boxes, *way, tiles, self.streaming),
                Method::Flows(flows) if const { V::CORE.is_zen() } => flows::copy::<V>(flows, tiles),
                Method::Flows(_) => unreachable!("only Zen's vectors take flows"),
                Method::Strided(strided) => strided.copy::<V>(tiles),
                Method::Zipped(zipped) if const { V::SHUFFLES } => zipped.copy::<V>(tiles),
                Method::Zipped(_) => unreachable!("only vectors that shuffle zip"),
            }
        }
        if self.streaming {
            crate::streaming::fence();
        }
    }
}
