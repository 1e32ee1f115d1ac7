//! One vendor's devices and objects, and the rules that both vendors' interfaces share.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::failure::{Code, Result};
use super::hardware::{DEVICES, Dim, Model, Vendor};
use super::image::Image;
use super::kernel::{Function, Launch, Module};
use super::memory::{Memory, Space};
use super::queue::{Point, Queues, Work};
use super::table::{Handle, Table, new_handle};
use crate::Live;

/// Both vendors give these the same values.
const DEFAULT_STREAM: Handle = 0;
const STREAM_NON_BLOCKING: u32 = 1;
const EVENT_BLOCKING_SYNC: u32 = 1;
const EVENT_DISABLE_TIMING: u32 = 2;

#[derive(Clone, Copy)]
struct Stream {
    queue: Handle,
    /// Whether it takes turns with the default stream.
    is_blocking: bool,
}

struct Event {
    is_timed: bool,
    latest_record: Option<(Point, Arc<OnceLock<Instant>>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    ToDevice,
    ToHost,
    OnDevice,
}

pub struct Runtime {
    vendor: Vendor,
    pub models: [Model; DEVICES],
    memory: Memory,
    queues: Queues,
    default_queues: [Handle; DEVICES],
    streams: Table<Stream>,
    events: Table<Event>,
    modules: Table<Arc<Module>>,
    /// Each with the handle of its module.
    functions: BTreeMap<Handle, (Handle, Function)>,
}

impl Runtime {
    pub fn new(vendor: Vendor) -> Self {
        let mut queues = Queues::default();
        Self {
            vendor,
            models: vendor.models(),
            memory: Memory::default(),
            default_queues: std::array::from_fn(|device| queues.open(device)),
            queues,
            streams: Table::new("stream"),
            events: Table::new("event"),
            modules: Table::new("module"),
            functions: BTreeMap::new(),
        }
    }

    /// The calls that need a current device, unless earlier work has failed on it.
    pub fn on(&mut self, device: usize) -> Result<Current<'_>> {
        self.queues.check(device)?;
        Ok(Current { runtime: self, device })
    }

    /// Destroys all that a device has, as releasing its context does.
    pub fn reset(&mut self, device: usize) {
        self.queues.reset(device);
        self.default_queues[device] = self.queues.open(device);
        self.memory.abandon(device);
        self.streams.abandon(device);
        self.events.abandon(device);
        self.modules.abandon(device);
    }

    pub fn add_live(&self, live: &mut Live) {
        live.allocations += self.memory.live(Space::Device);
        live.pinned += self.memory.live(Space::Pinned);
        live.streams += self.streams.live();
        live.events += self.events.live();
        live.modules += self.modules.live();
    }
}

/// A runtime as a thread with a current device sees it.
pub struct Current<'a> {
    runtime: &'a mut Runtime,
    pub device: usize,
}

