//! The routines on variables. With one type they are the compiled routines of the same name; with several
//! they are a program built at run time.

use devmath_hal::{Arithmetic, BinaryOp, DefaultFloatMode, with_type};

use crate::plan::Mixed;
use crate::run::{Call, Named, call};
use crate::{Complex, Context, DType, Element, Error, ErrorKind, Part, Result, Scalar, Variable};

/// The routines on [`Variable`]s, from [`Context::typed`].
///
/// The variables of a call have one shape. Inputs are converted to the type of the output `a`, which must
/// be no narrower by [`DType::widens_to`]. A scalar may be of a wider type if `a`'s holds its value exactly.
#[derive(Clone, Copy, Debug)]
pub struct Typed<'a> {
    context: &'a Context,
}

/// # Routines on variables
impl Context {
    /// The routines on variables.
    pub fn typed(&self) -> Typed<'_> {
        Typed { context: self }
    }
}

/// Evaluates an expression with the variable `a` as a buffer of its type, which must be in the class given.
macro_rules! for_type_of {
    ($a:ident in numbers, $routine:expr, $body:expr) => {
        for_type_of!($a, $routine, "i32 or a wider type", $body, I32 i32, I64 i64, F32 f32, F64 f64, C32 Complex<f32>, C64 Complex<f64>)
    };
    ($a:ident in complex, $routine:expr, $body:expr) => {
        for_type_of!($a, $routine, "complex data", $body, C32 Complex<f32>, C64 Complex<f64>)
    };
    ($a:ident, $routine:expr, $needed:literal, $body:expr, $($dtype:ident $type:ty),+) => {
        match $a.dtype() {
            $(DType::$dtype => {
                let $a = &$a.buffer::<$type>()?;
                $body
            })+
            other => Err(wrong_type($routine, other, $needed)),
        }
    };
}

