//! Formulas on sections of arrays, against loops over their indices.

mod along;
mod rules;

use devmath::hal::Addressing;
use devmath::{Argument, Complex, Layout, Script, Sums, Variable, convert, index, index_along, max, sum};
use fastrand::Rng;

use super::Cases;
use super::sums::true_sum;
use crate::array::Array;
use crate::model::{OrderRules, SumRules};
use crate::sample::{Sample, Values, expect};
use crate::trial::{Check, Stop, Trial};

pub fn add(cases: &mut Cases) {
    cases.add_for::<f32>("sections/random", "formulas", random_formulas);
    cases.add_for::<f64>("sections/long", "formulas", long_formulas);
    cases.add_for::<i8>("sections/copy", "any-strides", copies::<i8>);
    cases.add_for::<Complex<f64>>("sections/copy", "any-strides", copies::<Complex<f64>>);
    cases.add("sections/indices", indices);
    [along::add, rules::add].iter().for_each(|add| add(cases));
}

pub fn needs_sections(trial: &Trial<'_>) -> Check {
    if trial.ctx.device().takes_sections() {
        Ok(())
    } else {
        Err(Stop::Skipped("the device takes no sections".into()))
    }
}

/// Each kind of section is a kernel, so only a CPU can afford many.
pub fn rounds(trial: &Trial<'_>) -> usize {
    if trial.ctx.info().addressing == Addressing::Host && trial.allows(100) { 120 } else { 5 }
}

/// A section whose gaps and ends are guard cells.
pub struct Cut<T> {
    pub array: devmath::Array<T>,
    memory: Array<T>,
}

impl<T: Sample> Cut<T> {
    pub fn new(trial: &mut Trial<'_>, shape: &[usize], strides: &[isize]) -> Check<Self> {
        let layout = Layout::strided(shape, strides)?;
        let memory = Array::new(trial.ctx, &Values::Ordinary.draw(&mut trial.rng, layout.storage_len()), 1)?;
        Ok(Self { array: devmath::Array::from_buffer(memory.buffer.clone(), layout)?, memory })
    }

    /// With its axes in any order, and perhaps with steps, reversed axes and ghost cells.
    pub fn random(trial: &mut Trial<'_>, shape: &[usize]) -> Check<Self> {
        let (rng, mut axes) = (&mut trial.rng, Vec::from_iter(0..shape.len()));
        if rng.bool() {
            rng.shuffle(&mut axes);
        }
        let (mut strides, mut span) = (vec![0; shape.len()], 1);
        for axis in axes {
            let step: isize = [1, 1, 1, -1, 2, -2][rng.usize(..if shape.len() < 5 { 6 } else { 4 })];
            strides[axis] = step * span;
            span *= step.abs() * shape[axis].max(1) as isize + rng.isize(0..2);
        }
        Self::new(trial, shape, &strides)
    }

    /// An axis of extent 1 is broadcast.
    fn place(&self, index: &[usize]) -> usize {
        let (layout, mut own) = (self.array.layout(), [0; 7]);
        (0..layout.rank())
            .filter(|&axis| layout.shape()[axis] > 1)
            .for_each(|axis| own[axis] = index[axis] as i64);
        layout.position(&own[..layout.rank()]).expect("the index is within the shape")
    }

    pub fn at(&self, index: &[usize]) -> T {
        self.memory.expected()[self.place(index)]
    }

    pub fn expect(&mut self, index: &[usize], value: T) {
        self.memory.expect(self.place(index), value);
    }

    pub fn verify(&self, trial: &Trial<'_>, name: &str) -> Check {
        self.memory.verify(trial.ctx, name)
    }

    /// Every index, in the order of a contiguous copy.
    pub fn indices(&self) -> Vec<Vec<usize>> {
        let (shape, strides) = (self.array.layout().shape(), self.array.layout().strides());
        let mut axes = Vec::from_iter(0..shape.len());
        axes.sort_by_key(|&axis| strides[axis].abs());
        let index = |mut position: usize| {
            let mut index = vec![0; shape.len()];
            axes.iter()
                .for_each(|&axis| (index[axis], position) = (position % shape[axis], position / shape[axis]));
            index
        };
        (0..shape.iter().product()).map(index).collect()
    }
}

/// Of rank 1 to 7, with at most about a thousand elements.
pub fn random_shape(rng: &mut Rng, round: usize) -> Vec<usize> {
    let rank = [3, 2, 7, 1, 4, 3, 2, 5, 6][round % 9];
    let longest = [0, 1100, 45, 14, 6, 4, 3, 3][rank];
    let mut shape = Vec::from_iter((0..rank).map(|_| rng.usize(1..=longest)));
    if round % 20 == 19 {
        shape[rng.usize(..rank)] = 0;
    }
    shape
}

fn random_formulas(trial: &mut Trial<'_>) -> Check {
    needs_sections(trial)?;
    for round in 0..rounds(trial) {
        let shape = random_shape(&mut trial.rng, round);
        let narrow = Vec::from_iter(shape.iter().map(|&extent| if trial.rng.bool() { extent } else { 1 }));
        let cuts = [Cut::random(trial, &shape)?, Cut::random(trial, &narrow)?, Cut::random(trial, &shape)?];
        formulas::<f32>(trial, cuts, round % 2 == 1)?;
    }
    Ok(())
}

