//! The routines of `table.txt`.

#![allow(clippy::too_many_arguments, reason = "the argument lists are Neko's")]

use crate::formula::functions::*;
use crate::run::call;
use crate::{Buffer, ComplexNumber, Context, Element, Float, Mask, Number, Real, Result};
use crate::{max, min, norm, sum, together};

// Generated from here on: edit src/routines/table.txt or the template, and run devmath-generate.

/// # Vector math
///
/// Each routine works element by element on buffers of one length. An output may be the same range as
/// an input, but may not overlap one partly. [`maximum`] and [`minimum`] say what becomes of NaN and -0.
impl Context {
    /// Copies, with all bits kept: `a = b`
    #[doc(alias("device_copy", "dcopy"))]
    pub fn copy<T: Element>(&self, a: &Buffer<T>, b: &Buffer<T>) -> Result<()> {
        self.run_as(call!(copy, a, b), a.set(b))
    }

    /// Sets to zero: `a = 0`
    #[doc(alias("device_rzero", "devf_zeros"))]
    pub fn rzero<T: Element>(&self, a: &Buffer<T>) -> Result<()> {
        self.run_as(call!(rzero, a), a.set(scalar(T::zero())))
    }

    /// Sets to one: `a = 1`
    #[doc(alias("device_rone"))]
    pub fn rone<T: Element>(&self, a: &Buffer<T>) -> Result<()> {
        self.run_as(call!(rone, a), a.set(scalar(T::one())))
    }

