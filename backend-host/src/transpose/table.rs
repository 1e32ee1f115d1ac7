//! Tables of addresses that need neither the heap nor clearing.

use std::mem::MaybeUninit;

/// A list in borrowed room on the stack, which costs nothing until it is filled.
pub struct Table<'a, T> {
    room: &'a mut [MaybeUninit<T>],
    len: usize,
}

impl<'a, T> Table<'a, T> {
    #[inline(always)]
    pub fn new(room: &'a mut [MaybeUninit<T>]) -> Self {
        Self { room, len: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, entry: T) {
        self.room[self.len].write(entry);
        self.len += 1;
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn finish(self) -> &'a mut [T] {
        // SAFETY: `push` wrote these entries.
        unsafe { self.room[..self.len].assume_init_mut() }
    }
}