/// These reach the threads, long rows, rows that are staged many at a time, streaming stores and turned tiles.
fn long_formulas(trial: &mut Trial<'_>) -> Check {
    needs_sections(trial)?;
    let layouts: [([usize; 3], [[isize; 3]; 3]); 8] = [
        ([19, 259, 1], [[1, 21, 1], [1, 21, 1], [260, 1, 1]]),
        ([37, 5, 3], [[1, 39, 273], [1, 39, 273], [1, 40, 200]]),
        ([40, 31, 2], [[-1, 42, 1400], [1, 41, 1300], [2, -81, 2600]]),
        ([3, 23, 17], [[1, 5, 120], [1, 7, 170], [-1, 4, 95]]),
        ([1100, 2, 2], [[1, 1102, 2300], [1, 1102, 2300], [1, 1101, 2203]]),
        ([70, 3, 21], [[1, 72, 250], [1, 72, 250], [64, 21, 1]]),
        ([1101, 37, 2], [[1, 1103, 45_000], [1, 1103, 45_000], [-40, 1, 50_000]]),
        ([66, 34, 33], [[1, 68, 2448], [1, 68, 2448], [1, 68, 2448]]),
    ];
    for (shape, [w, u, v]) in layouts {
        if shape[0] > 40 && !trial.allows(shape.iter().product()) {
            continue;
        }
        for as_script in [false, true] {
            let cuts =
                [Cut::new(trial, &shape, &w)?, Cut::new(trial, &shape, &u)?, Cut::new(trial, &shape, &v)?];
            formulas::<f64>(trial, cuts, as_script)?;
        }
        let (w, exact) = (Cut::<f64>::new(trial, &shape, &w)?, trial.ctx.with_sums(Sums::Exact));
        let terms = Vec::from_iter(w.indices().iter().map(|index| w.at(index)));
        expect("the exact sum", exact.glsum(&w.array)?, true_sum(terms))?;
    }
    Ok(())
}

/// A store alone, and then one with reductions. The output decides their order.
fn formulas<T: OrderRules + SumRules>(
    trial: &mut Trial<'_>,
    [mut w, u, v]: [Cut<T>; 3],
    as_script: bool,
) -> Check {
    let layouts = [&w, &u, &v].map(|cut| (cut.array.layout().shape(), cut.array.layout().strides()));
    trial.trying(format_args!("shapes and strides {layouts:?}"));
    let (ctx, [a, b, c]) = (trial.ctx, [&w, &u, &v].map(|cut| cut.array.clone()));
    let (total, largest) = if as_script {
        let variables = [&a, &b, &c].map(|array| Variable::from(array.clone()));
        let run = |statements| {
            let script = Script::new(&"T *w, T *u, T *v".replace('T', T::DTYPE.name()), statements)?;
            ctx.run_script(&script, &variables.each_ref().map(Argument::Array))
        };
        let results = run("w = u - v").and_then(|_| run("w = v * u + w; sum(w); max(v)"))?;
        (devmath::hal::Arithmetic::convert_from(results[0]), T::convert_from(results[1]))
    } else {
        ctx.sub3(&a, &b, &c)?;
        ctx.run((a.set(&c * &b + &a), sum(&a), max(&c)))?
    };
    let indices = w.indices();
    let terms =
        Vec::from_iter(indices.iter().map(|at| v.at(at).times(u.at(at)).plus(u.at(at).minus(v.at(at)))));
    indices.iter().zip(&terms).for_each(|(index, &term)| w.expect(index, term));
    [(&w, "w"), (&u, "u"), (&v, "v")].iter().try_for_each(|(cut, name)| cut.verify(trial, name))?;
    expect("the sum", total, T::total(&terms, ctx.info().has_f64))?;
    let least = T::convert_from(f64::NEG_INFINITY.into());
    expect("the largest", largest, indices.iter().fold(least, |largest, index| largest.larger(v.at(index))))
}

fn copies<T: Sample>(trial: &mut Trial<'_>) -> Check {
    needs_sections(trial)?;
    for round in 0..rounds(trial) / 4 {
        let shape = random_shape(&mut trial.rng, round);
        let (mut to, from) = (Cut::<T>::random(trial, &shape)?, Cut::<T>::random(trial, &shape)?);
        trial.trying(format_args!("shape {shape:?}"));
        trial.ctx.copy(&to.array, &from.array)?;
        to.indices().iter().for_each(|index| to.expect(index, from.at(index)));
        to.verify(trial, "to")?;
    }
    Ok(())
}

/// Positions follow the output's strides, and a buffer or a mask pairs with them.
fn indices(trial: &mut Trial<'_>) -> Check {
    needs_sections(trial)?;
    let (ctx, mut w) = (trial.ctx, Cut::<i32>::new(trial, &[3, 13, 2], &[30, -2, 100])?);
    let (flat, table) = (ctx.upload(&Vec::from_iter((0..78).map(|k| 7 * k)))?, ctx.upload(&[0, 1_000_000])?);
    let parity = ctx.mask(&Vec::from_iter((0..78).map(|k| k % 2)), 2)?;
    let code = index() + index_along(1) * 1000 + index_along(2) * 100_000;
    ctx.run(w.array.set(convert::<i32, _, _>(code) + &flat + table.at(&parity)))?;
    for (position, index) in w.indices().iter().enumerate() {
        w.expect(
            index,
            (8 * position + 1000 * index[1] + 100_000 * index[2] + position % 2 * 1_000_000) as i32,
        );
    }
    w.verify(trial, "w")?;

    let indices = w.indices();
    let first_largest = indices.iter().position(|index| index[0] == 2 && index[1] == 12);
    let found = (ctx.argmax(&w.array * 0 + convert(index_along(0) + index_along(1)))?, ctx.argmin(&w.array)?);
    crate::trial::ensure_eq("the positions", found, (first_largest, Some(0)))
}
