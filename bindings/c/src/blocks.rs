//! The memory that C has been given, and what is remembered of its contents.
//!
//! The registry also knows devmath's own memory, such as a mask's tables. A stale address that has come to lie
//! in that must not reach it, so addresses are looked up here. The registry only says what is wrong with one.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use devmath::hal::{Addressing, with_type};
use devmath::{Buffer, Context, DType, Element, Error, ErrorKind, Mask, Result, Variable, registry};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// The most answers that are remembered of one allocation, for a caller whose counts never repeat.
const MOST_ANSWERS: usize = 1024;
/// How many copies of the same entries those may hold, once they hold more than `FEW_BYTES`.
const MOST_COPIES: usize = 4;
const FEW_BYTES: usize = 1 << 20;

/// A ledger for each context that has memory, so that routines, scripts and kernels of different contexts share no lock.
static LEDGERS: boxcar::Vec<Ledger> = boxcar::Vec::new();
static CHOOSING_LEDGER: Mutex<()> = Mutex::new(());

struct Ledger {
    /// The [`identity`] of its context. It only says where to look first, and another may take over an empty ledger.
    context: AtomicUsize,
    grants: OwnCacheLine<Mutex<BTreeMap<usize, Grant>>>,
}

#[derive(Default)]
#[repr(align(64))]
struct OwnCacheLine<T>(T);

/// The latest allocations to be freed. The registry forgets those that the pool gives back to the driver.
static FREED: Mutex<VecDeque<Range<usize>>> = Mutex::new(VecDeque::new());
const MOST_FREED: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Allocated,
    /// It is freed like an allocation, but not counted as one.
    Uncounted,
    /// It goes with its field.
    Field,
}

/// An allocation that C has been given.
struct Grant {
    addresses: Range<usize>,
    origin: Origin,
    owner: Context,
    memory: Variable,
    remembered: FxHashMap<Question, Answer>,
}

impl Grant {
    fn forget(&mut self, written: Range<usize>) {
        if !self.remembered.is_empty() {
            self.remembered.retain(|(read, _), _| read.end <= written.start || written.end <= read.start);
        }
    }
}

/// The addresses that were read, and for a mask the length of its vectors and its base.
type Question = (Range<usize>, Option<(usize, usize)>);

#[derive(Clone)]
pub enum Answer {
    Mask(Arc<Mask>),
    Addresses(Arc<Vec<i64>>),
}

/// Inserts new zeros. They are there on return, since other libraries' work on the address is not ordered with ours.
pub fn allocate(context: &Context, bytes: usize, label: &str, origin: Origin) -> Result<usize> {
    let memory = context.zeros::<i8>(bytes)?.with_label(label);
    if bytes > 0 {
        context.synchronize()?;
    }
    Ok(insert(memory, origin))
}

/// Keeps the memory until it is removed, and gives its address.
pub fn insert<T: Element>(memory: Buffer<T>, origin: Origin) -> usize {
    let (address, bytes, owner) = (memory.address(), memory.len() * size_of::<T>(), memory.context());
    if bytes > 0 {
        memory.expose();
        let context = identity(&owner);
        let (addresses, remembered) = (address..address + bytes, FxHashMap::default());
        let grant = Grant { addresses, origin, owner, memory: memory.into(), remembered };
        let _alone = CHOOSING_LEDGER.lock();
        let ledger = ledgers()
            .find(|ledger| ledger.context.load(Relaxed) == context)
            .or_else(|| ledgers().find(|ledger| ledger.grants.0.lock().is_empty()))
            .unwrap_or_else(|| {
                &LEDGERS[LEDGERS.push(Ledger { context: context.into(), grants: Default::default() })]
            });
        ledger.grants.0.lock().insert(address, grant);
        ledger.context.store(context, Relaxed);
    }
    address
}

pub fn remove(address: usize, is_field: bool) -> Result<()> {
    let take = |first| ledgers().find_map(|ledger| ledger.grants.0.lock().remove(&first));
    let message = match with_holder(None, address, |grant| (grant.addresses.start, grant.origin)) {
        Some((_, origin)) if (origin == Origin::Field) != is_field => {
            format!("the memory at {address:#x} is a field's; release the field")
        }
        Some((first, _)) if first != address => {
            format!("{address:#x} lies {} bytes inside its allocation; give the start", address - first)
        }
        // Dropping the memory may wait for the device, so no lock is held by then.
        Some(_) if let Some(grant) = take(address) => {
            if grant.origin != Origin::Uncounted {
                let mut freed = FREED.lock();
                freed.truncate(MOST_FREED - 1);
                freed.push_front(grant.addresses.clone());
            }
            return Ok(());
        }
        _ => format!("the memory at {address:#x} has been freed, or is not devmath's"),
    };
    Err(Error::new(ErrorKind::NotRegistered, message))
}

/// The number and the size of the allocations on a device, or on all.
pub fn totals(device: Option<&str>) -> (usize, usize) {
    let counts = |grant: &&Grant| {
        grant.origin == Origin::Allocated && device.is_none_or(|device| device == grant.owner.info().spec())
    };
    let add = |(count, bytes), grant: &Grant| (count + 1, bytes + grant.addresses.len());
    ledgers().fold((0, 0), |totals, ledger| ledger.grants.0.lock().values().filter(counts).fold(totals, add))
}

