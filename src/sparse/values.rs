//! Replaces a matrix's values, and gives its diagonal. Both go through masks, which are made when first needed.

use std::sync::OnceLock;

use devmath_hal::sparse::NO_COLUMN;

use super::SparseMatrix;
use super::packing::places_of_row;
use crate::buffer::View;
use crate::run::call;
use crate::{Buffer, Context, Error, ErrorKind, Inexact, Mask, Result, room};

/// # The values of a sparse matrix
impl Context {
    /// Replaces a matrix's values by these, which are in the order that it was made with.
    ///
    /// The first call takes about as long as making the matrix, which then keeps 4 more bytes for each entry. Later calls
    /// are one pass on the device.
    pub fn sparse_set_values<T: Inexact>(&self, matrix: &SparseMatrix, values: &Buffer<T>) -> Result<()> {
        let places = self
            .check_beside(matrix, ("values", &values.untyped), (matrix.entries(), "entries"))
            .and_then(|()| once(&matrix.0.places, || self.places(matrix)));
        let (places, stored) = (
            places.map_err(|error| error.during("sparse_set_values"))?,
            Buffer::typed(matrix.0.values.clone()),
        );
        self.run_as(call!(sparse_set_values, values), stored.at(places).set(values))
    }

    /// Sets `dst` to the diagonal, which is as long as the matrix's shorter side. Repeated entries are added from +0 on.
    pub fn sparse_diagonal<T: Inexact>(&self, dst: &Buffer<T>, matrix: &SparseMatrix) -> Result<()> {
        let len = matrix.shape()[0].min(matrix.shape()[1]);
        let begin = || {
            self.check_beside(matrix, ("dst", &dst.untyped), (len, "elements on its diagonal"))?;
            Ok((once(&matrix.0.diagonal, || self.diagonal_masks(matrix, len))?, self.zeros(len)?))
        };
        let ([places, rows], sums) = begin().map_err(|error: Error| error.during("sparse_diagonal"))?;
        let stored = Buffer::<T>::typed(matrix.0.values.clone());
        self.run_as(call!(sparse_diagonal), sums.at(rows).set(sums.at(rows) + stored.at(places)))?;
        self.run_as(call!(sparse_diagonal, dst), dst.set(&sums))
    }

    fn check_beside(
        &self,
        matrix: &SparseMatrix,
        (name, view): (&str, &View),
        (len, what): (usize, &str),
    ) -> Result<()> {
        self.check_owner(matrix.mask().owner(), "the matrix")?;
        self.check_owner(view.owner(), format_args!("`{name}`"))?;
        if view.dtype != matrix.dtype() {
            let message = format!("`{name}` holds {} but the matrix holds {}", view.dtype, matrix.dtype());
            return Err(Error::new(ErrorKind::TypeMismatch, message));
        }
        if view.count() != len {
            let message = format!("`{name}` has {} elements but the matrix has {len} {what}", view.count());
            return Err(Error::new(ErrorKind::LengthMismatch, message));
        }
        Ok(())
    }

    fn places(&self, matrix: &SparseMatrix) -> Result<Mask> {
        let (mut places, mut sorted) = (room::zeroed::<u32>(matrix.entries())?, 0);
        self.each_entry(matrix, |_, _, place| {
            places[matrix.0.order.as_ref().map_or(sorted, |order| order[sorted] as usize)] = place as u32;
            sorted += 1;
        })?;
        self.mask_without_duplicates(&places, matrix.0.values.len)
    }

    fn diagonal_masks(&self, matrix: &SparseMatrix, len: usize) -> Result<[Mask; 2]> {
        let (mut places, mut rows) = (room::reserved(matrix.entries())?, room::reserved(matrix.entries())?);
        self.each_entry(matrix, |row, column, place| {
            if row == column {
                places.push(place as u32);
                rows.push(row as u32);
            }
        })?;
        Ok([self.mask_without_duplicates(&places, matrix.0.values.len)?, self.mask(&rows, len)?])
    }

    /// Visits each entry's row, column and place, row by row. The host keeps no copy of the pattern, so it is downloaded.
    fn each_entry(&self, matrix: &SparseMatrix, mut visit: impl FnMut(usize, usize, usize)) -> Result<()> {
        let (slices, columns) = (self.download(&matrix.0.slices)?, self.download(&matrix.0.columns)?);
        let [slices, columns]: [&[u32]; 2] = [&slices, &columns].map(|table| bytemuck::cast_slice(table));
        for row in 0..matrix.shape()[0] {
            let places = places_of_row(slices, row).take_while(|&place| columns[place] != NO_COLUMN);
            places.for_each(|place| visit(row, columns[place] as usize, place));
        }
        Ok(())
    }
}

/// No lock is held while the value is made, since that waits for the device.
fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}
