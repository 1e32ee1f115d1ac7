//! Gives a call the default floating-point mode, whatever the calling program has set.
//!
//! A C or Fortran program may flush subnormals, round another way or trap. Threads that start during
//! a call, ours and a driver's, inherit the default mode too. The flags that a call raises are dropped, since
//! they depend on the backend and on which thread did which part.

/// Holds this thread in the default floating-point mode, and restores the caller's mode and flags when dropped.
pub struct DefaultFloatMode {
    callers: register::State,
}

impl DefaultFloatMode {
    /// Rounds to nearest, keeps subnormals and masks every trap.
    #[inline]
    pub fn enter() -> Self {
        Self { callers: register::enter_default() }
    }

    /// Gives `work(input)` in the default mode. The compiler takes arithmetic to depend on no mode, and may move it
    /// out from under a guard, unless it starts from `input` and ends in the result.
    #[doc(hidden)]
    #[inline]
    pub fn compute<T, R>(input: T, work: impl FnOnce(T) -> R) -> R {
        let _mode = Self::enter();
        barrier(work(barrier(input)))
    }
}

/// The value must exist by here, and nothing is known of it afterwards. Such code keeps its place among the
/// changes of mode.
#[inline(always)]
fn barrier<T>(mut value: T) -> T {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: it is only a comment.
    unsafe {
        std::arch::asm!("/* {} */", in(reg) &raw mut value, options(nostack, preserves_flags));
    }
    value
}

impl Drop for DefaultFloatMode {
    #[inline]
    fn drop(&mut self) {
        register::restore(self.callers);
    }
}

/// MXCSR, whose low six bits are flags and not settings.
#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub type State = u32;
    const CONTROL: State = 0xffc0;
    const DEFAULT: State = 0x1f80;

    #[inline]
    pub fn enter_default() -> State {
        let mut callers = 0;
        // SAFETY: it writes four bytes to `callers`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut callers, options(nostack, preserves_flags)) };
        if callers & CONTROL != DEFAULT {
            restore(DEFAULT);
        }
        callers
    }

    /// It does not look whether anything has changed, since reading the register is slower than writing it.
    #[inline]
    pub fn restore(state: State) {
        // SAFETY: the value is the mode that Rust assumes, or the one that the caller came with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &state, options(nostack)) };
    }
}

/// FPCR, which holds the settings, and FPSR, which holds the flags.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type State = (u64, u64);
    const DEFAULT: u64 = 0;

    #[inline]
    pub fn enter_default() -> State {
        let (settings, flags): State;
        // SAFETY: it only reads two registers.
        unsafe {
            asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) settings, out(reg) flags, options(nostack, preserves_flags));
        }
        if settings != DEFAULT {
            write_settings(DEFAULT);
        }
        (settings, flags)
    }

    #[inline]
    pub fn restore((settings, flags): State) {
        if settings != DEFAULT {
            write_settings(settings);
        }
        // SAFETY: they are the flags that the caller came with.
        unsafe { asm!("msr fpsr, {}", in(reg) flags, options(nostack)) };
    }

    #[inline]
    fn write_settings(settings: u64) {
        // SAFETY: the value is the mode that Rust assumes, or the one that the caller came with.
        unsafe { asm!("msr fpcr, {}", in(reg) settings, options(nostack, preserves_flags)) };
    }
}

/// Elsewhere the mode is left as the caller has it.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type State = ();

    pub fn enter_default() -> State {}

    pub fn restore((): State) {}
}
