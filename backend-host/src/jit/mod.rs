//! Gives a loop to programs that come without one: the interpreter at first, and then the C compiler's.
//!
//! The bits are the same either way, so whatever goes wrong with a compiler is only logged.

mod compiler;
mod known;
mod library;
mod object;
mod source;
mod supervised;
mod toolchain;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use arrayvec::ArrayVec;
use devmath_codegen::setting::as_switch;
use devmath_hal::{Error, ErrorKind, HostLoop, InstructionSet, Launch, MAX_SCALARS, Program, Result};

pub(crate) use self::compiler::{Failure, Job};
pub(crate) use self::known::Known;
pub(crate) use self::library::Library;
use self::object::{Native, Object};
pub use self::source::source;
pub(crate) use self::toolchain::Toolchain;
use crate::interpreter::{Interpreter, Tapes};
use crate::operands::Slot;

const VARIABLE: &str = "DEVMATH_JIT";

/// When `host` compiles a program that has no loop, as a script's has not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jit {
    /// Once interpreting it has cost about as much as compiling would, or when it is prepared.
    Auto,
    /// Before its first launch.
    Always,
    /// Never.
    Off,
    /// As `Always`, but a program that cannot be compiled is refused, so that a test knows what ran.
    Required,
    /// As `Off`, but users' kernels are still compiled, so that a test of the interpreter skips none.
    OnlyKernels,
}

impl Jit {
    pub(crate) fn from_env() -> Result<Self> {
        let setting = std::env::var_os(VARIABLE).unwrap_or_default();
        match (setting.to_string_lossy().trim().to_lowercase().as_str(), as_switch(&setting)) {
            ("auto", _) | (_, Some(true)) => Ok(Self::Auto),
            ("always", _) => Ok(Self::Always),
            ("never", _) | (_, Some(false)) => Ok(Self::Off),
            _ => {
                let message = format!("{VARIABLE} is {setting:?}, but must be auto, always or off");
                Err(Error::new(ErrorKind::InvalidArgument, message))
            }
        }
    }

    /// Or why nothing is compiled. It looks for the compiler, but does not run it.
    pub(crate) fn toolchain(self, instructions: InstructionSet) -> Result<Toolchain, String> {
        match self {
            Self::Off => Err(format!("{VARIABLE} is off")),
            _ => Toolchain::from_env(instructions),
        }
    }
}

/// What a device keeps of one program.
struct Entry {
    tapes: Tapes,
    /// `None` inside where compiling has failed, which is not tried again.
    object: OnceLock<Option<Object>>,
    interpreted_nanoseconds: AtomicU64,
    /// Whether a thread has begun to compile it. Others go on interpreting meanwhile.
    is_claimed: AtomicBool,
}

/// The loops of one device.
pub struct Loops {
    jit: Jit,
    instructions: InstructionSet,
    /// Or why nothing is compiled.
    toolchain: Result<Toolchain, String>,
    known: Known<Program, Entry>,
}

impl Loops {
    pub fn new(jit: Jit, instructions: InstructionSet) -> Self {
        Self { jit, instructions, toolchain: jit.toolchain(instructions), known: Known::default() }
    }

    pub fn toolchain(&self) -> &Result<Toolchain, String> {
        &self.toolchain
    }

    /// Tries the compiler, and says how programs would be compiled, or why they would not.
    pub fn survey(&self) -> Result<String, String> {
        let when =
            if self.jit == Jit::Auto { "once they have run long enough" } else { "at their first run" };
        self.toolchain.as_ref().map_err(String::clone)?.survey(when)
    }

    pub fn prepare(&self, program: &Program) -> Result<()> {
        self.compile(program, &*self.entry(program)?).map(drop)
    }

