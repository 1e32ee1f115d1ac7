//! The accesses of sparse products and line solves, as NVRTC compiles them for sm_90.

use std::collections::BTreeMap;

use devmath::hal::{DType, Indexing, Operand, ProgramBuilder, ReduceOp, Schedule};

use crate::block::{ARRAY_BITS, Block};
use crate::nvidia::nvrtc;
use crate::{module, section};

const fn array(number: i64) -> i64 {
    number << ARRAY_BITS
}

/// The PTX of `y = A x` in f64, of the same with a sum, and of the other kernels.
fn compiled() -> Option<(String, Vec<String>)> {
    let product = |with_sum: bool| {
        let operands =
            [Indexing::Direct, Indexing::Product(0)].map(|indexing| Operand::new(DType::F64, indexing));
        let mut builder = ProgramBuilder::new(&operands, &[]).unwrap();
        let row = builder.load(1).unwrap();
        builder.store(0, row).unwrap();
        with_sum.then(|| builder.reduce(ReduceOp::Sum, row).unwrap());
        builder.finish(Schedule::Independent).unwrap()
    };
    let (nvrtc, (source, names)) = (nvrtc(13, 90)?, module(&[false, true].map(product), true));
    let ptx = nvrtc.compiler.compile(&source, &nvrtc.options).unwrap().ptx().unwrap();
    Some((String::from_utf8(ptx).unwrap(), names))
}

#[test]
fn nvrtc_makes_the_accesses_of_products_and_of_line_solves_coalesce() {
    let Some((ptx, names)) = compiled() else { return };
    let (y, x, columns, slices, values) = (1, 2, 3, 4, 5);
    // Each slice has seven steps and no tail, and a row's columns are the same distance from the diagonal as its neighbour's.
    let read = |address: u64| match (address >> ARRAY_BITS, address as u32 as u64 / 4) {
        (array, word) if array == slices => [word / 3 * 7 * 32, 7, 0][word as usize % 3],
        (_, entry) => entry / (7 * 32) * 32 + entry % 32 + entry / 32 % 7 * 4096,
    };
    let operands = [y, 0, x, 0, columns, slices, values].map(|number| array(number as i64));
    for (name, threads, before) in [
        (&names[0], 256, &[0, 4096, 1][..]),
        (&names[1], 128, &[0, 4096, 1, array(6), array(7), 0, 16, 4, array(8)]),
    ] {
        let block = Block { threads, parameters: &[before, &operands].concat(), read: &read };
        let found = block.efficiencies(section(&ptx, &format!(".entry {name}("), ".entry"));
        assert_eq!([y, x, columns, values].map(|array| found[&array]), [1.0; 4], "{name}");
    }

    // The last two are for f64: as they lie, and turned.
    let kernels =
        Vec::from_iter(ptx.split(".entry").filter(|code| code.lines().next().unwrap().contains("_lines(")));
    let solve = |kernel: &str, step: i64, [inner, outer]: [i64; 2]| -> BTreeMap<u64, f64> {
        let axes =
            [[64, inner, inner], [64, outer, outer], [1, 0, 0], [1, 0, 0], [1, 0, 0], [1, 0, 0], [1, 0, 0]];
        let sides = [0, 64 * 64, 64, step, step, 1, array(3), array(1), 0, array(2), 0, 2];
        let parameters = &[&sides, axes.as_flattened()].concat();
        Block { threads: 64, parameters, read: &|_| 0 }.efficiencies(kernel)
    };
    let [.., direct, turned] = kernels[..] else { panic!("the module has no line solves") };
    let both = |found: BTreeMap<u64, f64>| [found[&1], found[&2]];
    assert_eq!(both(solve(direct, 64, [1, 4096])), [1.0; 2]);
    assert_eq!(both(solve(direct, 4096, [1, 64])), [1.0; 2]);
    assert_eq!(both(solve(turned, 1, [64, 4096])), [1.0; 2]);
    // The control: without turning, the fastest axis would use a quarter of what moves.
    assert_eq!(both(solve(direct, 1, [64, 4096])), [0.25; 2]);
}
