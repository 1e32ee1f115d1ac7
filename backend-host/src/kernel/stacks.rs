//! The stacks that compiled kernels run on. The caller's own may be as small as an OpenMP thread's.

use corosensei::stack::DefaultStack;
use devmath_hal::{Error, ErrorKind, Result};
use parking_lot::Mutex;

/// Stacks of one size that are not in use. Only the pages that a kernel touches take memory.
pub struct Stacks {
    bytes: usize,
    spare: Mutex<Vec<DefaultStack>>,
}

/// It gives its stacks back when it is dropped.
pub struct Loan<'a> {
    pub stacks: Vec<DefaultStack>,
    lender: &'a Stacks,
}

impl Stacks {
    /// For a whole block's `SHARED` and `PRIVATE` variables.
    pub fn for_blocks() -> Self {
        Self { bytes: 20 << 20, spare: Mutex::default() }
    }

    pub fn for_fibers() -> Self {
        Self { bytes: 256 << 10, spare: Mutex::default() }
    }

    pub fn lend(&self, count: usize) -> Result<Loan<'_>> {
        let mut spare = self.spare.lock();
        let kept = spare.len().saturating_sub(count);
        let mut loan = Loan { stacks: spare.drain(kept..).collect(), lender: self };
        drop(spare);
        while loan.stacks.len() < count {
            loan.stacks.push(DefaultStack::new(self.bytes).map_err(|error| {
                Error::new(
                    ErrorKind::OutOfMemory,
                    format_args!("cannot map a stack of {} bytes: {error}", self.bytes),
                )
            })?);
        }
        Ok(loan)
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.lender.spare.lock().append(&mut self.stacks);
    }
}
