//! Chooses how a [`Matrix`](super::matrix::Matrix) is cut up, from its sizes and strides.

use super::axes::Axes;
use super::boxes::BOX_BYTES;
use super::direct::BAND;
use super::lines::{LINE, PAGE};
use crate::pieces::even;
use crate::simd::bytes::{Core, LANE};

/// The most bytes of a staged strip, padding included.
pub const STAGE_BYTES: usize = 32 << 10;

/// The most columns of a tile.
pub const MAX_COLUMNS: usize = 512;

/// The most rows of a staged strip, and of a direct tile.
pub const MAX_ROWS: usize = 1024;

/// A longer cell needs no tile: it is a long enough run by itself.
pub const MAX_CELL_BYTES: usize = 2048;

/// The bytes of a staged tile. It and the next one have to stay in the second-level cache.
const STAGED_TILE_BYTES: usize = 64 << 10;

/// A smaller matrix takes longer to list than to stage.
pub const LEAST_STAGED_BYTES: usize = 4 << 10;

/// The contiguous bytes that a tile aims for on each side.
pub const RUN_BYTES: usize = 8 * LINE;

/// The most bytes of a direct or a moved tile's column, so that wide cells still give tiles for many threads.
const BAND_COLUMN_BYTES: usize = 32 << 10;

/// The most rows of a carried or a moved tile, each of which has a line on the stack.
pub const MAX_CARRIED_ROWS: usize = 512;

/// With fewer bytes, a carried tile would have short columns, or turn those before it for little.
const LEAST_CARRIED_BYTES: usize = 256 << 10;

/// The most bytes of a strip of chains. It has to share the first-level cache with the source.
const CHAINED_STRIP_BYTES: usize = 24 << 10;

/// The most rows of a piped or a shelved tile. More would push their carried vectors out of the second-level cache, and with fewer a
/// column has little of each of its pages.
pub const MAX_TALL_ROWS: usize = 2048;

/// The width of a piped tile. The first-level cache has to hold two strips, and two lines of each column.
pub const fn piped_lines(cell: usize) -> usize {
    if cell <= 2 { 2 } else { 4 }
}

/// The most bytes of a shelved tile. Zen 3 reads runs of 512 bytes at half of a copy's speed, and runs of 4 KiB at nine tenths.
const SHELF_BYTES: usize = 512 << 10;

/// The most rows of a shelved tile of this `width`.
pub const fn shelved_rows(width: usize) -> usize {
    if SHELF_BYTES / width < MAX_TALL_ROWS { SHELF_BYTES / width } else { MAX_TALL_ROWS }
}

/// The columns of a shelved band. The hardware follows eight best, but a band has to give a lane of each row.
pub const fn shelved_band(cell: usize) -> usize {
    if cell == 1 { LANE } else { 8 }
}

/// Where columns collide, chains are slow too, and the shelf is quicker for ragged rows from this length.
const COLLIDING_CHAINED_ROW_BYTES: usize = 5 * LINE;

/// Rows that are this short in either way are better chained than piped or shelved, which would leave each with two ragged ends.
const CHAINED_ROW_BYTES: usize = 12 * LINE;
const CHAINED_COLUMNS: usize = 128;

/// The bytes that a moved tile aims to give each row, which then reach most of the banks, and the columns that it aims to read at once.
const MOVED_ROW_BYTES: usize = 6 * LINE;
const MOVED_COLUMNS: usize = 8;

/// Those of the smallest cells that are moved.
pub const MAX_MOVED_COLUMNS: usize = MOVED_ROW_BYTES / 3;

pub const MOVED_STAGE_BYTES: usize = 2 * PAGE;

/// The rows of a moved strip.
pub const fn moved_rows(cell: usize) -> usize {
    match cell {
        ..=16 => 16,
        17..=64 => 8,
        65..=128 => 4,
        129..=256 => 2,
        _ => 1,
    }
}

/// The bytes from one of so many staged rows to the next. None crosses a [`PAGE`].
pub const fn moved_pitch(rows: usize) -> usize {
    if rows == 1 { PAGE } else { MOVED_STAGE_BYTES / rows }
}

/// Half of the bytes after which the first-level cache's sets repeat.
pub const COLLIDING_STRIDE: isize = 2048;

