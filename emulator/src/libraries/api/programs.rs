//! The programs of NVRTC and hiprtc, which differ only in their options and their outputs.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_int};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Out, give, give_all, take_text};
use crate::libraries::failure::{Code, Result};
use crate::libraries::hardware::Vendor;
use crate::libraries::image::{Image, Target};
use crate::libraries::kernel::{self, Options};
use crate::libraries::table::{Handle, new_handle};

struct Program {
    vendor: Vendor,
    source: String,
    log: String,
    image: Option<Image>,
}

/// Each has a lock of its own, so that threads compile side by side.
static PROGRAMS: Mutex<BTreeMap<Handle, Arc<Mutex<Program>>>> = Mutex::new(BTreeMap::new());

/// What a list of options asks for.
pub struct Request {
    pub target: Target,
    pub contracts: bool,
}

/// One vendor's compiler.
pub struct Compiler {
    pub vendor: Vendor,
    /// Reads options, or says what is wrong with them.
    pub parse: fn(&[String]) -> std::result::Result<Request, String>,
}

/// Makes one of a program's outputs from its log and its image.
pub type Output = fn(&str, Option<&Image>) -> Result<Vec<u8>>;

pub const LOG: Output = |log, _| Ok([log.as_bytes(), &[0]].concat());

pub fn compiled(image: Option<&Image>) -> Result<&Image> {
    image.ok_or_else(|| Code::InvalidHandle.misuse("the program has not been compiled"))
}

pub fn live() -> usize {
    PROGRAMS.lock().len()
}

impl Compiler {
    /// # Safety
    /// `source` is null or ends in a NUL.
    pub unsafe fn create(&self, program: Out<Handle>, source: *const c_char, headers: c_int) -> Result {
        Code::NotSupported.unless(headers == 0, "headers are not emulated")?;
        // SAFETY: `source` is null or ends in a NUL.
        let source = unsafe { take_text(source)? }.to_string_lossy().into_owned();
        give(program, || {
            let (handle, vendor) = (new_handle(), self.vendor);
            let program = Program { vendor, source, log: String::new(), image: None };
            PROGRAMS.lock().insert(handle, Arc::new(Mutex::new(program)));
            Ok(handle)
        })
    }

    pub fn destroy(&self, program: Option<&mut Handle>) -> Result {
        let handle = program.map_or(0, std::mem::take);
        self.find(handle)?;
        PROGRAMS.lock().remove(&handle);
        Ok(())
    }

    /// # Safety
    /// `options` is null or has `count` C strings.
    pub unsafe fn compile(&self, program: Handle, count: c_int, options: *const *const c_char) -> Result {
        Code::InvalidValue
            .unless(count == 0 || (count > 0 && !options.is_null()), "the options are missing")?;
        // SAFETY: `number` is below `count`, so `options` is not null and has that C string.
        let option = |number| Ok(unsafe { take_text(*options.add(number))? }.to_string_lossy().into_owned());
        let options = (0..count as usize).map(option).collect::<Result<Vec<_>>>()?;

        let program = self.find(program)?;
        let Program { source, log, image, .. } = &mut *program.lock();
        (*log, *image) = (String::new(), None);
        let mut refuse = |code: Code, reason: String| {
            *log = reason;
            code
        };
        let Request { target, contracts } = (self.parse)(&options)
            .map_err(|reason| refuse(Code::InvalidOption, reason.clone()).misuse(reason))?;
        let code = kernel::compile(source, Options { vendor: self.vendor, contracts })
            .map_err(|error| refuse(Code::Unknown, format!("the emulator cannot compile: {error}")))?
            .map_err(|errors| refuse(Code::Compilation, errors))?;
        *image = Some(Image { target, code });
        Ok(())
    }

    pub fn give_size(&self, program: Handle, output: Output, size: Out<usize>) -> Result {
        give(size, || Ok(self.make(program, output)?.len()))
    }

    /// # Safety
    /// `out` is null or has the room that [`give_size`](Self::give_size) asks for.
    pub unsafe fn give_bytes(&self, program: Handle, output: Output, out: *mut u8) -> Result {
        // SAFETY: `out` is null or has the room that `give_size` reports for this same output.
        unsafe { give_all(out, &self.make(program, output)?) }
    }

    fn make(&self, program: Handle, output: Output) -> Result<Vec<u8>> {
        let program = self.find(program)?;
        let program = program.lock();
        output(&program.log, program.image.as_ref())
    }

    fn find(&self, handle: Handle) -> Result<Arc<Mutex<Program>>> {
        let program = PROGRAMS.lock().get(&handle).cloned();
        let program = program.filter(|program| program.lock().vendor == self.vendor);
        program.ok_or_else(|| Code::InvalidHandle.misuse(format_args!("{handle:#x} is not a live program")))
    }
}
