//! ndarray's layouts, on the device that `DEVMATH_BACKEND` selects.

mod support;

use std::sync::LazyLock;

use devmath::{Complex, Context, ErrorKind, Layout, step};
use ndarray::{
    Array1, Array2, Array3, ArrayD, ArrayView, ArrayViewD, Axis, Ix0, Ix2, Ix3, IxDyn, ShapeBuilder, Slice,
    arr0, array, s,
};
use support::assert_refused;

static CTX: LazyLock<Context> = LazyLock::new(|| Context::from_env().unwrap());

fn numbered(shape: &[usize]) -> ArrayD<i32> {
    ArrayD::from_shape_vec(shape, (1..).take(shape.iter().product()).collect()).unwrap()
}

/// The elements in C's order, by a way that has nothing of ndarray's.
fn elements(array: &devmath::Array<i32>) -> Vec<i32> {
    let layout = Layout::row_major(array.layout().shape()).unwrap();
    let mut elements = vec![0; layout.len()];
    CTX.download_array_into(&mut elements, &layout, array).unwrap();
    elements
}

#[track_caller]
fn assert_round_trip(view: ArrayViewD<'_, i32>) -> devmath::Array<i32> {
    let uploaded = CTX.upload_ndarray(&view).unwrap();
    assert_eq!(uploaded.layout().shape(), view.shape());
    assert!(uploaded.layout().is_contiguous());
    assert!(elements(&uploaded).iter().eq(&view), "strides {:?}", view.strides());
    assert!(CTX.download_ndarray::<_, IxDyn>(&uploaded).unwrap() == view, "strides {:?}", view.strides());
    uploaded
}

#[test]
fn the_order_of_axes_is_kept_both_ways() {
    let whole = numbered(&[2, 3, 4]);
    for axes in [[0, 1, 2], [2, 1, 0], [1, 2, 0], [2, 0, 1], [0, 2, 1], [1, 0, 2]] {
        let view = whole.view().permuted_axes(&axes[..]);
        let uploaded = assert_round_trip(view.view());
        assert_eq!(uploaded.layout().strides(), view.strides());
        assert_eq!(CTX.download(&uploaded.buffer().unwrap()).unwrap(), whole.as_slice().unwrap());
        assert_eq!(CTX.download_ndarray::<_, Ix3>(&uploaded).unwrap().strides(), view.strides());
    }
}

#[test]
fn arrays_of_one_shape_are_paired_only_if_their_orders_agree() {
    let rows = array![[1, 2], [3, 4]];
    let columns = Array2::from_shape_vec((2, 2).f(), vec![10, 30, 20, 40]).unwrap();
    let [a, b] = [&rows, &columns].map(|array| CTX.upload_ndarray(array).unwrap());
    let ours = CTX.array(&Layout::column_major(&[2, 2]).unwrap(), 0).unwrap();
    let (x, mask) = (a.buffer().unwrap(), CTX.mask(&[1], 4).unwrap());
    for partner in [&b, &ours, &a.swapped(0, 1).unwrap()] {
        let y = partner.buffer().unwrap();
        let refused = |outcome| assert_refused(outcome, ErrorKind::InvalidArgument, "different indices");
        refused(CTX.add2(&x, &y));
        refused(CTX.glsc2(&y, &x).map(drop));
        refused(CTX.add2s2_many(&x, &[&y; 5], &[1; 5]));
        refused(CTX.run(x.at(&mask).set(y.at(&mask))));
    }
    let elsewhere = Context::new("reference").unwrap().upload_ndarray(&columns).unwrap();
    assert_refused(CTX.copy_across(&x, &elsewhere.buffer().unwrap()), ErrorKind::InvalidArgument, "strides");
    assert_eq!(elements(&a), [1, 2, 3, 4]);

    let by_place = b.buffer().unwrap().view(..).unwrap();
    assert_eq!(CTX.glsc2(&x, &by_place).unwrap(), 10 + 2 * 30 + 3 * 20 + 4 * 40);
    // Orders that the program has spelled out are its own business.
    CTX.glsc2(&ours.buffer().unwrap(), &ours.swapped(0, 1).unwrap().buffer().unwrap()).unwrap();
    CTX.upload_ndarray_into(&ours, &rows).unwrap();
    CTX.add2(&ours.buffer().unwrap(), &b.buffer().unwrap()).unwrap();
    assert_eq!(elements(&ours), [11, 22, 33, 44]);
}