/// At a multiple of this stride, a square block that is a line wide has sixteen lines in one of those sets, which holds eight.
pub const fn crowding_stride(cell: usize) -> usize {
    PAGE / 4 * cell
}

/// Zen 3 moves a line through one of several banks, which its address picks. They repeat after so many bytes.
pub const BANKS_BYTES: usize = 8 * LINE;

/// Where rows are a multiple of so many cells apart, a band of the direct route uses few banks, and has a third to a half of its speed.
/// At half as many, the shelved route is already a tenth quicker.
pub const COLLIDING_ROW_CELLS: usize = 128;

/// The most rows and columns of a cached tile.
pub const CACHED_EDGE: usize = 256;

/// A matrix with fewer cells does not repay its tables, unless the cells are wide.
pub const MIN_CELLS: usize = 256;

/// Nor does a streamed matrix with fewer rows, since each column has an entry.
const MIN_STREAMED_ROWS: usize = 16;

/// How the rows lie in the destination's lines, and the columns in the first-level cache.
#[derive(Clone, Copy)]
pub struct Alignment {
    /// How far into a line every row starts, if all start alike.
    pub phase: Option<usize>,
    /// Whether every row starts at a multiple of 4 bytes.
    pub is_whole_words: bool,
    /// Whether neighbouring columns fall into one or two of the cache's sets, which then hold few of them.
    pub columns_collide: bool,
    /// Whether it is for Zen, and narrow cells' rows lie as [`COLLIDING_ROW_CELLS`] says.
    pub rows_collide: bool,
}

/// What the routes for whole lines are tuned by.
#[derive(Clone, Copy, Debug)]
pub struct LineTuning {
    /// About the most bytes of a tile.
    pub tile_bytes: usize,
    pub core: Core,
}

/// The size of a tile, and the way that it is copied.
pub struct Tiling {
    pub rows: usize,
    pub columns: usize,
    /// The columns by which the first tile is short, so that the others start on a line.
    pub shift: usize,
    pub route: Route,
}

/// The way from the source to the destination. Each has a module of its name.
#[derive(Clone, Copy)]
pub enum Route {
    Cached,
    Carried(Chains),
    Direct,
    Moved,
    /// It is ragged unless every row starts on a line.
    Piped {
        is_ragged: bool,
    },
    /// Likewise.
    Shelved {
        is_ragged: bool,
    },
    Staged(Strips),
}

/// Rows that follow each other in the destination form a chain. Any other row is a chain by itself.
#[derive(Clone, Copy)]
pub struct Chains {
    /// They take turns: row `r + count` follows row `r`.
    pub count: usize,
    /// The number of rows after which a chain breaks.
    pub links: usize,
}

impl Chains {
    pub fn of(rows: &Axes, row_bytes: usize) -> Self {
        let axes = rows.as_slice();
        let faster = axes.iter().take_while(|axis| axis.dst_stride != row_bytes as isize).count();
        let count = axes[..faster].iter().map(|axis| axis.extent).product();
        Self { count, links: axes.get(faster).map_or(1, |axis| axis.extent) }
    }
}

/// The rows that are staged at once. Short ones are staged as their [`Chains`], each of which lies end to end in the stage too
/// and is written as one run.
#[derive(Clone, Copy)]
pub struct Strips {
    /// A multiple of `chains`.
    pub rows: usize,
    /// The number of chains in a strip. They take turns: row `r + chains` follows row `r`.
    pub chains: usize,
    /// The number of rows after which a chain breaks in the destination.
    pub links: usize,
    /// The bytes from one staged chain to the next.
    pub pitch: usize,
}

impl Tiling {
    /// For a copy that fits in the caches. Gives `None` if vectors would not make it faster.
    pub fn cached(cell: usize, rows: usize, columns: usize) -> Option<Self> {
        let turns = matches!(cell, 1 | 2 | 4 | 8) && rows.min(columns) * cell >= LANE;
        // Wider cells take less work to turn, so there is less to gain on each.
        (turns && rows * columns >= MIN_CELLS * cell.div_ceil(2)).then(|| {
            let edge = CACHED_EDGE.min(RUN_BYTES / cell);
            Self { rows: edge, columns: edge, shift: 0, route: Route::Cached }
        })
    }

