//! Gathers the results of a run's reductions into what the run returns.

/// The results so far, as a tuple.
pub trait Values {
    type With<V>: Values;
    type Finished;

    fn with<V>(self, value: V) -> Self::With<V>;

    fn finish(self) -> Self::Finished;
}

macro_rules! values {
    ($([$($name:ident)*])*) => {$(
        #[allow(non_snake_case, unused_parens, clippy::unused_unit)]
        impl<$($name),*> Values for ($($name,)*) {
            type With<V> = ($($name,)* V,);
            // Without a trailing comma, a lone value is not a tuple.
            type Finished = ($($name),*);

            #[inline]
            fn with<V>(self, value: V) -> Self::With<V> {
                let ($($name,)*) = self;
                ($($name,)* value,)
            }

            #[inline]
            fn finish(self) -> Self::Finished {
                let ($($name,)*) = self;
                ($($name),*)
            }
        }
    )*};
}

values!(
    [] [A] [A B] [A B C] [A B C D] [A B C D E] [A B C D E F] [A B C D E F G] [A B C D E F G H]
    [A B C D E F G H I] [A B C D E F G H I J] [A B C D E F G H I J K]
);

impl<A, B, C, D, E, F, G, H, I, J, K, L> Values for (A, B, C, D, E, F, G, H, I, J, K, L) {
    type With<V> = Self;
    type Finished = Self;

    fn with<V>(self, _: V) -> Self {
        const { panic!("a run returns at most twelve values; put reductions of one kind in an array") }
    }

    #[inline]
    fn finish(self) -> Self {
        self
    }
}
