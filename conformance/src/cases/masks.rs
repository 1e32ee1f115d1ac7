//! The kinds of mask.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaskKind {
    Empty,
    /// Every index once, shuffled.
    Full,
    /// About a third of the indices, in order.
    Sparse,
    /// Three entries for each element, at random.
    Duplicates,
    /// The same in order, as the rows of a sparse matrix are.
    Sorted,
    /// Sorted groups of about ten entries, around one that has a quarter of them all.
    Rows,
    /// One index, again and again.
    Single,
}

impl MaskKind {
    pub const ALL: [Self; 7] =
        [Self::Empty, Self::Full, Self::Sparse, Self::Duplicates, Self::Sorted, Self::Rows, Self::Single];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The indices of a mask with `entries` entries (unless it is empty), and the length of its vectors.
    pub fn draw(self, rng: &mut Rng, entries: usize) -> (Vec<usize>, usize) {
        let crowded = entries / 3 + 1;
        match self {
            Self::Empty => (Vec::new(), entries),
            Self::Full => {
                let mut indices: Vec<usize> = (0..entries).collect();
                rng.shuffle(&mut indices);
                (indices, entries)
            }
            Self::Sparse => ((0..entries).map(|entry| 3 * entry + rng.usize(..3)).collect(), 3 * entries),
            Self::Duplicates => ((0..entries).map(|_| rng.usize(..crowded)).collect(), crowded),
            Self::Sorted => {
                let (indices, vector_len) = Self::Duplicates.draw(rng, entries);
                (sorted(indices, vector_len), vector_len)
            }
            Self::Rows => {
                let rows = entries / 13 + 2;
                let row = |entry: usize| if entry.is_multiple_of(4) { rows / 2 } else { rng.usize(..rows) };
                (sorted((0..entries).map(row), rows), rows)
            }
            Self::Single => (vec![rng.usize(..5); entries], 5),
        }
    }
}

/// Sorts by counting, since the indices lie in a short vector.
fn sorted(indices: impl IntoIterator<Item = usize>, vector_len: usize) -> Vec<usize> {
    let mut counts = vec![0; vector_len];
    indices.into_iter().for_each(|index| counts[index] += 1);
    let mut sorted = Vec::new();
    counts.into_iter().enumerate().for_each(|(index, count)| sorted.resize(sorted.len() + count, index));
    sorted
}
