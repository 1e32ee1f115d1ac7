//! From a list such as `cuda:local,host` to an open device.

use std::sync::Arc;

use devmath_hal::fork::Lock;
use devmath_hal::process::launcher;
use devmath_hal::{Backend, Device};

use crate::warning::warn_once;
use crate::{DeviceKind, Error, ErrorKind, Result};

pub const VARIABLE: &str = "DEVMATH_BACKEND";

const ALIASES: [(&str, &str); 2] = [("cpu", "host"), ("rocm", "hip")];

/// The names that an application cannot register. A backend that is built in later must not join them,
/// since a program may have registered its name.
const RESERVED: [&str; 8] = ["auto", "cpu", "cuda", "hip", "host", "opencl", "reference", "rocm"];

static REGISTERED: Lock<Vec<Arc<dyn Backend>>> = Lock::new(Vec::new());

/// Every backend that [`Context::new`](crate::Context::new) can name, whether or not it can start here.
pub fn backends() -> Vec<Arc<dyn Backend>> {
    [built_in(), REGISTERED.lock().clone()].concat()
}

/// Lets `DEVMATH_BACKEND` and [`Context::new`](crate::Context::new) select a backend of your own by its name,
/// for the rest of the process. `auto` never selects it.
///
/// The name is a new one, of lower-case ASCII letters, digits, `-` and `_`.
pub fn register_backend(backend: Arc<dyn Backend>) -> Result<()> {
    let (name, mut registered) = (backend.name(), REGISTERED.lock());
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte);
    let fault = if name.is_empty() || !name.bytes().all(is_plain) {
        "must be of lower-case ASCII letters, digits, `-` and `_`"
    } else if RESERVED.contains(&name) || registered.iter().any(|known| known.name() == name) {
        "is taken"
    } else {
        registered.push(backend);
        return Ok(());
    };
    Err(Error::new(ErrorKind::InvalidArgument, format_args!("register_backend: the name {name:?} {fault}")))
}

fn built_in() -> Vec<Arc<dyn Backend>> {
    vec![
        Arc::new(devmath_cuda::Cuda),
        Arc::new(devmath_hip::Hip),
        Arc::new(devmath_opencl::OpenCl),
        Arc::new(devmath_host::Host::default()),
        Arc::new(devmath_host::Reference),
    ]
}

#[derive(Clone, Copy)]
enum Index {
    Number(usize),
    /// With the node-local rank, if a communicator has given it.
    Local(Option<usize>),
}

enum Choice {
    Auto(Index),
    Named(Arc<dyn Backend>, Index),
}

/// The device that a list selects, as [`DeviceInfo::spec`](crate::DeviceInfo::spec) spells it. Only a list that
/// leaves a choice is opened for that, so a device with a name and a number need not exist.
pub fn device_named(spec: &str) -> Result<String> {
    let [Choice::Named(backend, index)] = &parse_list(spec, None)?[..] else {
        return Ok(open(spec, None)?.info().spec());
    };
    let index = match *index {
        Index::Number(number) => number,
        local => resolve_among(local, &backend.devices()?)?,
    };
    Ok(format!("{}:{index}", backend.name()))
}

/// Whether it is `auto` that gives the CPU if this list, or else the environment's, comes to that.
pub fn leaves_the_cpu_to_auto(spec: Option<&str>) -> bool {
    let setting = std::env::var(VARIABLE).unwrap_or_default();
    let gives_cpu = |choice: &Choice| match choice {
        Choice::Auto(_) => true,
        Choice::Named(backend, _) => ["host", "reference"].contains(&backend.name()),
    };
    let choices = parse_list(spec.unwrap_or(&setting), None).unwrap_or_default();
    matches!(choices.into_iter().find(gives_cpu), Some(Choice::Auto(_)))
}

pub fn open(spec: &str, local_rank: Option<usize>) -> Result<Arc<dyn Device>> {
    // The whole list is read first, so that a typing error shows on every machine.
    let choices = parse_list(spec, local_rank)?;
    let mut failures = Vec::new();
    for choice in choices {
        let opened = match choice {
            Choice::Auto(index) => open_best(index),
            Choice::Named(backend, index) => open_named(&*backend, index),
        };
        match opened {
            Ok(device) => {
                tracing::info!("selected {}", device.info());
                return Ok(device);
            }
            Err(error) => {
                tracing::info!("{error}");
                failures.push(error);
            }
        }
    }
    let reasons: Vec<String> = failures.iter().map(Error::to_string).collect();
    let kind = if let [only] = &failures[..] { only.kind() } else { ErrorKind::Unavailable };
    Err(Error::new(kind, reasons.join("\n")))
}