fn ledgers() -> impl Iterator<Item = &'static Ledger> {
    LEDGERS.iter().map(|(_, ledger)| ledger)
}

/// No two open contexts of C's have one device object.
fn identity(context: &Context) -> usize {
    Arc::as_ptr(context.device()).addr()
}

/// Looks at the allocation that holds an address, which is most likely one of `context`.
#[inline]
fn with_holder<T>(
    context: Option<&Context>,
    address: usize,
    mut look: impl FnMut(&mut Grant) -> T,
) -> Option<T> {
    let mut search = |ledger: &Ledger| {
        let mut grants = ledger.grants.0.lock();
        let (_, grant) = grants.range_mut(..=address).next_back()?;
        grant.addresses.contains(&address).then(|| look(grant))
    };
    let likely = context.map_or(0, identity);
    let found = ledgers().filter(|ledger| ledger.context.load(Relaxed) == likely).find_map(&mut search);
    found.or_else(|| ledgers().find_map(search))
}

/// The context of the memory at an address, if C has been given it.
pub fn owner(address: usize) -> Option<Context> {
    with_holder(None, address, |grant| grant.owner.clone())
}

/// Says whether C has been given these addresses. If they are about to be written, it forgets what they held.
pub fn touch(addresses: Range<usize>, is_written: bool) -> bool {
    with_holder(None, addresses.start, |grant| is_written.then(|| grant.forget(addresses.clone()))).is_some()
}

/// Refuses an address that the registry does not know, if it is more likely a mistake than foreign memory.
pub fn check_unknown(address: usize) -> Result<()> {
    // On a GPU another library's allocation may start there, but the host's allocator leaves a gap.
    let ends_here = |grant: &mut Grant| {
        grant.addresses.end == address
            && grant.origin != Origin::Uncounted
            && grant.owner.info().addressing == Addressing::Host
    };
    if with_holder(None, address.saturating_sub(1), ends_here) == Some(true) {
        let message = format!("{address:#x} is just past the end of an allocation");
        return Err(Error::new(ErrorKind::OutOfRange, message));
    }
    if FREED.lock().iter().any(|freed| freed.contains(&address)) { Err(freed(address)) } else { Ok(()) }
}

pub fn freed(address: usize) -> Error {
    Error::new(ErrorKind::NotRegistered, format_args!("the memory at {address:#x} has been freed"))
}

/// The registry's error without the name of its Rust function.
pub fn plainly(error: Error) -> Error {
    let message = error.to_string();
    let plain = ["buffer_at: ", "array_at: "].iter().find_map(|name| message.strip_prefix(name));
    Error::new(error.kind(), plain.unwrap_or(&message))
}

/// The elements at a device address, which may be anything if there are none.
#[inline]
pub fn vector(
    context: &Context,
    dtype: DType,
    address: usize,
    len: usize,
    is_written: bool,
) -> Result<Variable> {
    let elements = |grant: &mut Grant| {
        let elements = grant.memory.elements_at(address, dtype, len)?;
        if is_written {
            grant.forget(address..address + len * dtype.size());
        }
        Some(elements)
    };
    let found = if len > 0 { with_holder(Some(context), address, elements).flatten() } else { None };
    found.map_or_else(|| empty_or_refusal(context, dtype, address, len), Ok)
}

#[cold]
fn empty_or_refusal(context: &Context, dtype: DType, address: usize, len: usize) -> Result<Variable> {
    // SAFETY: a buffer that has elements is dropped unread.
    let found = with_type!(dtype, T => unsafe { registry::buffer_at::<T>(context, address, len) }.map(Variable::from));
    found.map_err(plainly).and_then(|empty| if len == 0 { Ok(empty) } else { Err(freed(address)) })
}

/// The answer that was given before, unless the memory has been written or freed since.
pub fn remembered(
    context: &Context,
    question: Question,
    work_out: impl FnOnce() -> Result<Answer>,
) -> Result<Answer> {
    let address = question.0.start;
    if let Some(Some(known)) =
        with_holder(Some(context), address, |grant| grant.remembered.get(&question).cloned())
    {
        return Ok(known);
    }
    let answer = work_out()?;
    with_holder(Some(context), address, |grant| {
        if are_too_many(grant.remembered.keys().chain([&question])) {
            grant.remembered.clear();
        }
        grant.remembered.insert(question.clone(), answer.clone());
    });
    Ok(answer)
}

/// Whether the answers to these questions about one allocation are more than is remembered.
fn are_too_many<'a>(questions: impl Iterator<Item = &'a Question>) -> bool {
    let (mut count, mut bytes, mut first, mut end) = (0, 0, usize::MAX, 0);
    for (read, _) in questions {
        (count, bytes) = (count + 1, bytes + read.len());
        (first, end) = (first.min(read.start), end.max(read.end));
    }
    count > MOST_ANSWERS || bytes > FEW_BYTES.max(MOST_COPIES * end.saturating_sub(first))
}