    /// For a copy that does not, on Zen. Gives `None` unless one of its own routes suits it.
    pub fn on_zen(
        cell: usize,
        rows: &Axes,
        columns: &Axes,
        alignment: Alignment,
        tile_bytes: usize,
    ) -> Option<Self> {
        let carried = Self::carried(cell, rows, columns, alignment, tile_bytes);
        let shelved = Self::shelved(cell, rows, columns.len(), alignment, tile_bytes);
        if is_low(cell, rows.len(), columns.len()) { shelved.or(carried) } else { carried.or(shelved) }
    }

    /// Gives `None` unless a band would be read and written at full speed.
    fn carried(
        cell: usize,
        rows: &Axes,
        columns: &Axes,
        alignment: Alignment,
        tile_bytes: usize,
    ) -> Option<Self> {
        let (row, chains) = (columns.len() * cell, Chains::of(rows, columns.len() * cell));
        let turns = matches!(cell, 4 | 8) && alignment.is_whole_words;
        let (column, across) = (rows.len() * cell, columns.fastest());
        let is_one_run = across.src_stride == column as isize && across.extent >= BAND;
        // The route needs a line of each column and of each row. Anything more is for speed.
        let has_height = column >= if is_one_run { LINE } else { RUN_BYTES / 2 };
        let has_runs = has_height && row >= RUN_BYTES && chains.links * row >= 4 * RUN_BYTES;
        let is_direct = suits_direct(cell, rows.len(), columns.len(), alignment);
        (turns && has_runs && !is_direct && !is_crowded(cell, rows, columns)).then(|| {
            let (bytes, per_line) = (tile_bytes.max(LEAST_CARRIED_BYTES), LINE / cell);
            let columns =
                even(columns.len(), (bytes / cell / MAX_CARRIED_ROWS).clamp(MAX_COLUMNS / 2, MAX_COLUMNS));
            let rows = even(rows.len(), (bytes / cell / columns).min(MAX_CARRIED_ROWS));
            let [rows, columns] = [rows, columns].map(|cells| cells.next_multiple_of(per_line));
            Self { rows, columns, shift: 0, route: Route::Carried(chains) }
        })
    }

    /// Here the bands of a tile take turns instead.
    fn shelved(
        cell: usize,
        rows: &Axes,
        columns: usize,
        alignment: Alignment,
        tile_bytes: usize,
    ) -> Option<Self> {
        if !is_shifted(cell, LANE, alignment) {
            return None;
        }
        let rows_repeat = |bytes: usize| rows.fastest().dst_stride % bytes as isize == 0;
        let (row, column, is_ragged) = (columns * cell, rows.len() * cell, alignment.phase != Some(0));
        // A narrow tile can be taller, but a row's lines have to reach several banks, and a ragged row pays for each of its tiles.
        let width = match cell {
            1 | 2 if is_ragged || rows_repeat(BANKS_BYTES) => 4 * LINE,
            1 if rows_repeat(BANKS_BYTES / 2) && row >= 4 * LINE => 4 * LINE,
            1 if columns == LINE => LINE,
            1 | 2 => 2 * LINE,
            4 if !rows_repeat(PAGE) || columns * cell < 8 * LINE => 4 * LINE,
            // Wide rows gain a tenth, and lose as much if the tile has to be lower for them.
            4 if rows.len() * 8 * LINE >= SHELF_BYTES => 4 * LINE,
            _ => 8 * LINE,
        };
        let least_row = match Self::chained(cell, rows, columns) {
            _ if !is_ragged && row.is_multiple_of(LINE) => width,
            None => RUN_BYTES,
            Some(_) if alignment.columns_collide => COLLIDING_CHAINED_ROW_BYTES,
            Some(_) => CHAINED_ROW_BYTES,
        };
        // A strip reads a whole line of each column, and wide cells have other routes that turn nothing twice.
        let has_height =
            column >= LINE && (cell < 4 || column >= RUN_BYTES / 2 || column.is_multiple_of(LINE));
        let is_direct_quicker = !is_low(cell, rows.len(), columns)
            && !rows_repeat(COLLIDING_ROW_CELLS / 2 * cell)
            && suits_direct(cell, rows.len(), columns, alignment);
        (row >= least_row && has_height && !is_direct_quicker).then(|| {
            Self::tall(cell, rows.len(), width, tile_bytes.min(SHELF_BYTES), Route::Shelved { is_ragged })
        })
    }

