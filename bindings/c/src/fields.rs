//! Fields: the padded blocks of a finite-difference solver, of DEVMATH_F32 or DEVMATH_F64, as x3d2 lays them out.

use std::any::Any;
use std::ffi::{c_int, c_void};

use devmath::hal::{Arithmetic, ReduceOp};
use devmath::{Context, DType, DataLocation, Direction, Error, ErrorKind, Field, FieldPool, Float, Result};

use crate::blocks::{self, Origin};
use crate::context::{devmath_context, resolve};
use crate::handle::{self, Handle};
use crate::ranks::warn_if_ranks_are_unknown;
use crate::raw::{List, Out, count, counts, list, pointer};
use crate::status::{call, devmath_status};
use crate::types::{self, choice, code_of, devmath_type};

/// Hands out the fields of one mesh, last in, first out.
pub enum devmath_field_pool {}

/// A block of fixed capacity. Releasing it gives it back to its pool.
pub enum devmath_field {}

pub const DEVMATH_DIR_X: c_int = 1;
pub const DEVMATH_DIR_Y: c_int = 2;
pub const DEVMATH_DIR_Z: c_int = 3;
pub const DEVMATH_DIR_C: c_int = 4;

/// Where in a cell the data lies. The digit worth 10, 100 or 1000 is 1 where it is cell-centred along x, y or z.
pub const DEVMATH_VERT: c_int = 0;
pub const DEVMATH_CELL: c_int = 1110;
pub const DEVMATH_X_FACE: c_int = 1100;
pub const DEVMATH_Y_FACE: c_int = 1010;
pub const DEVMATH_Z_FACE: c_int = 110;
pub const DEVMATH_X_EDGE: c_int = 10;
pub const DEVMATH_Y_EDGE: c_int = 100;
pub const DEVMATH_Z_EDGE: c_int = 1000;
pub const DEVMATH_NULL_LOC: c_int = -1;

/// The reductions of devmath_field_reduce.
pub const DEVMATH_SUM: c_int = 1;
pub const DEVMATH_DOT: c_int = 2;
pub const DEVMATH_MAX: c_int = 3;
pub const DEVMATH_MIN: c_int = 4;

/// What a field is now.
#[repr(C)]
pub struct devmath_field_state {
    /// The device address of the whole block, for vector math and kernels.
    pub first: *mut c_void,
    pub capacity: i64,
    /// It counts from 1 in a pool, and is 0 outside one.
    pub id: i64,
    /// Each is -1 until it is set.
    pub shape: [i64; 3],
    pub dtype: devmath_type,
    pub direction: c_int,
    pub location: c_int,
    /// Zeros. Later versions may put more here.
    pub reserved: [i64; 8],
}

const DIRECTIONS: [(c_int, Direction); 4] = [
    (DEVMATH_DIR_X, Direction::X),
    (DEVMATH_DIR_Y, Direction::Y),
    (DEVMATH_DIR_Z, Direction::Z),
    (DEVMATH_DIR_C, Direction::Cartesian),
];

const LOCATIONS: [(c_int, Option<DataLocation>); 9] = [
    (DEVMATH_VERT, Some(DataLocation::Vertex)),
    (DEVMATH_CELL, Some(DataLocation::Cell)),
    (DEVMATH_X_FACE, Some(DataLocation::XFace)),
    (DEVMATH_Y_FACE, Some(DataLocation::YFace)),
    (DEVMATH_Z_FACE, Some(DataLocation::ZFace)),
    (DEVMATH_X_EDGE, Some(DataLocation::XEdge)),
    (DEVMATH_Y_EDGE, Some(DataLocation::YEdge)),
    (DEVMATH_Z_EDGE, Some(DataLocation::ZEdge)),
    (DEVMATH_NULL_LOC, None),
];

impl Handle for devmath_field_pool {
    type Object = Box<dyn Fn(Direction) -> Result<Box<dyn AnyField>> + Send + Sync>;
    const NOUN: &str = "field pool";
}

impl Handle for devmath_field {
    type Object = Box<dyn AnyField>;
    const NOUN: &str = "field";
}