    /// Calls `run` with the best loop that there is for the launch. `is_long` says that its arrays do not fit
    /// the cache.
    pub fn with_loop(
        &self,
        launch: &Launch<'_>,
        is_long: bool,
        run: impl FnOnce(&dyn HostLoop) -> Result<()>,
    ) -> Result<()> {
        let (program, entry) = (launch.program.flat(), self.entry(launch.program.flat())?);
        let mut scalars = ArrayVec::<Slot, MAX_SCALARS>::new();
        scalars.extend(launch.scalars.iter().map(Slot::from));
        let interpreter = Interpreter { tapes: &entry.tapes, scalars: &scalars, is_long };

        let has_paid =
            || entry.interpreted_nanoseconds.load(Relaxed) >= compiling_cost(program).as_nanos() as u64;
        let object = match entry.object.get() {
            Some(Some(object)) => Some(object),
            Some(None) if self.jit != Jit::Required => None,
            None if self.jit == Jit::Auto && (!has_paid() || entry.is_claimed.swap(true, Relaxed)) => {
                let began = Instant::now();
                run(&interpreter)?;
                entry.interpreted_nanoseconds.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
                return Ok(());
            }
            _ => self.compile(program, &entry)?,
        };
        match object {
            Some(object) => run(&Native { object, program, scalars: &scalars }),
            None => run(&interpreter),
        }
    }

    /// A program that is new to the device is loaded at once, if the cache has it.
    fn entry(&self, program: &Program) -> Result<Arc<Entry>> {
        self.known.get_or_insert(program, || {
            let object = match &self.toolchain {
                _ if self.jit == Jit::OnlyKernels => None.into(),
                Ok(toolchain) if toolchain.has_cache() => {
                    let library = toolchain.load_cached(&program_job(program, self.instructions)?);
                    // SAFETY: it was compiled from the program's source, for this CPU.
                    let object = library.and_then(|library| unsafe { Object::new(library) }.ok());
                    object.map_or_else(OnceLock::new, |object| Some(object).into())
                }
                Ok(_) => OnceLock::new(),
                Err(_) => None.into(),
            };
            let (interpreted_nanoseconds, is_claimed) = Default::default();
            Ok(Entry {
                tapes: Tapes::new(program, self.instructions)?,
                object,
                interpreted_nanoseconds,
                is_claimed,
            })
        })
    }

    /// No lock is held meanwhile, except against a second compilation of this program on this device.
    fn compile<'e>(&self, program: &Program, entry: &'e Entry) -> Result<Option<&'e Object>> {
        let mut failure = self.toolchain.as_ref().err().cloned();
        let object = entry.object.get_or_init(|| {
            let (toolchain, job) =
                (self.toolchain.as_ref().ok()?, program_job(program, self.instructions).ok()?);
            // SAFETY: the library is compiled from the program's source, for this CPU.
            let open = |library| unsafe { Object::new(library) };
            let built = toolchain.build("host loop", &job, compiling_cost(program), open);
            let reason = built.map_err(|reason| failure.insert(reason.into()));
            reason.inspect_err(|reason| tracing::info!("interpreting a program: {reason}")).ok()
        });
        if object.is_none() && self.jit == Jit::Required {
            return Err(Error::new(
                ErrorKind::Compile,
                failure.as_deref().unwrap_or("it has failed to compile"),
            ));
        }
        Ok(object.as_ref())
    }
}

fn program_job(program: &Program, instructions: InstructionSet) -> Result<Job> {
    // That is a load and an operation for each array, and a little more, as in an axpy or a stencil.
    let does_little =
        program.reductions().is_empty() && program.nodes().len() <= 2 * program.operands().len() + 3;
    let instructions =
        if does_little && !is_costly(program) { crate::simd::for_stores(instructions) } else { instructions };
    // Without the last, selects are not vectorised.
    Ok(Job::new(source::of(program)?, &["-w", "-fwrapv", "-fno-trapping-math"], instructions))
}

/// Whether a program has a function such as `exp`.
pub fn is_costly(program: &Program) -> bool {
    program.nodes().iter().any(|(node, _)| node.is_costly())
}

/// About how long gcc takes over a program. Many reductions slow it down for every node.
fn compiling_cost(program: &Program) -> Duration {
    let each_node = 1 + program.reductions().len().max(1);
    Duration::from_millis(80 + (each_node * program.nodes().len()) as u64)
}