    /// As [`on_zen`](Self::on_zen), on a Xeon.
    pub fn piped(
        cell: usize,
        rows: &Axes,
        columns: usize,
        alignment: Alignment,
        tile_bytes: usize,
    ) -> Option<Self> {
        if !is_shifted(cell, LANE / 2, alignment) {
            return None;
        }
        let (is_ragged, width) = (alignment.phase != Some(0), piped_lines(cell) * LINE);
        let (row, column) = (columns * cell, rows.len() * cell);
        let (is_whole, can_chain) =
            (!is_ragged && row.is_multiple_of(width), Self::chained(cell, rows, columns).is_some());
        let is_short = row < CHAINED_ROW_BYTES || columns <= CHAINED_COLUMNS;
        let fills_tiles = is_whole || row >= RUN_BYTES && !(is_short && can_chain);
        let favours_direct = cell == 8 || alignment.columns_collide || row <= width;
        let is_direct_quicker = favours_direct && suits_direct(cell, rows.len(), columns, alignment);
        // A strip reads a whole line of each column.
        (column >= LINE && fills_tiles && !is_direct_quicker)
            .then(|| Self::tall(cell, rows.len(), width, tile_bytes, Route::Piped { is_ragged }))
    }

    /// A tile of whole strips, with this `width` and about so many `bytes`.
    fn tall(cell: usize, rows: usize, width: usize, bytes: usize, route: Route) -> Self {
        let rows = even(rows, (bytes / width).clamp(RUN_BYTES / cell, MAX_TALL_ROWS));
        Self { rows: rows.next_multiple_of(LINE / cell), columns: width / cell, shift: 0, route }
    }

    /// The same with any vectors.
    pub fn streamed(cell: usize, rows: &Axes, columns: usize, alignment: Alignment) -> Option<Self> {
        let repays = rows.len() >= MIN_STREAMED_ROWS && rows.len() * columns >= MIN_CELLS;
        // A lone row of long cells is plain runs, which are better prefetched one by one.
        let wide = cell >= LINE
            && (rows.len() > 1 || cell < RUN_BYTES)
            && rows.len() * columns * cell >= MIN_CELLS * LINE;
        if columns == 1 || !(repays || wide) {
            return None;
        }
        let mut tiling = if suits_direct(cell, rows.len(), columns, alignment) {
            Self::direct(cell, rows.len())
        } else if suits_moving(cell, rows.len(), columns) {
            return Some(Self::moved(cell, rows.len()));
        } else {
            Self::chained(cell, rows, columns).unwrap_or_else(|| Self::unchained(cell, columns))
        };
        if columns > tiling.columns && cell.is_power_of_two() {
            tiling.shift = alignment.phase.unwrap_or(0) / cell;
        }
        Some(tiling)
    }

    fn direct(cell: usize, rows: usize) -> Self {
        let most_rows = (BAND_COLUMN_BYTES / cell).min(MAX_ROWS);
        let rows = even(rows, most_rows).next_multiple_of(LINE.div_ceil(cell));
        Self { rows, columns: if cell < LANE { 256 } else { 64 }, shift: 0, route: Route::Direct }
    }

    fn moved(cell: usize, rows: usize) -> Self {
        let columns = MOVED_ROW_BYTES.div_ceil(cell).max(MOVED_COLUMNS).min((PAGE - LINE) / cell);
        // The smallest cells are turned a lane's worth at a time.
        let columns = columns.next_multiple_of((LANE / cell.next_power_of_two()).max(1));
        let rows =
            even(rows, (BAND_COLUMN_BYTES / cell).min(MAX_CARRIED_ROWS)).next_multiple_of(moved_rows(cell));
        Self { rows, columns, shift: 0, route: Route::Moved }
    }

    fn chained(cell: usize, rows: &Axes, columns: usize) -> Option<Self> {
        let Chains { count, links } = Chains::of(rows, columns * cell);
        let length = chain_length(cell, count, columns).filter(|_| links > 1)?;
        let strips =
            Strips { rows: count * length, chains: count, links, pitch: pitch(length * columns * cell) };
        Some(Self::staged(cell, columns, strips))
    }

    fn unchained(cell: usize, columns: usize) -> Self {
        // A strip uses up one line of each column.
        let rows = (LINE / cell).max(1);
        let most = (RUN_BYTES / cell).clamp(8, 256);
        // A few columns more cost less than a tile of their own.
        let columns = if columns <= most + most / 2 { columns } else { most };
        Self::staged(cell, columns, Strips { rows, chains: rows, links: 1, pitch: pitch(columns * cell) })
    }