#[test]
fn gaps_close_and_reversed_axes_turn() {
    let whole = numbered(&[4, 6]);
    assert_eq!(assert_round_trip(whole.slice(s![..;-1, ..;-1]).into_dyn()).layout().strides(), [6, 1]);
    assert_eq!(assert_round_trip(whole.slice(s![..;2, ..;-2]).into_dyn()).layout().strides(), [3, 1]);
    assert_eq!(assert_round_trip(whole.t().slice(s![1..;2, ..;-3]).into_dyn()).layout().strides(), [1, 3]);
}

#[test]
fn random_views_go_up_and_come_down_leaving_the_rest() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..300 {
        let shape: Vec<usize> = (0..random.usize(1..=7)).map(|_| random.usize(1..=4)).collect();
        let mut slice = |&len: &usize| match random.bool() {
            true => Slice::new(0, None, if random.bool() { 1 } else { -1 }),
            false => Slice::new(random.isize(0..len as isize), None, [1, 2, -1, -2][random.usize(..4)]),
        };
        let slices: Vec<Slice> = shape.iter().map(&mut slice).collect();
        let mut axes: Vec<usize> = (0..shape.len()).collect();
        random.shuffle(&mut axes);

        let whole = numbered(&shape);
        let view = whole.slice_each_axis(|axis| slices[axis.axis.0]).permuted_axes(&axes[..]);
        let uploaded = assert_round_trip(view.view());
        let [mut found, mut expected] = [(); 2].map(|()| ArrayD::zeros(&shape[..]));
        let [mut dst, mut model] = [&mut found, &mut expected]
            .map(|whole| whole.slice_each_axis_mut(|axis| slices[axis.axis.0]).permuted_axes(&axes[..]));
        CTX.download_ndarray_into(&mut dst, &uploaded).unwrap();
        model.assign(&view);
        assert_eq!(found, expected);
    }
}

#[test]
fn broadcast_and_interleaved_strides_are_spelled_out() {
    let (row, column, storage) = (array![1, 2, 3], array![[1], [2]], Vec::from_iter(0..20));
    assert_eq!(elements(&assert_round_trip(row.broadcast(&[2, 3][..]).unwrap())), [1, 2, 3, 1, 2, 3]);
    assert_eq!(elements(&assert_round_trip(column.broadcast(&[2, 3][..]).unwrap())), [1, 1, 1, 2, 2, 2]);
    assert_eq!(elements(&assert_round_trip(arr0(7).broadcast(&[2, 2][..]).unwrap())), [7; 4]);
    let strided = |strides| ArrayView::from_shape((3, 2).strides(strides), &storage).unwrap().into_dyn();
    assert_eq!(elements(&assert_round_trip(strided((2, 3)))), [0, 3, 2, 5, 4, 7]);
    assert_eq!(elements(&assert_round_trip(strided((1, 1)))), [0, 1, 1, 2, 2, 3]);
}

#[test]
fn empty_arrays_keep_their_shape() {
    for shape in [&[0][..], &[0, 3], &[3, 0], &[2, 0, 4]] {
        let uploaded = assert_round_trip(numbered(shape).view());
        CTX.download_ndarray_into(&mut numbered(shape), &uploaded).unwrap();
    }
    assert_round_trip(numbered(&[4, 5]).slice(s![2..2, ..;-2]).into_dyn());
}

#[test]
fn rank_0_is_one_element() {
    let value = Complex::new(1.5_f32, -2.0);
    let uploaded = CTX.upload_ndarray(&arr0(value)).unwrap();
    assert_eq!(uploaded.layout().shape(), [1]);
    assert_eq!(CTX.download_ndarray::<_, Ix0>(&uploaded).unwrap(), arr0(value));
    let mut dynamic = ArrayD::zeros(IxDyn(&[]));
    CTX.download_ndarray_into(&mut dynamic, &uploaded).unwrap();
    assert_eq!(dynamic, arr0(value).into_dyn());
}

