//! Names the way that a copy is made, so that a test can tell which ways it has reached.

use crate::simd::bytes::LANE;
use crate::transpose::boxed::Way;
use crate::transpose::boxes::BOX_BYTES;
use crate::transpose::flows::{Flows, Relay, WIDE};
use crate::transpose::lines::{LINE, PAGE};
use crate::transpose::shelved::Joints;
use crate::transpose::strided::{Kind, Strided};
use crate::transpose::tiling::Route;
use crate::transpose::{Method, Tiles, cached};

fn flows_name(flows: &Flows) -> &'static str {
    let (column, row) = (flows.rows.len() * flows.cell, flows.columns.len() * flows.cell);
    let width = if flows.turning.is_wide() { WIDE } else { LANE };
    match flows.outlets.len() {
        _ if let Some(zip) = &flows.zip => {
            if zip.runs.len() > 1 {
                "flows of several zipped runs"
            } else {
                "zipped flows"
            }
        }
        _ if flows.cut.inlet_pitch.is_some() => "flows that are read in",
        _ if Relay::of(flows).is_some() => "flows in relay",
        _ if column <= LANE / 2 => "flows of half columns",
        _ if column < LANE => "flows of short columns",
        _ if row < width => "flows of short rows",
        outlets if outlets * flows.cut.pitch > PAGE && !row.is_multiple_of(width) => "flows over pages",
        1 => "flows",
        _ => "flows to several outlets",
    }
}

fn strided_name(Strided { cut, .. }: &Strided) -> &'static str {
    match cut.kind {
        Kind::Elements if cut.is_far => "strided, far",
        Kind::Elements => "strided",
        Kind::Short { streams: true } => "short rows, streamed",
        Kind::Short { streams: false } if cut.is_far => "short rows, far",
        Kind::Short { streams: false } => "short rows",
        Kind::Long { streams: true } => "long rows, streamed",
        Kind::Long { streams: false } => "long rows",
    }
}

pub fn method_name(tiles: &Tiles, size: usize) -> &'static str {
    let matrix = match &tiles.method {
        Method::Matrix(matrix) => matrix,
        Method::Boxes(boxes, _) if boxes.count() == 1 => return "one box",
        Method::Boxes(_, Way::Zipped) => return "zipped boxes",
        Method::Boxes(boxes, _) if boxes.cells() * boxes.cell > BOX_BYTES => return "roomy boxes",
        Method::Boxes(_, Way::Gathered) => return "gathered boxes",
        Method::Boxes(boxes, _) if boxes.is_one_run_to_long_ones() && boxes.count() > 2 => {
            return "boxes of one run";
        }
        Method::Boxes(boxes, _) => return if boxes.rows() > 1 { "turned boxes" } else { "moved boxes" },
        Method::Flows(flows) => return flows_name(flows),
        Method::Strided(strided) => return strided_name(strided),
        Method::Zipped(zipped) => {
            return if zipped.count() > zipped.zip.runs.len() { "zipped, in parts" } else { "zipped" };
        }
    };
    let (width, row) = (matrix.tiling.columns * matrix.cell, matrix.columns.len() * matrix.cell);
    let is_narrow = matrix.cell < 8 && width <= matrix.cell.max(2) * LINE;
    let has_low_band = (1..LINE).contains(&(matrix.rows.len() % matrix.tiling.rows * matrix.cell));
    match matrix.tiling.route {
        Route::Cached if cached::rows_crowd(matrix) => "cached, crowded",
        Route::Cached => "cached",
        Route::Carried(chains) if chains.links == 1 => "carried, unchained",
        Route::Carried(_) if matrix.columns.len() > matrix.tiling.columns => "carried, in parts",
        Route::Carried(chains) if chains.count > 1 => "carried, several chains",
        Route::Carried(_) if matrix.columns_adjoin => "carried, adjoining",
        Route::Carried(_) => "carried",
        Route::Moved => "moved",
        Route::Piped { .. } if has_low_band => "piped, with a low band",
        Route::Piped { is_ragged: false } => "piped",
        Route::Piped { .. } if matrix.rows.len() > matrix.tiling.rows => "piped, ragged, in bands",
        Route::Piped { .. } => "piped, ragged",
        Route::Shelved { .. } if has_low_band => "shelved, with a low band",
        Route::Shelved { .. } if width == LINE => "shelved, one line",
        Route::Shelved { is_ragged: false } if is_narrow => "shelved, narrow",
        Route::Shelved { is_ragged: false } => "shelved",
        Route::Shelved { .. } if Joints::of(matrix).is_none() => "shelved, ragged, without joints",
        Route::Shelved { .. } if matrix.rows.fastest().dst_stride != row as isize => {
            "shelved, several chains"
        }
        Route::Shelved { .. } if matrix.columns_adjoin => "shelved, ragged, adjoining",
        Route::Shelved { .. } if matrix.rows.len() > matrix.tiling.rows => "shelved, ragged, in bands",
        Route::Shelved { .. } => "shelved, ragged",
        Route::Direct if matrix.cell >= LINE => "direct, wide cells",
        Route::Direct if matrix.tiling.shift > 0 => "direct, shifted",
        Route::Direct => "direct",
        Route::Staged(_) if matrix.cell > size => "staged, joined cells",
        Route::Staged(strips) if strips.links > 1 => "staged, chained",
        Route::Staged(_) if matrix.tiling.shift > 0 => "staged, shifted",
        Route::Staged(_) => "staged",
    }
}
