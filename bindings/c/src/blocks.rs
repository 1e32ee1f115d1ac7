//! The memory that C has been given, and what is remembered of its contents.
//!
//! The registry also knows devmath's own memory, such as a mask's tables. A stale address that has come to lie
//! in that must not reach it, so addresses are looked up here. The registry only says what is wrong with one.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use devmath::hal::{Addressing, with_type};
use devmath::{Buffer, Context, DType, Element, Error, ErrorKind, Mask, Result, Variable, registry};
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

/// The most answers that are remembered of one allocation, for a caller whose counts never repeat.
const MOST_ANSWERS: usize = 1024;
/// How many copies of the same entries those may hold, once they hold more than `FEW_BYTES`.
const MOST_COPIES: usize = 4;
const FEW_BYTES: usize = 1 << 20;

/// A ledger for each context that has memory, so that routines, scripts and kernels of different contexts share no lock.
static FIRST_LEDGER: Ledger = Ledger::new();
static CHOOSING_LEDGER: Mutex<()> = Mutex::new(());

struct Ledger {
    /// The [`identity`] of its context. It only says where to look first, and another may take over an empty ledger.
    context: AtomicUsize,
    next: OnceLock<Box<Self>>,
    grants: Grants,
}

/// By address, on a cache line of their own. Bisecting is several times quicker than a tree's search, and most new
/// memory comes at one end.
#[repr(align(64))]
struct Grants(Mutex<VecDeque<(usize, Box<Grant>)>>);

type Locked = MutexGuard<'static, VecDeque<(usize, Box<Grant>)>>;

impl Ledger {
    const fn new() -> Self {
        Self {
            context: AtomicUsize::new(0),
            next: OnceLock::new(),
            grants: Grants(Mutex::new(VecDeque::new())),
        }
    }

    fn lock(&'static self) -> Locked {
        self.grants.0.lock()
    }
}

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
    #[inline(always)]
    fn elements(&mut self, dtype: DType, address: usize, len: usize, is_written: bool) -> Option<Variable> {
        if is_written {
            self.forget(address..address.saturating_add(len.saturating_mul(dtype.size())));
        }
        self.memory.elements_at(address, dtype, len)
    }

    #[inline]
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
        let ledger = ledger_of(context).or_else(|| ledgers().find(|ledger| ledger.lock().is_empty()));
        let ledger = ledger.unwrap_or_else(|| {
            ledgers().last().unwrap_or(&FIRST_LEDGER).next.get_or_init(|| Box::new(Ledger::new()))
        });
        let mut grants = ledger.lock();
        let place = grants.partition_point(|&(first, _)| first < address);
        grants.insert(place, (address, Box::new(grant)));
        ledger.context.store(context, Relaxed);
    }
    address
}

pub fn remove(address: usize, is_field: bool) -> Result<()> {
    let take = |address| {
        ledgers().map(Ledger::lock).find_map(|mut grants| {
            let place = grants.binary_search_by_key(&address, |&(first, _)| first).ok()?;
            grants.remove(place).map(|(_, grant)| grant)
        })
    };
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
    let (mut count, mut bytes) = (0, 0);
    for grants in ledgers().map(Ledger::lock) {
        for (_, grant) in grants.iter().filter(|(_, grant)| grant.origin == Origin::Allocated) {
            if device.is_none_or(|device| device == grant.owner.info().spec()) {
                (count, bytes) = (count + 1, bytes + grant.addresses.len());
            }
        }
    }
    (count, bytes)
}

fn ledgers() -> impl Iterator<Item = &'static Ledger> {
    std::iter::successors(Some(&FIRST_LEDGER), |ledger| ledger.next.get().map(|next| &**next))
}

#[inline]
fn ledger_of(identity: usize) -> Option<&'static Ledger> {
    ledgers().find(|ledger| ledger.context.load(Relaxed) == identity)
}

/// No two open contexts of C's have one device object.
fn identity(context: &Context) -> usize {
    Arc::as_ptr(context.device()).addr()
}

#[inline]
fn holder(grants: &mut Locked, address: usize) -> Option<&mut Grant> {
    let place = grants.partition_point(|&(first, _)| first <= address).checked_sub(1)?;
    Some(&mut *grants[place].1).filter(|grant| address < grant.addresses.end)
}

/// Looks at the allocation that holds an address, which is most likely one of `context`.
fn with_holder<T>(
    context: Option<&Context>,
    address: usize,
    mut look: impl FnMut(&mut Grant) -> T,
) -> Option<T> {
    let mut likely_first =
        context.and_then(|context| ledger_of(identity(context))).into_iter().chain(ledgers());
    likely_first.find_map(|ledger| holder(&mut ledger.lock(), address).map(&mut look))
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

/// Finds the vectors of one call, with its context's ledger locked once for them all. It is dropped before the work.
pub struct Finder<'a> {
    context: &'a Context,
    own: Option<Locked>,
}

impl<'a> Finder<'a> {
    #[inline]
    pub fn new(context: &'a Context) -> Self {
        Self { context, own: ledger_of(identity(context)).map(Ledger::lock) }
    }

    /// The elements at a device address, which may be anything if there are none.
    #[inline(always)]
    pub fn vector(&mut self, dtype: DType, address: usize, len: usize, is_written: bool) -> Result<Variable> {
        if let Some(grant) = self.own.as_mut().filter(|_| len > 0).and_then(|own| holder(own, address))
            && let Some(elements) = grant.elements(dtype, address, len, is_written)
        {
            return Ok(elements);
        }
        self.elsewhere(dtype, address, len, is_written)
    }

    /// The vector is another context's, or empty, or a mistake that the registry can name.
    #[cold]
    fn elsewhere(&mut self, dtype: DType, address: usize, len: usize, is_written: bool) -> Result<Variable> {
        self.own = None;
        let search = || {
            with_holder(Some(self.context), address, |grant| grant.elements(dtype, address, len, is_written))
        };
        if let Some(Some(Some(elements))) = (len > 0).then(search) {
            return Ok(elements);
        }
        let found = with_type!(dtype, T => {
            // SAFETY: a buffer that has elements is dropped unread.
            unsafe { registry::buffer_at::<T>(self.context, address, len) }.map(Variable::from)
        });
        found.map_err(plainly).and_then(|empty| if len == 0 { Ok(empty) } else { Err(freed(address)) })
    }
}

/// One vector, as a [`Finder`] gives it.
pub fn vector(
    context: &Context,
    dtype: DType,
    address: usize,
    len: usize,
    is_written: bool,
) -> Result<Variable> {
    Finder::new(context).vector(dtype, address, len, is_written)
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
