//! The memory that C has been given, and what is remembered of its contents.
//!
//! The registry also knows devmath's own memory, such as a mask's tables. A stale address that has come to lie
//! in that must not reach it, so every address is looked up here too.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use devmath::hal::{Addressing, with_type};
use devmath::{Buffer, Context, DType, Element, Error, ErrorKind, Mask, Result, Variable, registry};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::masks::are_too_many;

static BLOCKS: Mutex<BTreeMap<usize, Block>> = Mutex::new(BTreeMap::new());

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

struct Block {
    bytes: usize,
    origin: Origin,
    owner: Context,
    _memory: Box<dyn Send>,
    remembered: FxHashMap<Question, Answer>,
}

/// The addresses that were read, and for a mask the length of its vectors and its base.
pub type Question = (Range<usize>, Option<(usize, usize)>);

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
        let block =
            Block { bytes, origin, owner, _memory: Box::new(memory), remembered: FxHashMap::default() };
        BLOCKS.lock().insert(address, block);
    }
    address
}

pub fn remove(address: usize, is_field: bool) -> Result<()> {
    let mut blocks = BLOCKS.lock();
    let message = match holder(&mut blocks, address) {
        None => format!("the memory at {address:#x} has been freed, or is not devmath's"),
        Some((_, block)) if (block.origin == Origin::Field) != is_field => {
            format!("the memory at {address:#x} is a field's; release the field")
        }
        Some((first, _)) if first != address => {
            format!("{address:#x} lies {} bytes inside its allocation; give the start", address - first)
        }
        Some(_) => {
            // Dropping the memory may wait for the device.
            let block = blocks.remove(&address);
            drop(blocks);
            if let Some(block) = block.filter(|block| block.origin != Origin::Uncounted) {
                let mut freed = FREED.lock();
                freed.truncate(MOST_FREED - 1);
                freed.push_front(address..address + block.bytes);
            }
            return Ok(());
        }
    };
    Err(Error::new(ErrorKind::NotRegistered, message))
}

/// The number and the size of the allocations on a device, or on all.
pub fn totals(device: Option<&str>) -> (usize, usize) {
    let counts = |block: &&Block| {
        block.origin == Origin::Allocated && device.is_none_or(|device| device == block.owner.info().spec())
    };
    BLOCKS
        .lock()
        .values()
        .filter(counts)
        .fold((0, 0), |(count, bytes), block| (count + 1, bytes + block.bytes))
}

fn holder(blocks: &mut BTreeMap<usize, Block>, address: usize) -> Option<(usize, &mut Block)> {
    let (&first, block) = blocks.range_mut(..=address).next_back()?;
    (address - first < block.bytes).then_some((first, block))
}

/// The context of the memory at an address, if C has been given it.
pub fn owner(address: usize) -> Option<Context> {
    holder(&mut BLOCKS.lock(), address).map(|(_, block)| block.owner.clone())
}

/// Says whether C has been given these addresses. If they are about to be written, it forgets what they held.
pub fn touch(addresses: Range<usize>, is_written: bool) -> bool {
    let mut blocks = BLOCKS.lock();
    let Some((_, block)) = holder(&mut blocks, addresses.start) else { return false };
    if is_written && !block.remembered.is_empty() {
        block.remembered.retain(|(read, _), _| read.end <= addresses.start || addresses.end <= read.start);
    }
    true
}

/// Refuses an address that the registry does not know, if it is more likely a mistake than foreign memory.
pub fn check_unknown(address: usize) -> Result<()> {
    // On a GPU another library's allocation may start there, but the host's allocator leaves a gap.
    let ends_here = |(first, block): (usize, &mut Block)| {
        first + block.bytes == address
            && block.origin != Origin::Uncounted
            && block.owner.info().addressing == Addressing::Host
    };
    if holder(&mut BLOCKS.lock(), address.saturating_sub(1)).is_some_and(ends_here) {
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
pub fn buffer<T: Element>(
    context: &Context,
    address: usize,
    len: usize,
    is_written: bool,
) -> Result<Buffer<T>> {
    // SAFETY: the buffer is given out only if C has been given its memory, all of which is initialised.
    let buffer = unsafe { registry::buffer_at(context, address, len) }.map_err(plainly)?;
    if len == 0 || touch(address..address + len * size_of::<T>(), is_written) {
        Ok(buffer)
    } else {
        Err(freed(address))
    }
}

pub fn vector(
    context: &Context,
    dtype: DType,
    address: usize,
    len: usize,
    is_written: bool,
) -> Result<Variable> {
    with_type!(dtype, T => buffer::<T>(context, address, len, is_written).map(Variable::from))
}

/// The answer that was given before, unless the memory has been written or freed since.
pub fn remembered(question: Question, work_out: impl FnOnce() -> Result<Answer>) -> Result<Answer> {
    let address = question.0.start;
    if let Some(known) =
        holder(&mut BLOCKS.lock(), address).and_then(|(_, block)| block.remembered.get(&question))
    {
        return Ok(known.clone());
    }
    let answer = work_out()?;
    if let Some((_, block)) = holder(&mut BLOCKS.lock(), address) {
        if are_too_many(block.remembered.keys().chain([&question])) {
            block.remembered.clear();
        }
        block.remembered.insert(question, answer.clone());
    }
    Ok(answer)
}