/// Memory and copies.
impl Current<'_> {
    pub fn free_bytes(&self) -> usize {
        self.runtime.memory.free_bytes(self.device)
    }

    pub fn alloc(&mut self, space: Space, bytes: usize) -> Result<usize> {
        self.runtime.memory.alloc(space, self.device, bytes)
    }

    pub fn free(&mut self, space: Space, address: usize) -> Result {
        // AMD promises that freeing waits for the device. NVIDIA says only that it may.
        if self.runtime.vendor == Vendor::Amd {
            self.runtime.queues.run_all(self.device, &self.runtime.memory)?;
        }
        self.runtime.memory.free(space, self.device, address)
    }

    /// # Safety
    /// A pageable end holds `bytes` bytes until the copy has run.
    pub unsafe fn copy(
        &mut self,
        way: Direction,
        dst: usize,
        src: usize,
        bytes: usize,
        stream: Handle,
    ) -> Result {
        let queue = self.next_in(stream)?;
        if bytes == 0 {
            return Ok(());
        }
        let memory = &self.runtime.memory;
        for (address, on_device) in [(dst, way != Direction::ToHost), (src, way != Direction::ToDevice)] {
            Code::InvalidValue.unless(
                address != 0 && (memory.space_of(address) == Some(Space::Device)) == on_device,
                format_args!("{address:#x} is not {} memory", if on_device { "device" } else { "host" }),
            )?;
            memory.locate(self.device, address, bytes)?;
        }
        Code::InvalidValue.unless(dst.abs_diff(src) >= bytes, "the two ends of a copy overlap")?;
        let is_pageable = memory.space_of(dst).and(memory.space_of(src)).is_none();
        self.runtime.queues.push(queue, Work::Copy { dst, src, bytes });
        // AMD promises that a copy with pageable memory is synchronous. NVIDIA says only that it might be.
        if is_pageable && self.runtime.vendor == Vendor::Amd { self.synchronize(stream) } else { Ok(()) }
    }

    pub fn fill(&mut self, dst: usize, byte: u8, bytes: usize, stream: Handle) -> Result {
        let queue = self.next_in(stream)?;
        if bytes == 0 {
            return Ok(());
        }
        let Runtime { queues, memory, .. } = self.runtime;
        Code::InvalidValue.unless(
            memory.space_of(dst) == Some(Space::Device),
            format_args!("{dst:#x} is not device memory"),
        )?;
        memory.locate(self.device, dst, bytes)?;
        queues.push(queue, Work::Fill { dst, byte, bytes });
        Ok(())
    }
}

/// Streams and events.
impl Current<'_> {
    pub fn create_stream(&mut self, flags: u32) -> Result<Handle> {
        check_flags(flags, STREAM_NON_BLOCKING)?;
        let stream = Stream { queue: self.runtime.queues.open(self.device), is_blocking: flags == 0 };
        Ok(self.runtime.streams.insert(self.device, stream))
    }

    /// It does not wait, and the stream's work is still to be done.
    pub fn destroy_stream(&mut self, stream: Handle) -> Result {
        let stream = self.runtime.streams.remove(self.device, stream)?;
        self.runtime.queues.close(stream.queue);
        Ok(())
    }

    pub fn synchronize(&mut self, stream: Handle) -> Result {
        let queue = self.next_in(stream)?;
        let Runtime { queues, memory, .. } = self.runtime;
        queues.run_to(queues.end(queue), memory)
    }

    pub fn synchronize_all(&mut self) -> Result {
        self.runtime.queues.run_all(self.device, &self.runtime.memory)
    }

    pub fn create_event(&mut self, flags: u32) -> Result<Handle> {
        check_flags(flags, EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING)?;
        let event = Event { is_timed: flags & EVENT_DISABLE_TIMING == 0, latest_record: None };
        Ok(self.runtime.events.insert(self.device, event))
    }

    pub fn destroy_event(&mut self, event: Handle) -> Result {
        self.runtime.events.remove(self.device, event).map(drop)
    }

    pub fn record(&mut self, event: Handle, stream: Handle) -> Result {
        let queue = self.next_in(stream)?;
        let Runtime { queues, events, .. } = self.runtime;
        let (event, time) = (events.get(self.device, event)?, Arc::default());
        queues.push(queue, Work::Stamp(Arc::clone(&time)));
        event.latest_record = Some((queues.end(queue), time));
        Ok(())
    }

    pub fn wait_event(&mut self, stream: Handle, event: Handle, flags: u32) -> Result {
        check_flags(flags, 0)?;
        let queue = self.next_in(stream)?;
        if let Some(point) = self.point_of(event)? {
            self.runtime.queues.push(queue, Work::Wait(point));
        }
        Ok(())
    }

    pub fn query_event(&mut self, event: Handle) -> Result {
        let point = self.point_of(event)?;
        point.map_or(Ok(()), |point| self.runtime.queues.step_to(point, &self.runtime.memory))
    }

    pub fn synchronize_event(&mut self, event: Handle) -> Result {
        let point = self.point_of(event)?;
        point.map_or(Ok(()), |point| self.runtime.queues.run_to(point, &self.runtime.memory))
    }

    pub fn elapsed_milliseconds(&mut self, start: Handle, end: Handle) -> Result<f32> {
        let mut time_of = |event| -> Result<Instant> {
            match self.runtime.events.get(self.device, event)? {
                Event { is_timed: true, latest_record: Some((_, time)) } => {
                    Ok(*time.get().ok_or(Code::NotReady)?)
                }
                _ => Err(Code::InvalidHandle.misuse("the event was never recorded, or has timing disabled")),
            }
        };
        let (start, end) = (time_of(start)?, time_of(end)?);
        Ok(1e3 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
    }

    /// What waiting for an event waits for. Both vendors allow the event to be another device's.
    fn point_of(&mut self, event: Handle) -> Result<Option<Point>> {
        let events = &mut self.runtime.events;
        Ok(events.get(events.owner(event)?, event)?.latest_record.as_ref().map(|&(point, _)| point))
    }

    /// The queue for a stream's next work, after the waits that the default stream implies.
    fn next_in(&mut self, stream: Handle) -> Result<Handle> {
        let Runtime { queues, streams, default_queues, .. } = self.runtime;
        let default_queue = default_queues[self.device];
        if stream == DEFAULT_STREAM {
            for other in streams.of_device(self.device).filter(|other| other.is_blocking) {
                queues.push(default_queue, Work::Wait(queues.end(other.queue)));
            }
            return Ok(default_queue);
        }
        let stream = *streams.get(self.device, stream)?;
        if stream.is_blocking {
            queues.push(stream.queue, Work::Wait(queues.end(default_queue)));
        }
        Ok(stream.queue)
    }
}