fn parse_list(spec: &str, local_rank: Option<usize>) -> Result<Vec<Choice>> {
    let plain = spec.to_lowercase().replace(char::is_whitespace, "");
    let mut items: Vec<&str> = plain.split(',').filter(|item| !item.is_empty()).collect();
    if items.is_empty() {
        items.push("auto");
    }
    items.into_iter().map(|item| parse(item, local_rank)).collect()
}

fn parse(item: &str, local_rank: Option<usize>) -> Result<Choice> {
    let (name, index) =
        item.split_once(':').unwrap_or((item, if local_rank.is_some() { "local" } else { "0" }));
    let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, name)| name);
    let backend = backends().into_iter().rfind(|backend| backend.name() == name);
    if backend.is_none() && name != "auto" {
        let known = backends().iter().map(|backend| backend.name()).collect::<Vec<_>>().join(", ");
        let message = format!("unknown backend {name:?}; give a comma-separated list of {known} or auto");
        return Err(Error::new(ErrorKind::UnknownBackend, message));
    }
    let index = match index {
        "local" => Index::Local(local_rank),
        number => Index::Number(number.parse().map_err(|_| {
            let message = format!("the device index in {item:?} must be a number from 0, or `local`");
            Error::new(ErrorKind::InvalidArgument, message)
        })?),
    };
    Ok(backend.map_or(Choice::Auto(index), |backend| Choice::Named(backend, index)))
}

fn open_named(backend: &dyn Backend, index: Index) -> Result<Arc<dyn Device>> {
    let opened = backend.devices().and_then(|devices| match resolve_among(index, &devices)? {
        index if index < devices.len() => backend.open(index),
        index => Err(Error::no_such_device(backend.name(), index, devices.len())),
    });
    opened.map_err(|error| error.during(format_args!("{} cannot start", backend.name())))
}

/// The first backend with a GPU that has f64 and starts, or else the host.
fn open_best(index: Index) -> Result<Arc<dyn Device>> {
    for backend in built_in() {
        let devices = backend.devices().inspect_err(|error| match error.kind() {
            // Most machines lack most backends. One that is there and fails is news.
            ErrorKind::Unavailable => tracing::debug!("{}: {error}", backend.name()),
            _ => warn_once(&format!("passing over {}: {error}", backend.name())),
        });
        let mut gpus = gpus(&devices.unwrap_or_default());
        for gpu in gpus.extract_if(.., |gpu| backend.lacks_f64(*gpu)) {
            tracing::info!("passing over {}:{gpu}, which has no f64", backend.name());
        }
        if gpus.is_empty() {
            continue;
        }
        let chosen = resolve(index, gpus.len())?;
        let &gpu =
            gpus.get(chosen).ok_or_else(|| Error::no_such_device(backend.name(), chosen, gpus.len()))?;
        match open_named(&*backend, Index::Number(gpu)) {
            Ok(device) => return Ok(device),
            Err(error) => warn_once(&format!("passing over a GPU: {error}")),
        }
    }
    open_named(&devmath_host::Host::default(), index)
}

fn gpus(devices: &[DeviceKind]) -> Vec<usize> {
    (0..devices.len()).filter(|&index| devices[index] == DeviceKind::Gpu).collect()
}

/// Ranks spread over the GPUs alone where there are any, since a rank on a CPU would hold up the rest.
fn resolve_among(index: Index, devices: &[DeviceKind]) -> Result<usize> {
    let gpus = gpus(devices);
    match index {
        Index::Local(_) if !gpus.is_empty() => Ok(gpus[resolve(index, gpus.len())?]),
        _ => resolve(index, devices.len()),
    }
}

fn resolve(index: Index, count: usize) -> Result<usize> {
    match index {
        Index::Number(number) => Ok(number),
        Index::Local(rank) => Ok(rank.map_or_else(launcher::local_rank, Ok)? % count.max(1)),
    }
}
