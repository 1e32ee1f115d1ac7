//! True values from MPFR. It is loaded at run time, and any system with gcc has it.

use std::cell::UnsafeCell;
use std::ffi::{CString, c_int, c_long, c_ulong, c_void};
use std::io::Write as _;

use crate::float::Float;

const TO_NEAREST: c_int = 0;
const TOWARDS_ZERO: c_int = 1;
const AWAY_FROM_ZERO: c_int = 4;

/// `__mpfr_struct`.
#[repr(C)]
pub struct Raw {
    precision: c_long,
    sign: c_int,
    exponent: c_long,
    limbs: *mut c_void,
}

type Unary = unsafe extern "C" fn(*mut Raw, *mut Raw, c_int) -> c_int;
type Binary = unsafe extern "C" fn(*mut Raw, *mut Raw, *mut Raw, c_int) -> c_int;

pub enum Operation {
    Unary(Unary),
    Binary(Binary),
}

impl Operation {
    pub fn unary(mpfr: &Mpfr, name: &str) -> Self {
        // SAFETY: the tests name only functions of one number here.
        Self::Unary(unsafe { function(mpfr.library, name) })
    }

    pub fn binary(mpfr: &Mpfr, name: &str) -> Self {
        // SAFETY: the tests name only functions of two numbers here.
        Self::Binary(unsafe { function(mpfr.library, name) })
    }
}

/// # Safety
/// `F` is the type of the function `mpfr_{name}`.
unsafe fn function<F>(library: *mut c_void, name: &str) -> F {
    let symbol = CString::new(format!("mpfr_{name}")).unwrap();
    // SAFETY: the library is never closed, and the caller vouches for the type.
    unsafe {
        let address = libc::dlsym(library, symbol.as_ptr());
        assert!(!address.is_null(), "MPFR has no {symbol:?}");
        std::mem::transmute_copy(&address)
    }
}

/// An initialised number. The few that a test makes are never freed.
struct Number(UnsafeCell<Raw>);

impl Number {
    /// # Safety
    /// The library is MPFR 4.
    unsafe fn new(library: *mut c_void, precision: c_long) -> Self {
        let mut raw = Raw { precision: 0, sign: 0, exponent: 0, limbs: std::ptr::null_mut() };
        // SAFETY: this is the function's type in mpfr.h.
        unsafe { function::<unsafe extern "C" fn(*mut Raw, c_long)>(library, "init2")(&mut raw, precision) };
        Self(raw.into())
    }
}

pub struct Mpfr {
    library: *mut c_void,
    set: unsafe extern "C" fn(*mut Raw, f64, c_int) -> c_int,
    get: unsafe extern "C" fn(*mut Raw, c_int) -> f64,
    scale: unsafe extern "C" fn(*mut Raw, *mut Raw, c_long, c_int) -> c_int,
    subtract: Binary,
    numbers: [Number; 3],
}

impl Mpfr {
    /// Skips as `devmath_conformance::skip` does, which this crate cannot depend on.
    pub fn load() -> Option<Self> {
        // SAFETY: MPFR runs nothing of note when it is loaded.
        let library = unsafe { libc::dlopen(c"libmpfr.so.6".as_ptr(), libc::RTLD_NOW) };
        if library.is_null() {
            let required = std::env::var("DEVMATH_REQUIRE").unwrap_or_default();
            assert!(!required.split(',').any(|name| name == "mpfr"), "there is no libmpfr.so.6");
            let _ = writeln!(std::io::stderr(), "SKIPPED mpfr: there is no libmpfr.so.6");
            return None;
        }
        // SAFETY: that file is MPFR 4, and the fields have the types in its mpfr.h.
        unsafe {
            Some(Self {
                library,
                set: function(library, "set_d"),
                get: function(library, "get_d"),
                scale: function(library, "mul_2si"),
                subtract: function(library, "sub"),
                numbers: [53, 53, 96].map(|precision| Number::new(library, precision)),
            })
        }
    }