    /// Sets to a scalar: `a = s`
    #[doc(alias("device_cfill", "fill"))]
    pub fn cfill<T: Element>(&self, a: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(cfill, a), a.set(scalar(s)))
    }

    /// Scales in place: `a = s * a`
    #[doc(alias("device_cmult", "scal", "dscal"))]
    pub fn cmult<T: Number>(&self, a: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(cmult, a), a.set(scalar(s) * a))
    }

    /// Scales a vector: `a = s * b`
    #[doc(alias("device_cmult2"))]
    pub fn cmult2<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(cmult2, a, b), a.set(scalar(s) * b))
    }

    /// Divides a scalar by each element, in place: `a = s / a`
    #[doc(alias("device_cdiv"))]
    pub fn cdiv<T: Number>(&self, a: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(cdiv, a), a.set(scalar(s) / a))
    }

    /// Divides a scalar by each element: `a = s / b`
    #[doc(alias("device_cdiv2"))]
    pub fn cdiv2<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(cdiv2, a, b), a.set(scalar(s) / b))
    }

    /// Adds a scalar in place: `a = a + s`
    #[doc(alias("device_cadd", "radd", "iadd"))]
    pub fn cadd<T: Number>(&self, a: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(cadd, a), a.set(a + scalar(s)))
    }

    /// Adds a scalar to a vector: `a = b + s`
    #[doc(alias("device_cadd2"))]
    pub fn cadd2<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(cadd2, a, b), a.set(b + scalar(s)))
    }

    /// Adds in place: `a = a + b`
    #[doc(alias("device_add2"))]
    pub fn add2<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>) -> Result<()> {
        self.run_as(call!(add2, a, b), a.set(a + b))
    }

    /// Adds two vectors: `a = b + c`
    #[doc(alias("device_add3", "devf_additionf"))]
    pub fn add3<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>) -> Result<()> {
        self.run_as(call!(add3, a, b, c), a.set(b + c))
    }

    /// Adds three vectors: `a = (b + c) + d`
    #[doc(alias("device_add4"))]
    pub fn add4<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>, d: &Buffer<T>) -> Result<()> {
        self.run_as(call!(add4, a, b, c, d), a.set((b + c) + d))
    }

    /// Subtracts in place: `a = a - b`
    #[doc(alias("device_sub2"))]
    pub fn sub2<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>) -> Result<()> {
        self.run_as(call!(sub2, a, b), a.set(a - b))
    }

    /// Subtracts two vectors: `a = b - c`
    #[doc(alias("device_sub3", "devf_subtractionf"))]
    pub fn sub3<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>) -> Result<()> {
        self.run_as(call!(sub3, a, b, c), a.set(b - c))
    }

    /// Scales in place, and adds a vector: `a = s * a + b`
    #[doc(alias("device_add2s1", "aypx"))]
    pub fn add2s1<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(add2s1, a, b), a.set(scalar(s) * a + b))
    }

    /// Adds a scaled vector: `a = a + s * b`
    #[doc(alias("device_add2s2", "axpy", "daxpy"))]
    pub fn add2s2<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(add2s2, a, b), a.set(a + scalar(s) * b))
    }

    /// Adds a scaled square: `a = a + s * (b * b)`
    #[doc(alias("device_addsqr2s2"))]
    pub fn addsqr2s2<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(addsqr2s2, a, b), a.set(a + scalar(s) * (b * b)))
    }

    /// Combines two vectors: `a = s1 * b + s2 * c`
    #[doc(alias("device_add3s2", "waxpby"))]
    pub fn add3s2<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>, s1: T, s2: T) -> Result<()> {
        self.run_as(call!(add3s2, a, b, c), a.set(scalar(s1) * b + scalar(s2) * c))
    }

    /// Combines three vectors: `a = (s1 * b + s2 * c) + s3 * d`
    #[doc(alias("device_add4s3"))]
    pub fn add4s3<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>, d: &Buffer<T>, s1: T, s2: T,
        s3: T) -> Result<()> {
        self.run_as(call!(add4s3, a, b, c, d), a.set((scalar(s1) * b + scalar(s2) * c) + scalar(s3) * d))
    }

    /// Accumulates four vectors, unlike add4s3: `a = (((a + s1 * b) + s2 * c) + s3 * d) + s4 * e`
    #[doc(alias("device_add5s4"))]
    pub fn add5s4<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>, d: &Buffer<T>, e: &Buffer<T>, s1: T,
        s2: T, s3: T, s4: T) -> Result<()> {
        self.run_as(call!(add5s4, a, b, c, d, e),
            a.set((((a + scalar(s1) * b) + scalar(s2) * c) + scalar(s3) * d) + scalar(s4) * e))
    }

    /// Inverts in place: `a = 1 / a`
    #[doc(alias("device_invcol1"))]
    pub fn invcol1<T: Number>(&self, a: &Buffer<T>) -> Result<()> {
        self.run_as(call!(invcol1, a), a.set(scalar(T::one()) / a))
    }

    /// Divides in place: `a = a / b`
    #[doc(alias("device_invcol2"))]
    pub fn invcol2<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>) -> Result<()> {
        self.run_as(call!(invcol2, a, b), a.set(a / b))
    }

    /// Divides two vectors: `a = b / c`
    #[doc(alias("device_invcol3", "devf_dividef"))]
    pub fn invcol3<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>) -> Result<()> {
        self.run_as(call!(invcol3, a, b, c), a.set(b / c))
    }

    /// Multiplies in place: `a = a * b`
    #[doc(alias("device_col2"))]
    pub fn col2<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>) -> Result<()> {
        self.run_as(call!(col2, a, b), a.set(a * b))
    }

    /// Multiplies two vectors: `a = b * c`
    #[doc(alias("device_col3", "devf_hadamardf"))]
    pub fn col3<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>) -> Result<()> {
        self.run_as(call!(col3, a, b, c), a.set(b * c))
    }

    /// Subtracts a product: `a = a - b * c`
    #[doc(alias("device_subcol3"))]
    pub fn subcol3<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>) -> Result<()> {
        self.run_as(call!(subcol3, a, b, c), a.set(a - b * c))
    }

    /// Adds a product: `a = a + b * c`
    #[doc(alias("device_addcol3"))]
    pub fn addcol3<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>) -> Result<()> {
        self.run_as(call!(addcol3, a, b, c), a.set(a + b * c))
    }

    /// Adds a product of three: `a = a + (b * c) * d`
    #[doc(alias("device_addcol4"))]
    pub fn addcol4<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>, d: &Buffer<T>) -> Result<()> {
        self.run_as(call!(addcol4, a, b, c, d), a.set(a + (b * c) * d))
    }

    /// Adds a scaled product: `a = a + (s * b) * c`
    #[doc(alias("device_addcol3s2"))]
    pub fn addcol3s2<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(addcol3s2, a, b, c), a.set(a + (scalar(s) * b) * c))
    }

    /// Drops the sign: `a = abs(a)`
    #[doc(alias("device_absval"))]
    pub fn absval<T: Real>(&self, a: &Buffer<T>) -> Result<()> {
        self.run_as(call!(absval, a), a.set(abs(a)))
    }

    /// Takes the square root in place: `a = sqrt(a)`
    #[doc(alias("device_sqrt_inplace"))]
    pub fn sqrt_inplace<T: Float>(&self, a: &Buffer<T>) -> Result<()> {
        self.run_as(call!(sqrt_inplace, a), a.set(sqrt(a)))
    }

    /// Takes the larger in place: `a = maximum(a, b)`
    #[doc(alias("device_pwmax2"))]
    pub fn pwmax2<T: Real>(&self, a: &Buffer<T>, b: &Buffer<T>) -> Result<()> {
        self.run_as(call!(pwmax2, a, b), a.set(maximum(a, b)))
    }

    /// Takes the larger of two vectors: `a = maximum(b, c)`
    #[doc(alias("device_pwmax3"))]
    pub fn pwmax3<T: Real>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>) -> Result<()> {
        self.run_as(call!(pwmax3, a, b, c), a.set(maximum(b, c)))
    }

    /// Clips from below, in place: `a = maximum(a, s)`
    #[doc(alias("device_cpwmax2"))]
    pub fn cpwmax2<T: Real>(&self, a: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(cpwmax2, a), a.set(maximum(a, scalar(s))))
    }

    /// Clips a vector from below: `a = maximum(b, s)`
    #[doc(alias("device_cpwmax3"))]
    pub fn cpwmax3<T: Real>(&self, a: &Buffer<T>, b: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(cpwmax3, a, b), a.set(maximum(b, scalar(s))))
    }

    /// Takes the smaller in place: `a = minimum(a, b)`
    #[doc(alias("device_pwmin2"))]
    pub fn pwmin2<T: Real>(&self, a: &Buffer<T>, b: &Buffer<T>) -> Result<()> {
        self.run_as(call!(pwmin2, a, b), a.set(minimum(a, b)))
    }

    /// Takes the smaller of two vectors: `a = minimum(b, c)`
    #[doc(alias("device_pwmin3"))]
    pub fn pwmin3<T: Real>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>) -> Result<()> {
        self.run_as(call!(pwmin3, a, b, c), a.set(minimum(b, c)))
    }

    /// Clips from above, in place: `a = minimum(a, s)`
    #[doc(alias("device_cpwmin2"))]
    pub fn cpwmin2<T: Real>(&self, a: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(cpwmin2, a), a.set(minimum(a, scalar(s))))
    }

    /// Clips a vector from above: `a = minimum(b, s)`
    #[doc(alias("device_cpwmin3"))]
    pub fn cpwmin3<T: Real>(&self, a: &Buffer<T>, b: &Buffer<T>, s: T) -> Result<()> {
        self.run_as(call!(cpwmin3, a, b), a.set(minimum(b, scalar(s))))
    }

    /// The dot product at each point: `a = (u1 * v1 + u2 * v2) + u3 * v3`
    #[doc(alias("device_vdot3"))]
    pub fn vdot3<T: Number>(&self, a: &Buffer<T>, u1: &Buffer<T>, u2: &Buffer<T>, u3: &Buffer<T>, v1: &Buffer<T>,
        v2: &Buffer<T>, v3: &Buffer<T>) -> Result<()> {
        self.run_as(call!(vdot3, a, u1, u2, u3, v1, v2, v3), a.set((u1 * v1 + u2 * v2) + u3 * v3))
    }

    /// The cross product, where u may be v or w: `u1 = v2 * w3 - v3 * w2; u2 = v3 * w1 - v1 * w3; u3 = v1 * w2 - v2 * w1`
    #[doc(alias("device_vcross"))]
    pub fn vcross<T: Number>(&self, u1: &Buffer<T>, u2: &Buffer<T>, u3: &Buffer<T>, v1: &Buffer<T>, v2: &Buffer<T>,
        v3: &Buffer<T>, w1: &Buffer<T>, w2: &Buffer<T>, w3: &Buffer<T>) -> Result<()> {
        self.run_as(call!(vcross, u1, u2, u3, v1, v2, v3, w1, w2, w3), together((u1.set(v2 * w3 - v3 * w2),
            u2.set(v3 * w1 - v1 * w3), u3.set(v1 * w2 - v2 * w1))))
    }

    /// Scales and shifts: `a = s1 * a + s2`
    #[doc(alias("devf_iscal", "devf_sscal", "devf_cscal"))]
    pub fn affine<T: Number>(&self, a: &Buffer<T>, s1: T, s2: T) -> Result<()> {
        self.run_as(call!(affine, a), a.set(scalar(s1) * a + scalar(s2)))
    }

    /// Conjugates complex data: `a = conj(a)`
    #[doc(alias("devf_conjugate", "zlacgv"))]
    pub fn conjugate<T: ComplexNumber>(&self, a: &Buffer<T>) -> Result<()> {
        self.run_as(call!(conjugate, a), a.set(conj(a)))
    }

    /// Conjugates, scales and shifts complex data: `a = s1 * conj(a) + s2`
    #[doc(alias("devf_cscalconj"))]
    pub fn affine_conj<T: ComplexNumber>(&self, a: &Buffer<T>, s1: T, s2: T) -> Result<()> {
        self.run_as(call!(affine_conj, a), a.set(scalar(s1) * conj(a) + scalar(s2)))
    }
}

