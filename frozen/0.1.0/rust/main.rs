//! A program written against devmath 0.1.0, with a backend and a communicator of its own.

mod arrays;
mod backend;
mod evaluator;
mod formulas;
mod ranks;
mod samples;
mod scripts;
mod transcript;

use std::sync::{Arc, Once};

use devmath::{Context, Result};

use crate::transcript::Transcript;

fn contexts() -> Result<[Context; 3]> {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| devmath::register_backend(Arc::new(backend::Outsider)).unwrap());
    Ok([Context::from_env()?, Context::new("reference")?, Context::new("outsider:0")?])
}

/// Each topic is a test, and gives one transcript on every backend.
macro_rules! topics {
    ($($topic:ident),*) => {$(
        #[test]
        fn $topic() -> Result<()> {
            for ctx in contexts()? {
                let mut out = Transcript::default();
                $topic::run(&ctx, &mut out)?;
                let expected = include_str!(concat!("expected/", stringify!($topic), ".txt"));
                out.compare(stringify!($topic), &ctx.info().backend, expected);
            }
            Ok(())
        }
    )*};
}

topics!(arrays, formulas, ranks, scripts);