macro_rules! binary_routines {
    ($($(#[$attribute:meta])* $routine:ident: $op:ident;)*) => {$(
        $(#[$attribute])*
        #[inline]
        pub fn $routine(&self, a: &Variable, b: &Variable, c: &Variable) -> Result<()> {
            const ROUTINE: &str = stringify!($routine);
            check_inputs(ROUTINE, a, &[("b", b), ("c", c)])?;
            if a.dtype().has_arithmetic() && [b.dtype(), c.dtype()] != [a.dtype(); 2] {
                return self.mixed(ROUTINE, BinaryOp::$op, [a, b, c]);
            }
            for_type_of!(a in numbers, ROUTINE, self.context.$routine(a, &b.buffer()?, &c.buffer()?))
        }
    )*};
}

impl Typed<'_> {
    /// Copies all of `src`, first index fastest, into a variable of its type.
    #[doc(alias("transfer_i4", "transfer_r4", "transfer_c4"))]
    pub fn upload_into<T: Element>(&self, dst: &Variable, src: &[T]) -> Result<()> {
        dst.buffer()
            .and_then(|dst| self.context.write(&dst, src))
            .map_err(|error| error.during("upload_into"))
    }

    /// The elements of a variable of type `T`, first index fastest.
    pub fn download<T: Element>(&self, src: &Variable) -> Result<Vec<T>> {
        self.context.download(&src.buffer().map_err(|error| error.during("download"))?)
    }

    /// `a = 0`
    #[doc(alias = "devf_zeros")]
    #[inline]
    pub fn rzero(&self, a: &Variable) -> Result<()> {
        with_type!(a.dtype(), T => self.context.rzero(&a.buffer::<T>()?))
    }

    /// `a = b`
    #[inline]
    pub fn copy(&self, a: &Variable, b: &Variable) -> Result<()> {
        check_inputs("copy", a, &[("b", b)])?;
        if a.dtype() == b.dtype() {
            return with_type!(a.dtype(), T => self.context.copy::<T>(a.as_buffer()?, b.as_buffer()?));
        }
        let (a, b) = (&a.view, &b.view);
        self.context.run_mixed(call!(copy, a, b), a, Mixed::Copy(b)).map_err(|error| error.during("copy"))
    }

    /// `a = conj(a)`, for complex data.
    #[doc(alias = "devf_conjugate")]
    #[inline]
    pub fn conjugate(&self, a: &Variable) -> Result<()> {
        for_type_of!(a in complex, "conjugate", self.context.conjugate(a))
    }

    /// `a = (re(a), 0)` or `a = (im(a), 0)`, for complex data.
    #[doc(alias = "devf_partofcmplx")]
    #[inline]
    pub fn keep_part(&self, a: &Variable, part: Part) -> Result<()> {
        for_type_of!(a in complex, "keep_part", self.context.keep_part(a, part))
    }

    /// `a = s1·a + s2`
    #[doc(alias("devf_iscal", "devf_sscal", "devf_cscal"))]
    pub fn affine(&self, a: &Variable, s1: impl Into<Scalar>, s2: impl Into<Scalar>) -> Result<()> {
        let (s1, s2) = (s1.into(), s2.into());
        for_type_of!(a in numbers, "affine", {
            self.context.affine(a, widened("affine", "s1", s1)?, widened("affine", "s2", s2)?)
        })
    }

    /// `a = s1·conj(a) + s2`, for complex data.
    #[doc(alias = "devf_cscalconj")]
    pub fn affine_conj(&self, a: &Variable, s1: impl Into<Scalar>, s2: impl Into<Scalar>) -> Result<()> {
        let (s1, s2) = (s1.into(), s2.into());
        for_type_of!(a in complex, "affine_conj", {
            self.context.affine_conj(a, widened("affine_conj", "s1", s1)?, widened("affine_conj", "s2", s2)?)
        })
    }

    binary_routines! {
        /// `a = b + c`
        #[doc(alias = "devf_additionf")]
        add3: Add;
        /// `a = b − c`
        #[doc(alias = "devf_subtractionf")]
        sub3: Sub;
        /// `a = b·c`
        #[doc(alias = "devf_hadamardf")]
        col3: Mul;
        /// `a = b/c`
        #[doc(alias = "devf_dividef")]
        invcol3: Div;
    }

    fn mixed(&self, routine: &'static str, op: BinaryOp, [a, b, c]: [&Variable; 3]) -> Result<()> {
        let (names, arguments) = ([routine, "a", "b", "c"], [a, b, c].map(|variable| variable.view.place()));
        let ran = self.context.run_mixed(
            Call::new(&names, &arguments),
            &a.view,
            Mixed::Binary(op, &b.view, &c.view),
        );
        ran.map_err(|error| error.during(routine))
    }
}

fn check_inputs(routine: &str, a: &Variable, inputs: &[(&str, &Variable)]) -> Result<()> {
    for (name, input) in inputs {
        if !input.dtype().widens_to(a.dtype()) {
            let (from, to) = (input.dtype(), a.dtype());
            let message = format!(
                "{routine}: `{name}` holds {from}, which would be narrowed to the {to} of `a`; give `a` a wider type"
            );
            return Err(Error::new(ErrorKind::TypeMismatch, message));
        }
        if input.shape() != a.shape() {
            let message =
                format!("{routine}: `a` has the shape {:?} but `{name}` has {:?}", a.shape(), input.shape());
            return Err(Error::new(ErrorKind::LengthMismatch, message));
        }
    }
    Ok(())
}

fn widened<T: Arithmetic>(routine: &str, name: &str, value: Scalar) -> Result<T> {
    DefaultFloatMode::compute(value, |value| {
        let converted = T::convert_from(value);
        // A round trip alone would pass a value that saturates on one of its legs.
        let whole = |x: Scalar| {
            if x.dtype().is_integer() { i64::convert_from(x).into() } else { f64::convert_from(x) as i128 }
        };
        let survives = converted.into().convert(value.dtype()).as_bytes() == value.as_bytes()
            && whole(converted.into()) == whole(value);
        if value.dtype().widens_to(T::DTYPE) || survives {
            return Ok(converted);
        }
        let message = format!(
            "{routine}: `{name}` is {value:?}, which would be narrowed to the {} of `a`; convert it first",
            T::DTYPE
        );
        Err(Error::new(ErrorKind::TypeMismatch, message))
    })
}

fn wrong_type(routine: &str, found: DType, needed: &str) -> Error {
    Error::new(ErrorKind::TypeMismatch, format_args!("{routine}: `a` holds {found}, but it needs {needed}"))
}
