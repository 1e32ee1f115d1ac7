//! Packs and combines the copies of a gather-scatter's ids, on the device.

use std::fmt::Display;

use super::combining::{Combine, OnHost, packing_kernel};
use super::sharing::Tables;
use crate::buffer::View;
use crate::{Buffer, Context, Error, ErrorKind, Result, room};

/// [`Tables`] on the device, for fields of `len` elements.
pub struct Groups {
    len: usize,
    sent: View,
    starts: View,
    sources: View,
}

/// Each of the unsafe methods needs a field that has passed [`check`](Self::check), and a tray of its type for all of the
/// fields.
impl Groups {
    pub fn new(context: &Context, len: usize, Tables { sent, starts, sources }: Tables) -> Result<Self> {
        let upload = |table: Vec<i32>| {
            context.filled_with(&table).map(|table| table.with_label("gather-scatter").untyped)
        };
        Ok(Self { len, sent: upload(sent)?, starts: upload(starts)?, sources: upload(sources)? })
    }

    pub fn is_shared(&self, context: &Context) -> Result<Vec<bool>> {
        let mut flags = room::repeated(false, self.len)?;
        let positions = context.download(&Buffer::<i32>::typed(self.sent.clone()))?;
        positions.into_iter().for_each(|position| flags[position as usize] = true);
        Ok(flags)
    }

    pub fn check(&self, name: impl Display, view: &View, how: Combine) -> Result<()> {
        if !how.suits(view.dtype) {
            return Err(Error::new(
                ErrorKind::TypeMismatch,
                format_args!("cannot {} values of {}", how.name(), view.dtype),
            ));
        }
        if view.count() != self.len {
            let message =
                format!("{name} has {} elements, but this rank gave {} ids", view.count(), self.len);
            return Err(Error::new(ErrorKind::LengthMismatch, message));
        }
        view.check_dense(name)
    }

    pub unsafe fn pack(&self, context: &Context, tray: &View, input: &View, field: [usize; 2]) -> Result<()> {
        let (host, positions) = (on_host(input, tray, field), self.sent.address());
        // SAFETY: the positions lie in the field, and each point has its own place in the tray.
        unsafe {
            let loops = |points| host.pack(points, positions);
            context.launch_own(
                (packing_kernel(input.dtype), &loops),
                self.sent.len,
                &[tray, input, &self.sent],
                &field,
            )
        }
    }

    pub unsafe fn combine(
        &self,
        context: &Context,
        output: &View,
        tray: &View,
        field: [usize; 2],
        how: Combine,
    ) -> Result<()> {
        let (host, tables) = (on_host(output, tray, field), [self.starts.address(), self.sources.address()]);
        let arrays = [output, tray, &self.starts, &self.sources];
        // SAFETY: the sources lie in the field and the tray, and no position is in two groups.
        unsafe {
            let loops = |groups| host.combine(groups, tables, how);
            context.launch_own((how.kernel(output.dtype), &loops), self.starts.len - 1, &arrays, &field)
        }
    }
}

fn on_host(values: &View, tray: &View, [field, fields]: [usize; 2]) -> OnHost {
    OnHost {
        dtype: values.dtype,
        values: values.address(),
        tray: tray.address() + field * values.dtype.size(),
        fields,
    }
}
