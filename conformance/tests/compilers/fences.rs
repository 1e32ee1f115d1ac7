//! The block that ends last may finish a reduction only behind fences. The emulator runs blocks one after another, and so
//! cannot show that one is missing.

use devmath::hal::Program;

use crate::{amd, nvidia, programs, section};

/// An ordered sum and an exact one.
fn sums() -> [Program; 2] {
    let all = programs(&["reduce/glsc2/f64", "sums/named/f64"]);
    let is_sum = |program: &&Program| !program.reductions().is_empty();
    [false, true].map(|exact| {
        all.iter().filter(is_sum).find(|program| program.has_exact_sum() == exact).unwrap().clone()
    })
}

/// The count lies between two fences, and an exact sum's own atomics come before a fence and a barrier.
fn assert_fenced(program: &Program, code: &str, [atomics, fence, barrier]: [&[&str]; 3]) {
    let letter = |word: &str| {
        let kinds = [(atomics, 'a'), (fence, 'f'), (barrier, 'b')];
        kinds
            .iter()
            .find(|(names, _)| names.iter().any(|name| word.starts_with(name)))
            .map(|&(_, letter)| letter)
    };
    let order = String::from_iter(code.split_whitespace().filter_map(letter));
    assert!(order.contains(if program.has_exact_sum() { "afbfafb" } else { "fafb" }), "{order}");
}

#[test]
fn nvrtc_keeps_the_fences_around_the_count_of_blocks() {
    let sums = sums();
    let Some((listing, names)) = nvidia::machine_code(&sums) else { return };
    for (program, name) in sums.iter().zip(names) {
        let code = section(&listing, &format!("Function : {name}\n"), "Function :");
        assert_fenced(program, code, [&["RED.", "REDG.", "ATOMG.", "ATOM."], &["MEMBAR.SC.GPU"], &["BAR."]]);
    }
}

#[test]
fn hiprtc_keeps_the_fences_around_the_count_of_blocks() {
    let sums = sums();
    let Some((listing, names)) = amd::machine_code(&sums) else { return };
    for (program, name) in sums.iter().zip(names) {
        let words: [&[&str]; 3] = [&["global_atomic", "flat_atomic"], &["buffer_wbinvl1"], &["s_barrier"]];
        assert_fenced(program, amd::kernel(&listing, &name), words);
    }
}
