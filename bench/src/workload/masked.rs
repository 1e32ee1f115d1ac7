//! Work through masks. An entry counts as four bytes, and an element only where an entry names it.

use devmath::{Buffer, Context, Mask, Result};

use super::streaming::{Effect, SCALARS};
use super::{Workload, check, no_values};
use crate::Arrays;
use crate::arrays::{Data, random};

/// Each run of this many entries names elements of one block of twice as many.
const BLOCK_ENTRIES: usize = 8;

/// Which arrays a routine reaches through the mask.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Through {
    All,
    Inputs,
    Output,
    /// The mask has duplicates, as in the assembly of a mesh's shared points.
    OutputWithDuplicates,
}

/// A routine that takes a mask.
pub struct Masked {
    /// Its name as a method of `Context`.
    pub name: &'static str,
    effect: Effect,
    through: Through,
    inputs: usize,
    call: fn(&Context, &[Buffer<f64>], &Mask) -> Result<()>,
    /// What one entry makes of the output's element and two inputs'.
    model: fn([f64; 3]) -> f64,
}

macro_rules! routines {
    ($($effect:ident $through:ident $name:ident($($array:ident),+; $($scalar:literal)*) = $value:expr;)+) => {
        &[$(Masked {
            name: stringify!($name),
            effect: Effect::$effect,
            through: Through::$through,
            inputs: [$(stringify!($array)),+].len() - 1,
            call: |ctx, arrays, mask| match arrays {
                [$($array),+] => ctx.$name($($array,)+ $(SCALARS[$scalar],)* mask),
                _ => unreachable!("`workload` makes an array for each argument"),
            },
            #[allow(unused_variables, reason = "some routines do not read their output")]
            model: |[$($array,)+ ..]| $value,
        }),+]
    };
}

impl Masked {
    /// The routine on these arrays, with a random mask that has an entry for every two elements.
    pub fn workload(&'static self, arrays: &Arrays) -> Result<Workload> {
        let (ctx, entries) = (arrays.ctx.clone(), arrays.len / (2 * BLOCK_ENTRIES) * BLOCK_ENTRIES);
        let mask = ctx.mask(&(0..entries).map(|entry| self.index(entry)).collect::<Vec<_>>(), arrays.len)?;
        let len = |is_masked| if is_masked { arrays.len } else { entries };
        let mut buffers =
            vec![arrays.refilled(self.effect.output(0))?.view(..len(self.through != Through::Inputs))?];
        for k in 0..self.inputs {
            buffers.push(arrays.get(self.effect.input(k))?.view(..len(self.masks_inputs()))?);
        }
        let passes = self.inputs + if self.effect.only_writes() { 1 } else { 2 };
        let (arguments, outputs) = (buffers.clone(), [buffers[0].clone()]);
        Workload::new(
            entries * (4 + 8 * passes),
            &buffers,
            move || (self.call)(&ctx, &arguments, &mask).map(no_values),
            move |run| {
                check::stores_over(&|k| self.effect.output(k), &outputs, run, &|_, position| {
                    self.expected(position, entries)
                })
                .map(drop)
            },
        )
    }

    fn masks_inputs(&self) -> bool {
        matches!(self.through, Through::All | Through::Inputs)
    }

    fn index(&self, entry: usize) -> usize {
        let chance = random(4, entry) as usize;
        if self.through == Through::OutputWithDuplicates {
            2 * (entry - entry % BLOCK_ENTRIES) + chance % (2 * BLOCK_ENTRIES)
        } else {
            2 * entry + chance % 2
        }
    }

    fn expected(&self, position: usize, entries: usize) -> f64 {
        let apply = |element, entry| {
            let source = if self.masks_inputs() { self.index(entry) } else { entry };
            (self.model)([element, self.effect.input(0).at(source), self.effect.input(1).at(source)])
        };
        let before = self.effect.output(0).at(position);
        if self.through == Through::Inputs {
            return apply(before, position);
        }
        let first = position / (2 * BLOCK_ENTRIES) * BLOCK_ENTRIES;
        let block = first..entries.min(first + BLOCK_ENTRIES);
        block.filter(|&entry| self.index(entry) == position).fold(before, apply)
    }
}

