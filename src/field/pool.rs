//! The blocks of one mesh, kept for reuse.

use std::fmt;
use std::sync::Arc;

use devmath_hal::fork::Lock;
use rustc_hash::FxHashMap;

use super::geometry::Geometry;
use super::{DataLocation, Direction};
use crate::{Buffer, Context, Element, Result, room};

/// Hands out the [`Field`](crate::Field)s of one mesh, and takes each back when its last handle drops.
///
/// x and y are padded up to multiples of the width. The pool is last in, first out. A clone is the same pool.
#[derive(Clone)]
pub struct FieldPool<T>(pub(super) Arc<Mesh<T>>);

/// A direction, and the extents beyond which its padding starts.
type Padding = (Direction, [usize; 3]);

/// Its locks are never held during a call on the device, since a fork waits for them.
pub(super) struct Mesh<T> {
    context: Context,
    pub geometry: Geometry,
    pub blocks: Lock<Stock<T>>,
    /// For each kind of padding in use: 1 at each point, and 0 in the padding.
    flags: Lock<FxHashMap<Padding, Buffer<i8>>>,
}

pub(super) struct Stock<T> {
    pub free: Vec<(usize, Buffer<T>)>,
    made: usize,
}

impl<T> Stock<T> {
    /// A buffer or array of a field that has gone must not become the next one's.
    fn take_idle(&mut self) -> Option<(usize, Buffer<T>)> {
        let is_idle = |(_, buffer): &(usize, Buffer<T>)| Arc::strong_count(&buffer.untyped.allocation) == 1;
        self.free.iter().rposition(is_idle).map(|place| self.free.remove(place))
    }

    fn next_id(&mut self) -> usize {
        self.made += 1;
        self.made
    }
}

impl<T: Element> FieldPool<T> {
    /// A block with its id. One that is reused is not cleared.
    pub(super) fn take_block(&self) -> Result<(usize, Buffer<T>)> {
        let Mesh { context, geometry, blocks, .. } = &*self.0;
        if let Some(idle) = blocks.lock().take_idle() {
            return Ok(idle);
        }
        let (buffer, id) = (context.finished_zeros(geometry.capacity())?, blocks.lock().next_id());
        Ok((id, buffer.with_label(&format!("field {id}"))))
    }

    /// Gives the blocks that are not in use back to the context's memory pool. Their ids are not used again.
    pub fn trim(&self) {
        let _dropped_after_the_lock = std::mem::take(&mut self.0.blocks.lock().free);
    }

    /// The number of points along x, y and z that data at this location has. Where it is cell-centred,
    /// that is one less than the vertex count unless the axis is periodic.
    pub fn extents(&self, location: DataLocation) -> [usize; 3] {
        self.0.geometry.extents(location)
    }

    pub(super) fn flags(&self, direction: Direction, location: DataLocation) -> Result<Buffer<i8>> {
        let Mesh { context, geometry, flags: known, .. } = &*self.0;
        let extents = geometry.extents(location);
        if let Some(flags) = known.lock().get(&(direction, extents)) {
            return Ok(flags.clone());
        }
        let mut flags = room::zeroed(geometry.capacity())?;
        geometry.positions(direction, extents)?.for_each(|position| flags[position] = 1);
        let flags = context.filled_with(&flags)?.with_label("field padding");
        known.lock().entry((direction, extents)).or_insert_with(|| flags.clone());
        Ok(flags)
    }
}

impl<T: Element> fmt::Debug for FieldPool<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "FieldPool({} {:?} on {})",
            T::DTYPE,
            self.extents(DataLocation::Vertex),
            self.0.context.shared.spec
        )
    }
}

/// # Fields
impl Context {
    /// A pool for a mesh with these vertex counts along x, y and z, and pencils `width` wide: 16 or 32.
    ///
    /// ```
    /// # use devmath::{DataLocation, Direction};
    /// # let ctx = devmath::Context::from_env()?;
    /// let pool = ctx.field_pool::<f32>([17, 5, 3], [false; 3], 16)?;
    /// let (u, v) = (pool.take(Direction::X)?, pool.take(Direction::Z)?);
    /// u.set_location(DataLocation::Vertex);
    /// ctx.cfill(u.buffer(), 1.0)?; // the padding too
    /// ctx.reorder(&v, &u)?;
    /// assert_eq!((v.shape(), ctx.field_sum(&v)?), (Some([16, 3, 32]), 255.0));
    /// # Ok::<(), devmath::Error>(())
    /// ```
    pub fn field_pool<T: Element>(
        &self,
        vertices: [usize; 3],
        periodic: [bool; 3],
        width: usize,
    ) -> Result<FieldPool<T>> {
        let geometry = self.check_type(T::DTYPE).and_then(|()| Geometry::new(vertices, periodic, width));
        Ok(FieldPool(Arc::new(Mesh {
            context: Self::of(&self.shared),
            geometry: geometry.map_err(|error| error.during("field_pool"))?,
            blocks: Lock::new(Stock { free: Vec::new(), made: 0 }),
            flags: Lock::default(),
        })))
    }

    /// A solver's own kernels write to fields on streams of their own, and a fill that ran later would erase that.
    pub(super) fn finished_zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        let zeros = self.zeros(len)?;
        self.synchronize().map(|()| zeros)
    }
}