/// # Reductions
///
/// Each waits for its result, which is that of [`sum`], [`norm`], [`max`] or [`min`]. Those with the prefix `gl` span
/// all ranks if the context has a [communicator](Self::with_communicator).
impl Context {
    /// A weighted dot product on this rank alone: `sum((u * v) * w)`
    #[doc(alias("device_vlsc3"))]
    pub fn vlsc3<T: Number>(&self, u: &Buffer<T>, v: &Buffer<T>, w: &Buffer<T>) -> Result<T::Sum> {
        self.run_as(call!(vlsc3, u, v, w), sum((u * v) * w))
    }

    /// The sum over all ranks: `sum(a)`
    #[doc(alias("device_glsum"))]
    pub fn glsum<T: Element>(&self, a: &Buffer<T>) -> Result<T::Sum> {
        self.run_global_as(call!(glsum, a), Ok(sum(a)))
    }

    /// The dot product over all ranks, without conjugation: `sum(a * b)`
    #[doc(alias("device_glsc2", "dot", "ddot", "dotu"))]
    pub fn glsc2<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>) -> Result<T::Sum> {
        self.run_global_as(call!(glsc2, a, b), Ok(sum(a * b)))
    }

    /// A weighted dot product over all ranks: `sum((a * b) * c)`
    #[doc(alias("device_glsc3"))]
    pub fn glsc3<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>) -> Result<T::Sum> {
        self.run_global_as(call!(glsc3, a, b, c), Ok(sum((a * b) * c)))
    }

    /// The Euclidean distance over all ranks: `norm(a - b)`
    #[doc(alias("device_glsubnorm"))]
    pub fn glsubnorm<T: Float>(&self, a: &Buffer<T>, b: &Buffer<T>) -> Result<T> {
        self.run_global_as(call!(glsubnorm, a, b), Ok(norm(a - b)))
    }

    /// The largest element of all ranks: `max(a)`
    #[doc(alias("device_glmax"))]
    pub fn glmax<T: Real>(&self, a: &Buffer<T>) -> Result<T> {
        self.run_global_as(call!(glmax, a), Ok(max(a)))
    }

    /// The smallest element of all ranks: `min(a)`
    #[doc(alias("device_glmin"))]
    pub fn glmin<T: Real>(&self, a: &Buffer<T>) -> Result<T> {
        self.run_global_as(call!(glmin, a), Ok(min(a)))
    }
}