/// The pattern of a sparse matrix, in compressed rows.
pub struct Csr {
    /// Where each row's entries start, and where the last one's end.
    pub starts: Vec<i32>,
    /// Each entry's column.
    pub columns: Vec<i32>,
}

/// `y = A x`, where `A` has random values on the seven diagonals of a cube's Laplacian. The values nearly fill
/// one of the arrays. The operands are `y`, the values and `x`, and the bytes are those of compressed rows.
pub fn sparse_product(arrays: &Arrays) -> anyhow::Result<(Workload, Csr)> {
    sparse_parts(arrays).map(|(workload, csr, ..)| (workload, csr))
}

/// The workload and its pattern, with its operands and its masks of rows and columns.
type SparseParts = (Workload, Csr, [Buffer<f64>; 3], [Mask; 2]);

pub(super) fn sparse_parts(arrays: &Arrays) -> anyhow::Result<SparseParts> {
    let (ctx, n) = (arrays.ctx.clone(), i32::try_from(arrays.len)? / 7);
    let edge = f64::from(n).cbrt() as i32;
    let (mut csr, mut rows) = (Csr { starts: vec![0], columns: Vec::new() }, Vec::new());
    for row in 0..n {
        let neighbours = [-edge * edge, -edge, -1, 0, 1, edge, edge * edge].map(|step| row + step);
        csr.columns.extend(neighbours.into_iter().filter(|column| (0..n).contains(column)));
        csr.starts.push(csr.columns.len() as i32);
        rows.resize(csr.columns.len(), row);
    }
    let (n, entries) = (n as usize, rows.len());
    let (rows, columns) = (ctx.mask(&rows, n)?, ctx.mask(&csr.columns, n)?);
    let y = arrays.output(0)?.view(..n)?;
    let (values, x) = (arrays.get(Data::Input(0))?.view(..entries)?, arrays.get(Data::Input(1))?.view(..n)?);

    let term = |entry: i32| {
        Data::Input(0).at(entry as usize) * Data::Input(1).at(csr.columns[entry as usize] as usize)
    };
    let expected: Vec<f64> = csr.starts.windows(2).map(|row| (row[0]..row[1]).map(term).sum()).collect();
    let (outputs, operands) = ([y.clone()], [y.clone(), values.clone(), x.clone()]);
    let masks = [rows.clone(), columns.clone()];
    let call = move || {
        ctx.rzero(&y)?;
        ctx.run(y.at(&rows).set(y.at(&rows) + &values * x.at(&columns))).map(no_values)
    };
    let workload = Workload::new(12 * entries + 20 * n, &operands, call, move |run| {
        check::stores(&outputs, run, &|_, row| expected[row]).map(drop)
    })?;
    Ok((workload, csr, operands, masks))
}

// Generated from here on: edit src/routines/table.txt or the template, and run devmath-generate.
/// Every masked routine that takes f64.
pub static MASKED: &[Masked] = routines! {
    Sets All masked_copy(a, b;) = b;
    Sets Inputs masked_gather_copy(a, b;) = b;
    Sets Output masked_scatter_copy(a, b;) = b;
    Updates OutputWithDuplicates masked_scatter_add(a, b;) = a + b;
    Sets All cfill_mask(a; 0) = SCALARS[0];
    Updates All cadd_mask(a; 0) = a + SCALARS[0];
    Updates All invcol1_mask(a;) = 1.0 / a;
    Scales All col2_mask(a, b;) = a * b;
    Sets All col3_mask(a, b, c;) = b * c;
    Sets All sub3_mask(a, b, c;) = b - c;
};
