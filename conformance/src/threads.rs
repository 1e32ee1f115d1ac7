//! Ranks that are threads of one process.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use devmath::hal::{Addressing, Memcpy, Memory};
use devmath::{
    Communicator, Context, DeviceInfo, Error, ErrorKind, Message, Messenger, Result, merge_totals,
};
use parking_lot::{Condvar, Mutex};

use crate::trial::{Check, Trial, ensure_eq};

/// How long a rank waits for another before the case fails instead of hanging.
const PATIENCE: Duration = Duration::from_secs(300);

/// The tag of collectives. devmath uses no negative one.
const COLLECTIVE: i16 = -1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transport {
    /// It has no messenger.
    SumsOnly,
    Messages {
        longest: usize,
        takes_device_memory: bool,
    },
}

impl Transport {
    pub const WHOLE: Self = Self::Messages { longest: 1 << 30, takes_device_memory: false };
}

/// As in MPI, the n-th receive that is posted gets the n-th message, whichever is waited for first.
#[derive(Default)]
struct Queue {
    /// By their numbers.
    unread: HashMap<usize, Vec<u8>>,
    sent: usize,
    claimed: usize,
}

/// What has been sent to a rank, by its sender and tag.
#[derive(Default)]
struct Mailbox {
    queues: Mutex<HashMap<(usize, i16), Queue>>,
    arrival: Condvar,
}

/// A message that has been posted. Its address is kept as a number, so that threads may share it.
struct Posted {
    is_sent: bool,
    from: (usize, i16),
    /// In its queue, if it is received.
    number: usize,
    address: usize,
    bytes: usize,
}

pub struct Thread {
    pub rank: usize,
    mailboxes: Arc<[Mailbox]>,
    transport: Transport,
    /// The context whose device has a message's memory, unless the host has.
    device: Option<Context>,
    posted: Mutex<HashMap<u64, Posted>>,
    tickets: AtomicU64,
    pub collectives: AtomicUsize,
    /// The bytes of the last collective.
    pub collective_bytes: AtomicUsize,
    /// The messages that it has sent outside collectives, and their bytes.
    pub sent: [AtomicUsize; 2],
    /// The messages that lay in a GPU's memory.
    pub copies_on_device: AtomicUsize,
    /// How often it has been asked to keep messages moving.
    pub advances: AtomicUsize,
}

/// Runs `work` on each of `size` ranks. One has the trial's device, and the others are on `reference`.
pub fn run(
    trial: &Trial<'_>,
    (size, on_device): (usize, usize),
    transport: Transport,
    work: &(dyn Fn(&Context, &Thread) -> Check + Sync),
) -> Check {
    let mailboxes: Arc<[Mailbox]> = (0..size).map(|_| Mailbox::default()).collect();
    std::thread::scope(|scope| {
        let start = |rank: usize| {
            let ctx = if rank == on_device { trial.ctx } else { trial.reference };
            let mut thread = Thread::new(rank, Arc::clone(&mailboxes), transport);
            thread.device = (ctx.info().addressing == Addressing::Device).then(|| ctx.clone());
            let thread = Arc::new(thread);
            scope.spawn(move || {
                work(&ctx.with_communicator(thread.clone()), &thread).map(|()| thread.posted.lock().len())
            })
        };
        let ranks = Vec::from_iter((0..size).map(start));
        ranks.into_iter().try_for_each(|rank| {
            let pending = rank.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            ensure_eq("the messages that were never waited for", pending, 0)
        })
    })?;
    let unread = mailboxes
        .iter()
        .map(|mailbox| mailbox.queues.lock().values().map(|queue| queue.unread.len()).sum::<usize>());
    ensure_eq("the messages that were never received", unread.sum::<usize>(), 0)
}

impl Thread {
    fn new(rank: usize, mailboxes: Arc<[Mailbox]>, transport: Transport) -> Self {
        let (posted, tickets, collectives, collective_bytes, sent, copies_on_device, advances) =
            Default::default();
        Self {
            rank,
            mailboxes,
            transport,
            device: None,
            posted,
            tickets,
            collectives,
            collective_bytes,
            sent,
            copies_on_device,
            advances,
        }
    }

    /// A communicator whose rank is its size.
    pub fn beyond_the_last(size: usize) -> Arc<Self> {
        Arc::new(Self::new(size, (0..size).map(|_| Mailbox::default()).collect(), Transport::WHOLE))
    }

    fn put(&self, (peer, tag): (usize, i16), bytes: Vec<u8>) {
        let mut queues = self.mailboxes[peer].queues.lock();
        let queue = queues.entry((self.rank, tag)).or_default();
        queue.unread.insert(queue.sent, bytes);
        queue.sent += 1;
        self.mailboxes[peer].arrival.notify_all();
    }

    /// Gives the number of the first message that no receive has claimed, and claims so many.
    fn claim(&self, from: (usize, i16), count: usize) -> usize {
        let mut queues = self.mailboxes[self.rank].queues.lock();
        let queue = queues.entry(from).or_default();
        queue.claimed += count;
        queue.claimed - count
    }

    /// Waits until a queue has the message with this number.
    fn with_queue<T>(
        &self,
        from: (usize, i16),
        number: usize,
        look: impl FnOnce(&mut Queue) -> T,
    ) -> Result<T> {
        let Mailbox { queues, arrival } = &self.mailboxes[self.rank];
        let mut queues = queues.lock();
        if arrival
            .wait_while_for(&mut queues, |queues| queues.entry(from).or_default().sent <= number, PATIENCE)
            .timed_out()
        {
            return Err(Error::new(ErrorKind::Device, format_args!("rank {} has sent nothing", from.0)));
        }
        Ok(look(queues.entry(from).or_default()))
    }

