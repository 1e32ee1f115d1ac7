//! The padded blocks of a finite-difference solver, as x3d2 lays them out.

mod geometry;
mod pool;
mod routines;

use std::fmt;
use std::sync::Arc;

use devmath_hal::fork::Lock;

pub use self::geometry::{DataLocation, Direction};
pub use self::pool::FieldPool;
use crate::{Array, Buffer, Context, Element, Error, ErrorKind, Expr, Formula, Layout, Result, convert};

/// A block of fixed capacity with an id, a direction, a data location and a shape.
///
/// A clone is the same field. The block goes back to its [`FieldPool`] when the last one drops, and is
/// handed out again once no buffer or array of it is left either.
#[derive(Clone)]
pub struct Field<T>(Arc<Lease<T>>);

/// A block while it is out of its pool, with what is known of its contents.
struct Lease<T> {
    id: usize,
    buffer: Buffer<T>,
    direction: Direction,
    shape: Lock<Option<[usize; 3]>>,
    location: Lock<Option<DataLocation>>,
    pool: Option<FieldPool<T>>,
}

impl<T> Drop for Lease<T> {
    fn drop(&mut self) {
        if let Some(pool) = &self.pool {
            pool.0.blocks.lock().free.push((self.id, self.buffer.clone()));
        }
    }
}

impl<T: Element> Field<T> {
    fn new(id: usize, buffer: Buffer<T>, direction: Direction, pool: Option<FieldPool<T>>) -> Self {
        let shape = Lock::new(pool.as_ref().map(|pool| pool.0.geometry.shape(direction)));
        Self(Arc::new(Lease { id, buffer, direction, shape, location: Lock::new(None), pool }))
    }

    /// The block's number in its pool, counted from 1.
    pub fn id(&self) -> usize {
        self.0.id
    }

    /// The direction that it was taken with.
    pub fn direction(&self) -> Direction {
        self.0.direction
    }

    /// The whole block, padding included, for vector math and your own kernels. Its length is the capacity.
    #[doc(alias = "fill")]
    pub fn buffer(&self) -> &Buffer<T> {
        &self.0.buffer
    }

    /// The shape, if it has been set.
    #[doc(alias = "get_shape")]
    pub fn shape(&self) -> Option<[usize; 3]> {
        *self.0.shape.lock()
    }

    /// Records a shape that fits the capacity. It moves no data, and only [`array`](Self::array) heeds it.
    pub fn set_shape(&self, shape: [usize; 3]) -> Result<()> {
        let (len, capacity) = (
            Layout::column_major(&shape).map_err(|error| error.during("set_shape"))?.len(),
            self.0.buffer.len(),
        );
        if len > capacity {
            let message = format!(
                "set_shape: {shape:?} has {len} elements, more than the field's capacity of {capacity}"
            );
            return Err(Error::new(ErrorKind::OutOfRange, message));
        }
        *self.0.shape.lock() = Some(shape);
        Ok(())
    }

    /// Where in a cell the values lie, if that has been set.
    pub fn location(&self) -> Option<DataLocation> {
        *self.0.location.lock()
    }

    /// Sets the location, which tells reductions where the padding starts. `None` unsets it.
    #[doc(alias = "set_data_loc")]
    pub fn set_location(&self, location: impl Into<Option<DataLocation>>) {
        *self.0.location.lock() = location.into();
    }

    /// The front of the block as a column-major array of its shape, with indices from 0.
    pub fn array(&self) -> Result<Array<T>> {
        let unset = || {
            Error::new(ErrorKind::InvalidArgument, "array: the field has no shape; call `set_shape` first")
        };
        let layout = Layout::column_major(&self.shape().ok_or_else(unset)?)?;
        Array::from_buffer(self.0.buffer.view(..layout.len())?, layout)
    }

    /// The formula that is 1 at the field's points and 0 in its padding, for reductions of your own:
    /// `sum(select(u.inside()?, abs(u.buffer()), -0.0))`.
    ///
    /// It reads a byte for each element, which the pool keeps for every direction and location in use.
    pub fn inside(&self) -> Result<Formula<i32, impl Expr<i32> + Clone + use<T>>> {
        let location = self.location().ok_or_else(|| {
            let message = format!(
                "field {} has no data location, so its padding is unknown; call `set_location` first",
                self.id()
            );
            Error::new(ErrorKind::InvalidArgument, message)
        });
        Ok(convert::<i32, i8, _>(self.pool()?.flags(self.direction(), location?)?))
    }

    fn pool(&self) -> Result<&FieldPool<T>> {
        let message = "the field has no mesh; take it from a `FieldPool`";
        self.0.pool.as_ref().ok_or_else(|| Error::new(ErrorKind::InvalidArgument, message))
    }
}

impl<T: Element> fmt::Debug for Field<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field")
            .field("id", &self.id())
            .field("direction", &self.direction())
            .field("location", &self.location())
            .field("shape", &self.shape())
            .field("buffer", self.buffer())
            .finish()
    }
}

impl<T: Element> FieldPool<T> {
    /// A field in this direction, with that direction's shape and no location. A block that is reused is
    /// not cleared, and a new one holds zeros.
    #[doc(alias = "get_block")]
    pub fn take(&self, direction: Direction) -> Result<Field<T>> {
        let (id, buffer) = self.take_block().map_err(|error| error.during("take"))?;
        Ok(Field::new(id, buffer, direction, Some(self.clone())))
    }
}

/// # Fields without a mesh
impl Context {
    /// A field of `capacity` zeros outside any pool, with the id 0 and no shape or location. It has no mesh,
    /// so it cannot be reordered or reduced as a field.
    pub fn field<T: Element>(&self, capacity: usize, direction: Direction) -> Result<Field<T>> {
        let buffer = self.finished_zeros(capacity).map_err(|error| error.during("field"))?;
        Ok(Field::new(0, buffer, direction, None))
    }
}