    /// How far `result` is from the true value, in ulps of that value.
    ///
    /// It is infinite for a wrong sign, and unless the result is the true value where that is a NaN or fits the type.
    /// Infinity stands for the power of two that overflows, and for all above it.
    pub fn error<F: Float>(&self, operation: &Operation, [x, y]: [F; 2], result: F) -> f64 {
        let [first, second, truth] = self.numbers.each_ref().map(|number| number.0.get());
        let result: f64 = result.into();
        let unless = |is_right: bool| if is_right { 0.0 } else { f64::INFINITY };
        // SAFETY: the numbers are initialised, and MPFR lets a result be an operand.
        unsafe {
            (self.set)(first, x.into(), TO_NEAREST);
            (self.set)(second, y.into(), TO_NEAREST);
            let is_exact = 0
                == match operation {
                    Operation::Unary(apply) => apply(truth, first, TO_NEAREST),
                    Operation::Binary(apply) => apply(truth, first, second, TO_NEAREST),
                };
            let rounded = (self.get)(truth, TO_NEAREST);
            if rounded.is_nan() || result.is_nan() {
                return unless(rounded.is_nan() && result.is_nan());
            }
            if rounded.is_sign_negative() != result.is_sign_negative() {
                return f64::INFINITY;
            }
            // In MPFR, the exponents of zero and infinity are below all others.
            let exponent = (*truth).exponent;
            if exponent > F::END.into() || (self.get)(truth, TOWARDS_ZERO).is_infinite() {
                return unless(result.is_infinite());
            }
            let is_f64 = (self.get)(truth, TOWARDS_ZERO) == (self.get)(truth, AWAY_FROM_ZERO);
            let fits = is_exact && is_f64 && F::nearest(rounded).into() == rounded;
            let ulp = exponent.max((F::LEAST + F::DIGITS).into()) - c_long::from(F::DIGITS);
            (self.scale)(truth, truth, -ulp, TO_NEAREST);
            let (value, power) = if result.is_infinite() { (result.signum(), F::END) } else { (result, 0) };
            (self.set)(first, value, TO_NEAREST);
            (self.scale)(first, first, c_long::from(power) - ulp, TO_NEAREST);
            (self.subtract)(truth, truth, first, TO_NEAREST);
            let error = (self.get)(truth, TO_NEAREST).abs();
            if fits { unless(result == rounded).max(error) } else { error }
        }
    }

    /// For each exponent, the integers n below 2^digits that bring n · 2^exponent ever closer to a multiple of π/2.
    /// They are the denominators of a continued fraction.
    pub fn near_quarter_turns(&self, exponents: std::ops::Range<i32>, digits: i32) -> Vec<(i32, Vec<u64>)> {
        // SAFETY: the numbers are initialised, and these are the functions' types in mpfr.h.
        unsafe {
            let numbers = [1400, 1400].map(|precision| Number::new(self.library, precision));
            let [two_over_pi, rest] = numbers.each_ref().map(|number| number.0.get());
            let pi: unsafe extern "C" fn(*mut Raw, c_int) -> c_int = function(self.library, "const_pi");
            let over: unsafe extern "C" fn(*mut Raw, c_ulong, *mut Raw, c_int) -> c_int =
                function(self.library, "ui_div");
            let fraction: Unary = function(self.library, "frac");
            pi(two_over_pi, TO_NEAREST);
            over(two_over_pi, 2, two_over_pi, TO_NEAREST);
            let denominators = |exponent: i32| {
                (self.scale)(rest, two_over_pi, exponent.into(), TO_NEAREST);
                let next = |&(before, last): &(u64, u64)| {
                    fraction(rest, rest, TO_NEAREST);
                    over(rest, 1, rest, TO_NEAREST);
                    let next =
                        last.checked_mul((self.get)(rest, TOWARDS_ZERO) as u64)?.checked_add(before)?;
                    (next >> digits == 0).then_some((last, next))
                };
                (exponent, std::iter::successors(Some((0, 1)), next).map(|(_, last)| last).collect())
            };
            exponents.map(denominators).collect()
        }
    }
}