/// # Masked routines
///
/// Each runs its formula for every entry `i` of the mask in order, with `p = mask[i]`. A buffer
/// indexed by `p` has the length that the mask was made for, and one indexed by `i` has the mask's.
/// Elements that no entry names stay as they were.
impl Context {
    /// Copies some elements: `a[p] = b[p]`
    #[doc(alias("device_masked_copy_0", "device_masked_copy_aligned", "device_copy_mask"))]
    pub fn masked_copy<T: Element>(&self, a: &Buffer<T>, b: &Buffer<T>, mask: &Mask) -> Result<()> {
        self.run_as(call!(masked_copy, a, b; mask), a.at(mask).set(b.at(mask)))
    }

    /// Gathers: `a[i] = b[p]`
    #[doc(alias("device_masked_gather_copy_0", "device_masked_gather_copy_aligned", "gather"))]
    pub fn masked_gather_copy<T: Element>(&self, a: &Buffer<T>, b: &Buffer<T>, mask: &Mask) -> Result<()> {
        self.run_as(call!(masked_gather_copy, a, b; mask), a.set(b.at(mask)))
    }

    /// Scatters, and an element's last entry wins: `a[p] = b[i]`
    #[doc(alias("device_masked_scatter_copy_0", "device_masked_scatter_copy_aligned", "scatter"))]
    pub fn masked_scatter_copy<T: Element>(&self, a: &Buffer<T>, b: &Buffer<T>, mask: &Mask) -> Result<()> {
        self.run_as(call!(masked_scatter_copy, a, b; mask), a.at(mask).set(b))
    }

