//! Takes a source to loaded code: from the cache, or through a compiler that has passed the probe.

use std::path::{Path, PathBuf};
use std::time::Duration;

use devmath_codegen::cache::Cache;
use devmath_codegen::math::uses_fma;
use devmath_codegen::probe::{self, ARRAY_BYTES, SAMPLES};
use devmath_codegen::trust;
use devmath_hal::fork::Lock;
use devmath_hal::{Error, ErrorKind, Frame, HostLoop, InstructionSet};

use super::compiler::{Compiler, Failure, Job};
use super::library::Library;
use super::object::{Native, Object};
use super::program_job;
use crate::operands::Slot;

/// A compiler counts as hanging after this long, and a further [`PATIENCE`] times what a program should cost.
const LEAST_WAIT: Duration = Duration::from_secs(10);
const PATIENCE: u32 = 20;
const LONGEST_WAIT: Duration = Duration::from_secs(180);

/// A compiler's identity, and whether it is given the options for `fma`.
type Probed = (String, bool);

/// What the probe found, and whether the compiler has hung since. A wrapper can change with the environment, so this
/// does not outlast the process.
static VERDICTS: Lock<Vec<(Probed, Result<(), String>)>> = Lock::new(Vec::new());

pub struct Toolchain {
    compiler: Compiler,
    instructions: InstructionSet,
    cache: Option<Cache>,
    /// Where files may be made for a moment, in the order to try. The temporary one is local, but may be `noexec`.
    folders: Vec<PathBuf>,
}

impl Toolchain {
    pub fn from_env(instructions: InstructionSet) -> Result<Self, String> {
        let compiler = Compiler::from_env(instructions)?;
        let cache = Cache::from_env(compiler.identity.clone());
        let temporary =
            Some(std::env::temp_dir()).filter(|path| path != Path::new("")).unwrap_or("/tmp".into());
        let folders = std::iter::once(temporary).chain(cache.as_ref().map(|cache| cache.folder().into()));
        Ok(Self { folders: folders.collect(), compiler, instructions, cache })
    }

    /// Says that programs are compiled `when` and where they are kept, or why they cannot be.
    pub fn survey(&self, when: &str) -> Result<String, String> {
        self.verdict(false)?;
        let kept = match self.cache.as_ref().map(|cache| (cache.folder().display(), cache.check_writable())) {
            None => "not cached".to_owned(),
            Some((folder, Ok(()))) => format!("cached in {folder}"),
            Some((folder, Err(error))) => format!("not cached in {folder}: {error}"),
        };
        Ok(format!("by {} {when}, and {kept}", self.compiler))
    }

    pub fn has_cache(&self) -> bool {
        self.cache.is_some()
    }

    pub fn load_cached(&self, job: &Job) -> Option<Library> {
        let binary = self.cache.as_ref()?.entry(&job.key()).read()?;
        // SAFETY: the entry's checksum covers the source and the options, and only what `build` made is stored.
        let loaded = unsafe { self.load(&binary) };
        loaded.inspect_err(|reason| tracing::info!("cannot load a cached loop: {reason}")).ok()
    }

    /// Gives what `open` makes of the code, which is cached only if that succeeds. `cost` is about how long
    /// compiling should take.
    pub fn build<T>(
        &self,
        name: &str,
        job: &Job,
        cost: Duration,
        open: impl FnOnce(Library) -> Result<T, String>,
    ) -> Result<T, Failure> {
        // Another rank may have got here first.
        if let Some(library) = self.load_cached(job) {
            return Ok(open(library)?);
        }
        self.verdict(uses_fma(&job.source))?;
        tracing::trace!("{}", job.source);
        let _span = tracing::debug_span!("compile", name, bytes = job.source.len()).entered();
        let limit = (LEAST_WAIT + PATIENCE * cost).min(LONGEST_WAIT);
        let (binary, library) = self.compile(job, limit).inspect_err(|failure| {
            if let Failure::Hung(reason) = failure {
                let hung = |with_fma| ((self.compiler.identity.clone(), with_fma), Err(reason.clone()));
                VERDICTS.lock().extend([false, true].map(hung));
            }
        })?;
        let opened = open(library)?;
        if let Some(cache) = &self.cache {
            cache.entry(&job.key()).write(|| Ok(binary));
        }
        Ok(opened)
    }

    fn compile(&self, job: &Job, limit: Duration) -> Result<(Vec<u8>, Library), Failure> {
        tracing::debug!("compiling with {}", self.compiler);
        let workspace = self.in_some_folder(|folder| {
            let made =
                trust::check_files_stay_ours(folder).and_then(|()| trust::private_temporary_folder(folder));
            made.map_err(|error| error.to_string())
        })?;
        let binary = self.compiler.compile(job, workspace.path(), limit)?;
        // SAFETY: this compiler has just made it from a job's source.
        let library = unsafe { self.load(&binary) }?;
        Ok((binary, library))
    }

    /// # Safety
    /// The binary was compiled from a job's source.
    unsafe fn load(&self, binary: &[u8]) -> Result<Library, String> {
        // SAFETY: neither a program's loops nor the dialect of kernels has an initialiser.
        self.in_some_folder(|folder| unsafe { Library::load(binary, folder) })
    }

    fn in_some_folder<T>(&self, attempt: impl Fn(&Path) -> Result<T, String>) -> Result<T, String> {
        let mut reasons = Vec::new();
        for (number, folder) in self.folders.iter().enumerate() {
            let ready = if number == 0 {
                Ok(())
            } else {
                trust::make_private(folder).map_err(|error| error.to_string())
            };
            match ready.and_then(|()| attempt(folder)) {
                Ok(done) => return Ok(done),
                Err(reason) => reasons.push(format!("{}: {reason}", folder.display())),
            }
        }
        Err(format!("no folder will do, so set TMPDIR to another ({})", reasons.join("; ")))
    }

    /// Two threads may both run the probe, which is better than one waiting for the other.
    fn verdict(&self, with_fma: bool) -> Result<(), String> {
        let probed = (self.compiler.identity.clone(), with_fma);
        if let Some((_, verdict)) = VERDICTS.lock().iter().rfind(|(known, _)| *known == probed) {
            return verdict.clone();
        }
        let verdict = self.probe(with_fma);
        VERDICTS.lock().push((probed, verdict.clone()));
        verdict
    }

    fn probe(&self, with_fma: bool) -> Result<(), String> {
        let caveat = probe::caveat(true, with_fma, |program, scalars, data| {
            let compiled = self.compile(&program_job(program, self.instructions)?, LEAST_WAIT);
            // SAFETY: it was compiled from the program's source, for this CPU.
            let object =
                compiled.map_err(String::from).and_then(|(_, library)| unsafe { Object::new(library) });
            let object = object.map_err(|reason| Error::new(ErrorKind::Compile, reason))?;
            let (mut frame, scalars) = (Frame::default(), Vec::from_iter(scalars.iter().map(Slot::from)));
            data.chunks_mut(ARRAY_BYTES).for_each(|array| frame.push_operand(array.as_mut_ptr()));
            let native = Native { object: &object, program, scalars: &scalars };
            // SAFETY: the probe's operands are these arrays, of that many elements, and it has no reduction.
            unsafe { native.run(self.instructions, &frame, 0..SAMPLES, &mut []) };
            Ok(())
        });
        match caveat.map_err(|error| error.to_string())? {
            Some(caveat) => Err(format!("{} would change results: {caveat}", self.compiler)),
            None => Ok(()),
        }
    }
}
