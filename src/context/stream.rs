//! A stream that lasts as long as its handles.

use std::fmt;
use std::sync::Arc;

use super::Shared;
use crate::memory::StreamName;

/// A further queue of a context, made by [`Context::create_stream`](crate::Context::create_stream) and used through
/// [`Context::on`](crate::Context::on).
///
/// A clone is the same stream. Dropping the last handle waits for its work.
#[derive(Clone)]
pub struct Stream(pub(super) Arc<OpenStream>);

pub(super) struct OpenStream {
    pub owner: Arc<Shared>,
    pub name: StreamName,
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        let mut turn = self.owner.turn();
        // SAFETY: the stream is the device's, and nothing else holds it.
        unsafe { turn.device.destroy_stream(self.name.handle) };
        turn.forget_stream(self.name);
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream(on {})", self.0.owner.spec)
    }
}