    fn staged(cell: usize, columns: usize, strips: Strips) -> Self {
        assert!(strips.chains * strips.pitch <= STAGE_BYTES);
        let column_bytes = (STAGED_TILE_BYTES / columns).clamp(RUN_BYTES, 8 * RUN_BYTES);
        let rows = (column_bytes / cell).max(1).next_multiple_of(strips.rows);
        Self { rows, columns, shift: 0, route: Route::Staged(strips) }
    }
}

/// Whether vectors turn these cells, of up to `most` bytes, and can [shift](crate::simd::bytes::Vector::shift) their rows.
fn is_shifted(cell: usize, most: usize, alignment: Alignment) -> bool {
    cell.is_power_of_two() && cell <= most && (cell < 4 || alignment.is_whole_words)
}

/// Whether the columns are shorter than a page and the rows are not. The shelf is then a tenth quicker than single bands.
fn is_low(cell: usize, rows: usize, columns: usize) -> bool {
    rows * cell < PAGE && columns * cell >= PAGE
}

/// Whether most columns of a band lie alike in their pages, and so push each other out of the first cache, or neighbouring rows
/// lie alike in their banks or nearly so in their pages. Each of these halves the speed of a band on Zen 3.
fn is_crowded(cell: usize, rows: &Axes, columns: &Axes) -> bool {
    let is_near = |offset: isize, period: usize| (offset.unsigned_abs() + LINE) % period <= 2 * LINE;
    let mut alike = 0;
    columns.for_each(0, BAND.min(columns.len()), |_, at| {
        alike += usize::from(is_near(at, PAGE) && at.unsigned_abs() > LINE);
    });
    // A band gives each row one line of 4-byte cells, or two of 8-byte ones. Those take the rows twice as far apart.
    let is_alike = |stride: isize| stride % BANKS_BYTES as isize == 0 || is_near(stride, PAGE * cell / 8);
    let neighbours = if rows.fastest().extent < 4 { 2 } else { 1 };
    alike >= BAND / 2 || rows.as_slice().iter().take(neighbours).any(|axis| is_alike(axis.dst_stride))
}

/// Whether the cells are not turned as they lie, and both sides have runs of a few lines. Boxes are quicker for short rows
/// if one holds their whole matrix, and for two or three rows.
fn suits_moving(cell: usize, rows: usize, columns: usize) -> bool {
    let least_row = if rows * columns * cell <= BOX_BYTES { RUN_BYTES } else { 3 * LINE };
    let least_column = if rows < 4 { RUN_BYTES / 2 } else { 2 * LINE };
    !matches!(cell, 1 | 2 | 4 | 8) && columns * cell >= least_row && rows * cell >= least_column
}

/// Whether nearly all of the matrix can be streamed in whole lines from a band of few columns.
fn suits_direct(cell: usize, rows: usize, columns: usize, alignment: Alignment) -> bool {
    let Alignment { phase: Some(phase), rows_collide: false, .. } = alignment else { return false };
    let whole_lines = phase == 0 && (columns * cell).is_multiple_of(LINE);
    match cell {
        4 | 8 | 16 => {
            phase.is_multiple_of(cell)
                && rows * cell >= 4 * LINE
                && (whole_lines || columns * cell >= 16 * LINE)
        }
        _ => phase == 0 && cell.is_multiple_of(LINE),
    }
}

/// The rows that a strip takes from each of `chains`, or `None` if they are too long to be worth chaining.
pub fn chain_length(cell: usize, chains: usize, columns: usize) -> Option<usize> {
    let room = (CHAINED_STRIP_BYTES / chains).saturating_sub(2 * LINE);
    let most = (room / (columns * cell)).min(MAX_ROWS / chains);
    // A power of two is the likeliest to make whole lines of the runs, and whole blocks of the strip.
    let length = 1 << most.checked_ilog2()?;
    (columns <= MAX_COLUMNS && length >= 2 && chains * length * cell >= LANE).then_some(length)
}

/// The room for a staged chain. It includes a lane for what a vector writes past a narrow row, and is an
/// odd number of lines, which spreads the chains over the cache's sets.
fn pitch(bytes: usize) -> usize {
    (bytes + LANE).next_multiple_of(LINE) | LINE
}
