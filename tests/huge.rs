//! Arrays of more than 2^31 and more than 2^32 elements. They take 9 GB, so they run only on request:
//! `DEVMATH_BACKEND=host cargo test --test huge -- --ignored`.

use devmath::{Array, Buffer, Context, Layout, convert, index, step, sum};
use serial_test::serial;

/// A prime, so that no position shares its value with one that is a power of two away.
const PERIOD: i64 = 127;

fn value_at(position: usize) -> i8 {
    (position as i64 % PERIOD) as i8
}

/// Compares the elements at both ends and on both sides of each 32-bit limit.
fn assert_holds(ctx: &Context, x: &Buffer<i8>, expected: impl Fn(usize) -> i8) {
    for middle in [0, 1 << 31, 1 << 32, x.len()].into_iter().filter(|&middle| middle <= x.len()) {
        let window = middle.saturating_sub(5000)..x.len().min(middle + 5000);
        let found = ctx.download(&x.view(window.clone()).unwrap()).unwrap();
        assert!(found.into_iter().eq(window.map(&expected)), "wrong elements around {middle}");
    }
}

fn fill_sum_copy_and_transpose(rows: usize, columns: usize) {
    let (ctx, len) = (Context::from_env().unwrap(), rows * columns);
    let (x, y) = (ctx.zeros::<i8>(len).unwrap(), ctx.zeros(len).unwrap());

    ctx.cfill(&x, 3).unwrap();
    assert_eq!(ctx.glsum(&x).unwrap(), 3 * len as i64);

    ctx.run(x.set(convert::<i8, _, _>(index() - index() / PERIOD * PERIOD))).unwrap();
    let (whole, rest) = (len as i64 / PERIOD, len as i64 % PERIOD);
    let total = (whole * PERIOD * (PERIOD - 1) + rest * (rest - 1)) / 2;
    assert_holds(&ctx, &x, value_at);
    ctx.copy(&y, &x).unwrap();
    assert_holds(&ctx, &y, value_at);
    assert_eq!(ctx.glsum(&y).unwrap(), total);

    // Where an element is missed, the sum shows it.
    ctx.cfill(&y, -1).unwrap();
    ctx.transposed_copy(&y, &x, &[rows, columns], &[1, 0]).unwrap();
    assert_holds(&ctx, &y, |at| value_at(at / columns + at % columns * rows));
    assert_eq!(ctx.run(sum(&y)).unwrap(), total);

    // Sections whose positions, and whose offsets, pass the limit.
    let u = Array::from_buffer(y.clone(), Layout::column_major(&[columns, rows]).unwrap()).unwrap();
    let (last_row, last_column) = (rows as i64 - 1, columns as i64 - 1);
    ctx.cfill(&u.section((..last_column, ..)).unwrap(), 1).unwrap();
    ctx.cfill(&u.section((last_column, step(last_row, 0, -1))).unwrap(), 2).unwrap();
    assert_holds(&ctx, &y, |at| if at % columns == columns - 1 { 2 } else { 1 });
    assert_eq!(ctx.run(sum(&y)).unwrap(), (len + rows) as i64);

    ctx.upload_into(&x.view(len - 2..).unwrap(), &[-5, -6]).unwrap();
    assert_holds(&ctx, &x, |at| if at + 2 < len { value_at(at) } else { (len - at) as i8 - 7 });
}

#[test]
#[serial]
#[ignore = "takes 4.3 GB"]
fn past_2_to_the_31() {
    fill_sum_copy_and_transpose((1 << 16) + 1, (1 << 15) + 3);
}

#[test]
#[serial]
#[ignore = "takes 8.6 GB"]
fn past_2_to_the_32() {
    fill_sum_copy_and_transpose((1 << 16) + 1, (1 << 16) + 3);
}
