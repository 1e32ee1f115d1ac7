//! Runs programs for the third party's backend. It refuses whatever 0.1.0 did not have, so a later version
//! fails here if it lowers an old call to a new node, indexing, schedule or destination.

use devmath::hal::exact::Limbs;
use devmath::hal::tree::{CHUNK, LANES, Pairwise, fold_lanes};
use devmath::hal::{
    Arithmetic, BinaryOp, CompareOp, Complex, DType, Destination, Error, Indexing, Launch, Location, Node,
    ReduceOp, Result, Scalar, Schedule, UnaryOp, Value, with_type,
};

use crate::backend::Heap;

pub fn run(heap: &mut Heap, launch: &Launch<'_>, totals: &mut [Scalar]) -> Result<()> {
    let program = launch.program;
    assert!(launch.len > 0);
    // One serial loop serves both.
    if !matches!(program.schedule(), Schedule::Independent | Schedule::Grouped(_)) {
        return Err(Error::unknown_operation(program.schedule()));
    }
    let mut terms = vec![Vec::new(); program.reductions().len()];
    for position in 0..launch.len {
        let mut values = Vec::with_capacity(program.nodes().len());
        for &(node, dtype) in program.nodes() {
            let value = evaluate(heap, launch, position, node, dtype, &values)?;
            assert_eq!(value.dtype(), dtype);
            values.push(value);
        }
        for &(operand, value) in program.stores() {
            let place = element(heap, launch, operand, position)?;
            write(heap, place, values[value.index()]);
        }
        for (terms, (_, term)) in terms.iter_mut().zip(program.reductions()) {
            terms.push(values[term.index()]);
        }
    }
    for (k, &(op, term)) in program.reductions().iter().enumerate() {
        let dtype = program.dtype(term);
        let total = || match op {
            ReduceOp::Sum | ReduceOp::Min | ReduceOp::Max => Ok(ordered(op, dtype, &terms[k])),
            ReduceOp::ExactSum => Ok(rounded(exact(&terms[k]), dtype)),
            other => Err(Error::unknown_operation(other)),
        };
        match launch.destinations[k] {
            Destination::Host => totals[k] = total()?,
            Destination::Device(place) => write(heap, place, total()?),
            Destination::Limbs(Location { memory, offset }) => {
                let rows = exact(&terms[k]);
                for (i, &limb) in rows[..dtype.parts()].iter().flat_map(|row| &row.0).enumerate() {
                    write(heap, memory.at(offset + 8 * i), Scalar::I64(limb));
                }
            }
            other => return Err(Error::unknown_operation(other)),
        }
    }
    Ok(())
}

fn evaluate(
    heap: &mut Heap,
    launch: &Launch<'_>,
    position: usize,
    node: Node,
    dtype: DType,
    earlier: &[Scalar],
) -> Result<Scalar> {
    use BinaryOp::{Add, Div, Max, Min, Mul, Sub};
    use CompareOp::{Eq, Le, Lt, Ne};
    use UnaryOp::{Abs, Conj, Neg, Sqrt};

    let of = |value: Value| earlier[value.index()];
    Ok(match node {
        Node::Load(operand) => {
            let place = element(heap, launch, operand, position)?;
            Scalar::from_bytes(dtype, heap.bytes(place, dtype.size()))
        }
        Node::Scalar(number) => launch.scalars[number],
        Node::Index => Scalar::I64(position as i64),
        Node::Unary(op @ (Neg | Abs | Sqrt | Conj), x) => of(x).unary(op),
        Node::Binary(op @ (Add | Sub | Mul | Div | Min | Max), x, y) => of(x).binary(op, of(y)),
        Node::Compare(op @ (Eq | Ne | Lt | Le), x, y) => with_type!(of(x).dtype(), T => {
            Scalar::I32(T::compare(op, T::convert_from(of(x)), T::convert_from(of(y))).into())
        }),
        Node::Select(condition, x, y) => of(if of(condition) == Scalar::I32(0) { y } else { x }),
        Node::Convert(x) => of(x).convert(dtype),
        Node::Imaginary(z) => of(z).imaginary(),
        other => return Err(Error::unknown_operation(other)),
    })
}

fn element(heap: &mut Heap, launch: &Launch<'_>, operand: usize, position: usize) -> Result<Location> {
    let (declared, first) = (launch.program.operands()[operand], launch.operands[operand]);
    let index = match declared.indexing {
        Indexing::Direct => position,
        Indexing::Uniform => 0,
        Indexing::Masked(mask) => {
            let entry = heap.bytes(launch.masks[mask].indices.at(4 * position), 4);
            u32::from_ne_bytes(entry.try_into().unwrap()) as usize
        }
        other => return Err(Error::unknown_operation(other)),
    };
    Ok(first.memory.at(first.offset + index * declared.dtype.size()))
}

fn write(heap: &mut Heap, place: Location, value: Scalar) {
    heap.bytes(place, value.dtype().size()).copy_from_slice(value.as_bytes());
}

fn ordered(op: ReduceOp, dtype: DType, terms: &[Scalar]) -> Scalar {
    let combine = |x: Scalar, y| x.binary(op.combiner(), y);
    let mut chunks = Pairwise::default();
    for chunk in terms.chunks(CHUNK) {
        let mut lanes = [op.identity(dtype); LANES];
        for (i, &term) in chunk.iter().enumerate() {
            lanes[i % LANES] = combine(lanes[i % LANES], term);
        }
        chunks.push(1, fold_lanes(lanes, combine), combine);
    }
    chunks.finish(combine).unwrap()
}

/// The real and the imaginary part.
fn exact(terms: &[Scalar]) -> [Limbs; 2] {
    let mut parts = [Limbs::default(); 2];
    for term in terms.iter().copied().map(Complex::<f64>::convert_from) {
        parts[0].add(term.re);
        parts[1].add(term.im);
    }
    parts.iter_mut().for_each(Limbs::normalise);
    parts
}

fn rounded([re, im]: [Limbs; 2], dtype: DType) -> Scalar {
    match dtype.part() {
        DType::F32 => Scalar::C32(Complex::new(re.round_f32(), im.round_f32())).convert(dtype),
        _ => Scalar::C64(Complex::new(re.round_f64(), im.round_f64())).convert(dtype),
    }
}