    /// Scatters and adds, in the mask's order: `a[p] = a[p] + b[i]`
    #[doc(alias("device_masked_atomic_reduction_0"))]
    pub fn masked_scatter_add<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, mask: &Mask) -> Result<()> {
        self.run_as(call!(masked_scatter_add, a, b; mask), a.at(mask).set(a.at(mask) + b))
    }

    /// Sets some elements to a scalar: `a[p] = s`
    #[doc(alias("device_cfill_mask"))]
    pub fn cfill_mask<T: Element>(&self, a: &Buffer<T>, s: T, mask: &Mask) -> Result<()> {
        self.run_as(call!(cfill_mask, a; mask), a.at(mask).set(scalar(s)))
    }

    /// Adds a scalar to some elements: `a[p] = a[p] + s`
    #[doc(alias("device_cadd_mask"))]
    pub fn cadd_mask<T: Number>(&self, a: &Buffer<T>, s: T, mask: &Mask) -> Result<()> {
        self.run_as(call!(cadd_mask, a; mask), a.at(mask).set(a.at(mask) + scalar(s)))
    }

    /// Inverts some elements: `a[p] = 1 / a[p]`
    #[doc(alias("device_invcol1_mask"))]
    pub fn invcol1_mask<T: Number>(&self, a: &Buffer<T>, mask: &Mask) -> Result<()> {
        self.run_as(call!(invcol1_mask, a; mask), a.at(mask).set(scalar(T::one()) / a.at(mask)))
    }

    /// Multiplies some elements in place: `a[p] = a[p] * b[p]`
    #[doc(alias("device_col2_mask"))]
    pub fn col2_mask<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, mask: &Mask) -> Result<()> {
        self.run_as(call!(col2_mask, a, b; mask), a.at(mask).set(a.at(mask) * b.at(mask)))
    }

    /// Multiplies some elements of two vectors: `a[p] = b[p] * c[p]`
    #[doc(alias("device_col3_mask"))]
    pub fn col3_mask<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>, mask: &Mask) -> Result<()> {
        self.run_as(call!(col3_mask, a, b, c; mask), a.at(mask).set(b.at(mask) * c.at(mask)))
    }

    /// Subtracts some elements of two vectors: `a[p] = b[p] - c[p]`
    #[doc(alias("device_sub3_mask"))]
    pub fn sub3_mask<T: Number>(&self, a: &Buffer<T>, b: &Buffer<T>, c: &Buffer<T>, mask: &Mask) -> Result<()> {
        self.run_as(call!(sub3_mask, a, b, c; mask), a.at(mask).set(b.at(mask) - c.at(mask)))
    }
}
