//! Messages of any length between ranks, and a way to reach ranks that do not expect one.

use std::ops::Range;
use std::sync::Arc;

use crate::reduce::agreement::check_rank;
use crate::reduce::{Communicator, Message, Messenger};
use crate::{Context, Error, ErrorKind, Result, room};

/// The tag of the messages with which ranks make a plan.
const PLANNING: i16 = 0;

/// A rank to deliver it to, and two words.
pub type Parcel = [i64; 3];

/// A communicator that has a messenger, and other ranks.
///
/// A message travels in pieces of the messenger's longest, and ends with one that is shorter. So its receiver can find its
/// end without knowing its length.
pub struct Wire(pub Arc<dyn Communicator>);

impl Wire {
    pub fn of(context: &Context) -> Result<Option<Self>> {
        let Some(peers) = context.peers() else { return Ok(None) };
        if peers.messenger().is_none() {
            let message = "the communicator only reduces, and an exchange needs messages; implement \
                           `Communicator::messenger`, or in C call devmath_set_comm";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        check_rank(&**peers)?;
        Ok(Some(Self(Arc::clone(peers))))
    }

    pub fn messenger(&self) -> &dyn Messenger {
        self.0.messenger().expect("it had one when the plan was made")
    }

    pub fn pieces(&self, whole: Message) -> impl Iterator<Item = Message> {
        let longest = self.messenger().longest();
        let piece = move |start: usize| Message {
            address: whole.address.wrapping_add(start),
            bytes: (whole.bytes - start).min(longest),
            ..whole
        };
        (0..=whole.bytes).step_by(longest).map(piece)
    }

    /// Starts every piece.
    ///
    /// # Safety
    /// As for [`Messenger::post`], until the tickets have been waited for.
    pub unsafe fn send(&self, whole: Message, tickets: &mut Vec<u64>) -> Result<()> {
        for piece in self.pieces(whole) {
            // SAFETY: the piece lies in the caller's memory.
            tickets.push(unsafe { self.messenger().post(piece) }?);
        }
        Ok(())
    }

    /// Waits for them all, even after an error.
    ///
    /// # Safety
    /// They are tickets of this messenger's that have not been waited for.
    pub unsafe fn wait_all(&self, tickets: &mut Vec<u64>) -> Result<()> {
        let mut outcome = Ok(());
        for ticket in tickets.drain(..) {
            // SAFETY: each is taken out as it is waited for.
            outcome = outcome.and(unsafe { self.messenger().wait(ticket) }.map(drop));
        }
        outcome
    }

    /// Receives a message whatever its length, which is rounded up to whole words.
    pub fn receive(&self, peer: usize, tag: i16) -> Result<Vec<i64>> {
        let (messenger, mut words, mut start) = (self.messenger(), Vec::<i64>::new(), 0_usize);
        loop {
            let bytes = messenger.probe(peer, tag)?;
            let mut longer = room::zeroed((start + bytes).div_ceil(size_of::<i64>()))?;
            longer[..words.len()].copy_from_slice(&words);
            words = longer;
            let address = words.as_mut_ptr().cast::<u8>().wrapping_add(start);
            // SAFETY: the words have room for the piece, and are left alone until it has been waited for.
            unsafe {
                messenger.wait(messenger.post(Message { is_sent: false, peer, tag, address, bytes })?)
            }?;
            start += bytes;
            if bytes < messenger.longest() {
                return Ok(words);
            }
        }
    }

    /// Sends each list to its rank, and gives the lists that these ranks have sent.
    pub fn swap(
        &self,
        lists: &[(usize, &[i64])],
        senders: impl Iterator<Item = usize>,
    ) -> Result<Vec<Vec<i64>>> {
        let mut tickets = Vec::new();
        let received = lists
            .iter()
            .try_for_each(|&(peer, list)| {
                let (address, bytes) = (list.as_ptr().cast_mut().cast(), size_of_val(list));
                // SAFETY: the list is only read, and its tickets are waited for below.
                unsafe {
                    self.send(Message { is_sent: true, peer, tag: PLANNING, address, bytes }, &mut tickets)
                }
            })
            .and_then(|()| senders.map(|peer| self.receive(peer, PLANNING)).collect());
        // SAFETY: they have just been posted.
        unsafe { self.wait_all(&mut tickets) }.and(received)
    }

    /// Delivers every rank's parcels, and gives this one's. In each of log2(ranks) steps a rank hands a partner in the other
    /// half of its group what is bound there, so nothing grows with the number of ranks.
    ///
    /// A rank that has failed, before or on the way, still takes each step, so that nobody waits for it.
    pub fn deliver(&self, mut parcels: Result<Vec<Parcel>>) -> Result<Vec<Parcel>> {
        let (rank, mut group) = (self.0.rank(), 0..self.0.size());
        while group.len() > 1 {
            let (half, partner, senders) = step(rank, group);
            let own = parcels.as_deref_mut().unwrap_or_default();
            let staying = partition(own, |parcel| half.contains(&(parcel[0] as usize)));
            let arrived = self.swap(&[(partner, own[staying..].as_flattened())], senders)?;
            parcels = parcels.and_then(|own| {
                let lists = arrived.iter().map(|list| list.as_chunks().0).chain([&own[..staying]]);
                let mut all = room::reserved(lists.clone().map(<[_]>::len).sum())?;
                lists.for_each(|list| all.extend_from_slice(list));
                Ok(all)
            });
            group = half;
        }
        parcels
    }
}

/// This rank's half of a group, the rank that it sends to, and those that send to it. The upper half may have one more,
/// who shares the last partner.
fn step(rank: usize, group: Range<usize>) -> (Range<usize>, usize, Range<usize>) {
    let (len, middle) = (group.len() / 2, group.start + group.len() / 2);
    match rank.checked_sub(middle) {
        None => (
            group.start..middle,
            rank + len,
            rank + len..if rank + 1 == middle { group.end } else { rank + len + 1 },
        ),
        Some(place) if place < len => (middle..group.end, rank - len, rank - len..rank - len + 1),
        Some(_) => (middle..group.end, middle - 1, 0..0),
    }
}

/// Moves those that stay to the front, and counts them.
fn partition(parcels: &mut [Parcel], stays: impl Fn(&Parcel) -> bool) -> usize {
    let mut staying = 0;
    for place in 0..parcels.len() {
        if stays(&parcels[place]) {
            parcels.swap(staying, place);
            staying += 1;
        }
    }
    staying
}
