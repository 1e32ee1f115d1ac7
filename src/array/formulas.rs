//! Arrays as the leaves of formulas.

use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use num_complex::Complex;

use super::Array;
use crate::formula::nodes::{Applied, Binary, Load, Minus, Negative, Over, Plus, Remainder, Times, Unary};
use crate::formula::number::Integer;
use crate::formula::operators::{buffer_on_the_left, each_operator, negation, remainder, scalar_on_the_left};
use crate::formula::{Bindings, buffer_expr};
use crate::{Element, Expr, Formula, Number};

buffer_expr!(Array<T>, &Array<T>, &&Array<T>);
each_operator!(buffer_on_the_left!(Array<T>));
each_operator!(buffer_on_the_left!(&Array<T>));
each_operator!(buffer_on_the_left!(&&Array<T>));
each_operator!(scalar_on_the_left!(for Array: i32, i64, f32, f64, Complex<f32>, Complex<f64>));
negation!([] Array<T>, [] &Array<T>, [] &&Array<T>);
remainder!([] Array<T>, [] &Array<T>, [] &&Array<T>);