    fn take(&self, from: (usize, i16), number: usize) -> Result<Vec<u8>> {
        self.with_queue(from, number, |queue| queue.unread.remove(&number).unwrap_or_default())
    }

    /// Runs of ranks are cut at a third, so that those which are joined are not the subtrees of devmath's own tree.
    fn reduce(&self, words: &mut [i64], join: fn(&[i64], &mut [i64])) -> Result<()> {
        self.collectives.fetch_add(1, Relaxed);
        self.collective_bytes.store(size_of_val(words), Relaxed);
        let receive = |peer: usize, len: usize| {
            let from = (peer, COLLECTIVE);
            let words = bytemuck::pod_collect_to_vec::<u8, i64>(&self.take(from, self.claim(from, 1))?);
            let mismatch = || Error::new(ErrorKind::Device, format_args!("rank {peer} sent another length"));
            (words.len() == len).then_some(words).ok_or_else(mismatch)
        };
        let send =
            |peer: usize, words: &[i64]| self.put((peer, COLLECTIVE), bytemuck::cast_slice(words).to_vec());
        let (mut run, mut parent, mut children) = (0..self.size(), None, Vec::new());
        while run.len() > 1 {
            let cut = run.start + run.len().div_ceil(3);
            parent = if self.rank == cut { Some(run.start) } else { parent };
            children.extend((self.rank == run.start).then_some(cut));
            run = if self.rank < cut { run.start..cut } else { cut..run.end };
        }
        for &child in children.iter().rev() {
            let mut later = receive(child, words.len())?;
            join(words, &mut later);
            words.copy_from_slice(&later);
        }
        if let Some(parent) = parent {
            send(parent, words);
            words.copy_from_slice(&receive(parent, words.len())?);
        }
        children.iter().for_each(|&child| send(child, words));
        Ok(())
    }

    /// Copies a message to or from the host, on a stream of its own, as a library that knows GPUs would.
    unsafe fn copy(&self, posted: &Posted, host: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: both ends have those bytes, and devmath keeps off the message until its wait.
        unsafe {
            let Some(device) = self
                .device
                .as_ref()
                .filter(|_| bytes > 0 && devmath::registry::find(posted.address).is_some())
            else {
                let own = std::ptr::with_exposed_provenance_mut::<u8>(posted.address);
                if posted.is_sent {
                    host.copy_from(own, bytes)
                } else {
                    own.copy_from(host, bytes)
                };
                return Ok(());
            };
            let (device, place) =
                (device.device(), Memory(posted.address - posted.address % 16).at(posted.address % 16));
            let copy = if posted.is_sent {
                Memcpy::ToHost { dst: host, src: place }
            } else {
                Memcpy::ToDevice { dst: place, src: host }
            };
            self.copies_on_device.fetch_add(1, Relaxed);
            let stream = device.create_stream()?;
            let copied = device.memcpy(stream, copy, bytes).and(device.synchronize(stream));
            device.destroy_stream(stream);
            copied
        }
    }
}

impl Communicator for Thread {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.mailboxes.len()
    }

    fn sum(&self, words: &mut [i64]) -> Result<()> {
        self.reduce(words, |earlier, later| {
            later.iter_mut().zip(earlier).for_each(|(sum, &term)| *sum = sum.strict_add(term))
        })
    }

    fn messenger(&self) -> Option<&dyn Messenger> {
        (self.transport != Transport::SumsOnly).then_some(self)
    }
}

impl Messenger for Thread {
    unsafe fn post(&self, Message { is_sent, peer, tag, address, bytes, .. }: Message) -> Result<u64> {
        assert!(bytes <= self.longest() && tag >= 0 && peer != self.rank);
        let number = self.claim((peer, tag), usize::from(!is_sent));
        let posted =
            Posted { is_sent, from: (peer, tag), number, address: address.expose_provenance(), bytes };
        if is_sent {
            let mut copy = vec![0; bytes];
            // SAFETY: the copy is as long as the message.
            unsafe { self.copy(&posted, copy.as_mut_ptr(), bytes) }?;
            self.put((peer, tag), copy);
            self.sent.iter().zip([1, bytes]).for_each(|(count, more)| _ = count.fetch_add(more, Relaxed));
        }
        let ticket = self.tickets.fetch_add(1, Relaxed);
        self.posted.lock().insert(ticket, posted);
        Ok(ticket)
    }

    unsafe fn wait(&self, ticket: u64) -> Result<usize> {
        let posted = self.posted.lock().remove(&ticket).expect("a ticket is waited for once");
        if posted.is_sent {
            return Ok(0);
        }
        let mut arrived = self.take(posted.from, posted.number)?;
        if arrived.len() > posted.bytes {
            return Err(Error::new(ErrorKind::Device, "a message is longer than its room"));
        }
        // SAFETY: the message has room for what has arrived.
        unsafe { self.copy(&posted, arrived.as_mut_ptr(), arrived.len()) }.map(|()| arrived.len())
    }

    fn probe(&self, peer: usize, tag: i16) -> Result<usize> {
        let number = self.claim((peer, tag), 0);
        self.with_queue((peer, tag), number, |queue| queue.unread[&number].len())
    }

    fn progress(&self) {
        self.advances.fetch_add(1, Relaxed);
    }

    fn merge(&self, words: &mut [i64]) -> Result<()> {
        self.reduce(words, merge_totals)
    }

    fn takes_memory_of(&self, device: &DeviceInfo) -> bool {
        device.addressing == Addressing::Device
            && matches!(self.transport, Transport::Messages { takes_device_memory: true, .. })
    }

    fn longest(&self) -> usize {
        match self.transport {
            Transport::Messages { longest, .. } => longest,
            Transport::SumsOnly => 0,
        }
    }
}