/// The arguments of `cuLaunchKernel` and `hipModuleLaunchKernel`.
pub struct LaunchRequest {
    pub function: Handle,
    pub grid: Dim,
    pub block: Dim,
    pub shared_bytes: u32,
    pub stream: Handle,
    pub parameters: *const *const c_void,
    pub extra: *const c_void,
}

/// Modules and launches.
impl Current<'_> {
    /// # Safety
    /// As for [`Image::read`].
    pub unsafe fn load_module(&mut self, image: *const u8) -> Result<Handle> {
        // SAFETY: the image is null, as long as its first line says, or ends in a NUL.
        let image = unsafe { Image::read(image)? };
        let model = self.runtime.models[self.device];
        Code::WrongArchitecture.unless(
            image.target.runs_on(model),
            format_args!("an image for {} does not run on {model}", image.target),
        )?;
        Ok(self.runtime.modules.insert(self.device, Arc::new(Module::load(&image.code)?)))
    }

    pub fn unload_module(&mut self, module: Handle) -> Result {
        self.runtime.modules.remove(self.device, module)?;
        self.runtime.functions.retain(|_, (owner, _)| *owner != module);
        Ok(())
    }

    pub fn function(&mut self, module: Handle, name: &CStr) -> Result<Handle> {
        let function = self.runtime.modules.get(self.device, module)?.function(&name.to_string_lossy())?;
        let handle = new_handle();
        self.runtime.functions.insert(handle, (module, function));
        Ok(handle)
    }

    /// # Safety
    /// The request's `parameters` point to a value for each of the kernel's.
    pub unsafe fn launch(&mut self, request: &LaunchRequest) -> Result {
        let queue = self.next_in(request.stream)?;
        let Runtime { queues, modules, functions, models, .. } = self.runtime;
        let (module, function) = functions
            .get(&request.function)
            .ok_or_else(|| Code::InvalidHandle.misuse("the function is not in a loaded module"))?;
        modules.get(self.device, *module)?;
        Code::NotSupported.unless(
            request.shared_bytes == 0 && request.extra.is_null(),
            "dynamic shared memory and `extra` are not emulated",
        )?;
        // SAFETY: the request's `parameters` point to a value for each of this kernel's.
        let launch = unsafe {
            Launch::new(function, models[self.device], request.grid, request.block, request.parameters)?
        };
        queues.push(queue, Work::Launch(launch));
        Ok(())
    }
}

pub fn check_flags(flags: u32, known: u32) -> Result {
    Code::InvalidValue
        .unless(flags & !known == 0, format_args!("the flags {flags:#x} are unknown or not emulated"))
}