/// Makes a pool for a mesh with three vertex counts, and pencils `width` wide: 16 or 32. An axis is periodic where
/// its entry is not 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_field_pool_create(
    context: *mut devmath_context,
    dtype: devmath_type,
    vertices: List<i64>,
    periodic: List<c_int>,
    width: c_int,
    pool: *mut *mut devmath_field_pool,
) -> devmath_status {
    fn lender<T: Float>(pool: FieldPool<T>) -> <devmath_field_pool as Handle>::Object {
        Box::new(move |direction| pool.take(direction).map(Lent::boxed))
    }
    call("field_pool_create", || {
        // SAFETY: by the header, each list is null or has three entries, and `pool` is null or writable.
        let (vertices, periodic, pool) = unsafe {
            (triple("vertices", vertices)?, list("periodic", periodic, 3)?, Out::new("pool", pool)?)
        };
        let (context, periodic, width) =
            (resolve(context)?, std::array::from_fn(|axis| periodic[axis] != 0), count("width", width)?);
        let made = match is_double(dtype)? {
            true => lender(context.field_pool::<f64>(vertices, periodic, width)?),
            false => lender(context.field_pool::<f32>(vertices, periodic, width)?),
        };
        pool.set(handle::new(made));
        Ok(())
    })
}

/// Takes a field with its direction's shape and no location. A block that is reused is not cleared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_field_take(
    pool: *mut devmath_field_pool,
    direction: c_int,
    field: *mut *mut devmath_field,
) -> devmath_status {
    call("field_take", || {
        // SAFETY: by the header, `field` is null or writable.
        let (take, field) = (handle::get(pool)?, unsafe { Out::new("field", field)? });
        take(choice("`direction`", direction, &DIRECTIONS)?).map(|taken| field.set(handle::new(taken)))
    })
}

/// Makes a field of zeros outside any pool. It has no mesh, so it cannot be reordered or reduced as a field.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_field_create(
    context: *mut devmath_context,
    dtype: devmath_type,
    capacity: i64,
    direction: c_int,
    field: *mut *mut devmath_field,
) -> devmath_status {
    call("field_create", || {
        // SAFETY: by the header, `field` is null or writable.
        let (context, field) = (resolve(context)?, unsafe { Out::new("field", field)? });
        let (capacity, direction) =
            (count("capacity", capacity)?, choice("`direction`", direction, &DIRECTIONS)?);
        let made = match is_double(dtype)? {
            true => Lent::boxed(context.field::<f64>(capacity, direction)?),
            false => Lent::boxed(context.field::<f32>(capacity, direction)?),
        };
        field.set(handle::new(made));
        Ok(())
    })
}

/// Describes a field.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_field_get(
    field: *mut devmath_field,
    state: *mut devmath_field_state,
) -> devmath_status {
    call("field_get", || {
        // SAFETY: by the header, `state` is null or writable.
        let state = unsafe { Out::new("state", state)? };
        handle::get(field).map(|field| state.set(field.state()))
    })
}

/// Records three extents that fit the capacity. It moves no data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_field_set_shape(
    field: *mut devmath_field,
    shape: List<i64>,
) -> devmath_status {
    // SAFETY: by the header, `shape` is null or as long as counted.
    call("set_shape", || handle::get(field)?.set_shape(unsafe { triple("shape", shape)? }))
}

/// Sets the location, which tells reductions where the padding starts.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_field_set_location(field: *mut devmath_field, location: c_int) -> devmath_status {
    call("set_location", || {
        handle::get(field)?.set_location(choice("`location`", location, &LOCATIONS)?);
        Ok(())
    })
}

/// Copies `src` into the direction of `dst`, which is of the same mesh and takes the location of `src`.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_field_reorder(
    context: *mut devmath_context,
    dst: *mut devmath_field,
    src: *mut devmath_field,
) -> devmath_status {
    call("reorder", || handle::get(dst)?.reorder_from(&resolve(context)?, &**handle::get(src)?))
}