#[test]
fn sections_with_lower_bounds_are_filled_and_read() {
    let array = CTX.array(&Layout::column_major(&[-1..=1, 5..=8]).unwrap(), 0).unwrap();
    let section = array.section((step(1, -1, -2), 6..=7)).unwrap();
    CTX.upload_ndarray_into(&section, &array![[1, 2], [3, 4]]).unwrap();
    assert_eq!(elements(&array), [0, 3, 4, 0, 0, 0, 0, 0, 0, 1, 2, 0]);
    assert_eq!(CTX.download_ndarray(&section).unwrap(), array![[1, 2], [3, 4]]);
}

#[test]
fn interleaved_mutable_views_are_filled_from_two_threads() {
    let mut pairs = Array2::zeros((5000, 2));
    std::thread::scope(|scope| {
        for (value, mut column) in (1..).zip(pairs.axis_iter_mut(Axis(1))) {
            let src = CTX.upload_ndarray(&Array1::from_elem(5000, value)).unwrap();
            scope.spawn(move || CTX.download_ndarray_into(&mut column, &src).unwrap());
        }
    });
    assert!(pairs.rows().into_iter().all(|pair| pair == array![1, 2]));
}

#[test]
fn a_view_beyond_the_staging_limit_goes_in_pieces() {
    // Each row is over 32 MiB, so both axes are cut.
    const COLUMNS: usize = (2 << 20) + 3;
    let value = |(row, column)| Complex::new(row as f64, column as f64);
    let whole = Array2::from_shape_fn((2, COLUMNS + 1), value);
    let dst = CTX.array(&Layout::row_major(&[-7..=-6, 1..=COLUMNS as i64]).unwrap(), Complex::ZERO).unwrap();
    CTX.upload_ndarray_into(&dst, &whole.slice(s![.., 1..])).unwrap();
    assert!(CTX.download_ndarray::<_, Ix2>(&dst).unwrap() == whole.slice(s![.., 1..]));
    let mut back = Array2::zeros(whole.dim());
    CTX.download_ndarray_into(&mut back.slice_mut(s![.., ..COLUMNS]), &dst).unwrap();
    assert!(back.slice(s![.., ..COLUMNS]) == whole.slice(s![.., 1..]));
    assert_eq!(back.column(COLUMNS), Array1::zeros(2));
}

#[test]
fn refusals_name_the_fault_and_change_nothing() {
    let array = CTX.upload_ndarray(&numbered(&[2, 3])).unwrap();
    let (mut deep, mut other) = (numbered(&[1; 8]), Array2::from_elem((3, 2), 9));
    assert_refused(
        CTX.upload_ndarray(&deep),
        ErrorKind::LimitExceeded,
        "upload_ndarray: the array has rank 8",
    );
    assert_refused(CTX.upload_ndarray_into(&array, &deep), ErrorKind::LimitExceeded, "rank 8");
    assert_refused(CTX.download_ndarray_into(&mut deep, &array), ErrorKind::LimitExceeded, "rank 8");
    assert_refused(
        CTX.upload_ndarray_into(&array, &other),
        ErrorKind::LengthMismatch,
        "[2, 3] but `src` has [3, 2]",
    );
    assert_refused(
        CTX.download_ndarray_into(&mut other, &array),
        ErrorKind::LengthMismatch,
        "`dst` has [3, 2]",
    );
    assert_refused(CTX.download_ndarray::<_, Ix3>(&array), ErrorKind::LengthMismatch, "rank 3");
    assert_refused(CTX.download_ndarray::<_, Ix0>(&array), ErrorKind::LengthMismatch, "rank 0");

    let (stranger, one) = (Context::new("reference").unwrap(), Array3::<i32>::zeros((1, 1, 1)));
    assert_refused(stranger.download_ndarray::<_, Ix2>(&array), ErrorKind::WrongContext, "`src`");
    assert_refused(stranger.upload_ndarray_into(&array, &other.t()), ErrorKind::WrongContext, "`dst`");
    let vast = one.broadcast((1 << 20, 1 << 20, 1 << 20)).unwrap();
    assert_refused(CTX.upload_ndarray(&vast), ErrorKind::OutOfMemory, "upload_ndarray");
    assert_eq!((elements(&array), other), (vec![1, 2, 3, 4, 5, 6], Array2::from_elem((3, 2), 9)));
}