/// Reduces the points of `a` on all ranks, and skips its padding. Only DEVMATH_DOT looks at `b`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_field_reduce(
    context: *mut devmath_context,
    reduction: c_int,
    a: *mut devmath_field,
    b: *mut devmath_field,
    result: *mut f64,
) -> devmath_status {
    let operations = [
        (DEVMATH_SUM, ReduceOp::Sum),
        (DEVMATH_DOT, ReduceOp::Sum),
        (DEVMATH_MAX, ReduceOp::Max),
        (DEVMATH_MIN, ReduceOp::Min),
    ];
    call("field_reduce", || {
        warn_if_ranks_are_unknown();
        let (context, op) = (resolve(context)?, choice("`reduction`", reduction, &operations)?);
        let first = handle::get(a)?;
        let second = handle::get(if reduction == DEVMATH_DOT { b } else { a });
        // SAFETY: by the header, `result` is null or writable.
        let checked = second.and_then(|second| unsafe {
            first.check_type(&**second).and(Out::new("result", result)).map(|out| (second, out))
        });
        let dtype = types::dtype(first.state().dtype)?;
        let (second, result) =
            checked.inspect_err(|error| context.join_refused((op, false), dtype, 1, error))?;
        first.reduce(&context, reduction, &**second).map(|value| result.set(value))
    })
}

unsafe fn triple(name: &str, values: List<i64>) -> Result<[usize; 3]> {
    // SAFETY: by the header, each such list is null or has three entries.
    counts(name, unsafe { list(name, values, 3)? }).map(|all| [all[0], all[1], all[2]])
}

fn is_double(dtype: devmath_type) -> Result<bool> {
    match types::dtype(dtype)? {
        real @ (DType::F32 | DType::F64) => Ok(real == DType::F64),
        other => {
            Err(Error::new(ErrorKind::TypeMismatch, format_args!("a field holds f32 or f64, not {other}")))
        }
    }
}

/// A field of either type.
pub trait AnyField: Any + Send + Sync {
    fn state(&self) -> devmath_field_state;
    fn set_shape(&self, shape: [usize; 3]) -> Result<()>;
    fn set_location(&self, location: Option<DataLocation>);
    fn check_type(&self, other: &dyn AnyField) -> Result<()>;
    fn reorder_from(&self, context: &Context, src: &dyn AnyField) -> Result<()>;
    fn reduce(&self, context: &Context, reduction: c_int, other: &dyn AnyField) -> Result<f64>;
}

/// A field whose address C may use meanwhile.
struct Lent<T: Float>(Field<T>);

impl<T: Float> Lent<T> {
    fn boxed(field: Field<T>) -> Box<dyn AnyField> {
        blocks::insert(field.buffer().clone(), Origin::Field);
        Box::new(Self(field))
    }

    fn alike(other: &dyn AnyField) -> Result<&Field<T>> {
        let mismatch = || Error::new(ErrorKind::TypeMismatch, "one field holds f32 and the other f64");
        (other as &dyn Any).downcast_ref::<Self>().map(|lent| &lent.0).ok_or_else(mismatch)
    }
}

impl<T: Float> Drop for Lent<T> {
    fn drop(&mut self) {
        // An empty field has no address.
        let _ = blocks::remove(self.0.buffer().address(), true);
    }
}

impl<T: Float> AnyField for Lent<T> {
    fn state(&self) -> devmath_field_state {
        let field = &self.0;
        devmath_field_state {
            first: pointer(field.buffer().address()),
            capacity: field.buffer().len() as i64,
            id: field.id() as i64,
            shape: field.shape().map_or([-1; 3], |shape| shape.map(|extent| extent as i64)),
            dtype: code_of(T::DTYPE),
            direction: field.direction() as c_int,
            location: field.location().map_or(DEVMATH_NULL_LOC, |location| location as c_int),
            reserved: [0; 8],
        }
    }

    fn set_shape(&self, shape: [usize; 3]) -> Result<()> {
        self.0.set_shape(shape)
    }

    fn set_location(&self, location: Option<DataLocation>) {
        self.0.set_location(location);
    }

    fn check_type(&self, other: &dyn AnyField) -> Result<()> {
        Self::alike(other).map(drop)
    }

    fn reorder_from(&self, context: &Context, src: &dyn AnyField) -> Result<()> {
        let written = self.0.buffer();
        blocks::touch(written.address()..written.address() + written.len() * size_of::<T>(), true);
        context.reorder(&self.0, Self::alike(src)?)
    }

    fn reduce(&self, context: &Context, reduction: c_int, other: &dyn AnyField) -> Result<f64> {
        let value = match reduction {
            DEVMATH_SUM => context.field_sum(&self.0),
            DEVMATH_DOT => context.field_dot(&self.0, Self::alike(other)?),
            DEVMATH_MAX => context.field_max(&self.0),
            _ => context.field_min(&self.0),
        };
        value.map(|value| f64::convert_from(value.into()))
    }
}
