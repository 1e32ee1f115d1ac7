//! What the compilers give and the runtimes load: a line of text, then a whole shared object.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::failure::{Code, Result};
use super::hardware::{Model, processor};

const MAGIC: &str = "devmath-emulator-image ";
const LONGEST_HEADER: usize = 200;

/// What an image was compiled for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Cubin(u32),
    Ptx(u32),
    Amd(String),
}

impl Target {
    pub fn parse(name: &str) -> Option<Self> {
        match name.split_once('_') {
            Some(("sm", capability)) => capability.parse().ok().map(Self::Cubin),
            Some(("compute", capability)) => capability.parse().ok().map(Self::Ptx),
            _ => name.starts_with("gfx").then(|| Self::Amd(name.into())),
        }
    }

    pub fn runs_on(&self, model: Model) -> bool {
        match (self, model) {
            (&Self::Cubin(built), Model::Nvidia(device)) => built / 10 == device / 10 && built <= device,
            (&Self::Ptx(built), Model::Nvidia(device)) => built <= device,
            // A feature that the image does not mention may be on or off.
            (Self::Amd(built), Model::Amd(device)) => {
                processor(built) == processor(device)
                    && built.split(':').all(|feature| device.split(':').any(|has| has == feature))
            }
            _ => false,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cubin(capability) => write!(f, "sm_{capability}"),
            Self::Ptx(capability) => write!(f, "compute_{capability}"),
            Self::Amd(target) => f.write_str(target),
        }
    }
}

pub struct Image {
    pub target: Target,
    pub code: Vec<u8>,
}

impl Image {
    /// Like the real thing, PTX is text that ends in a NUL, and the others have NULs inside.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = match self.target {
            Target::Ptx(_) => {
                self.code.iter().flat_map(|byte| [b'a' + byte / 16, b'a' + byte % 16]).chain([0]).collect()
            }
            _ => self.code.clone(),
        };
        [format!("{MAGIC}{} {} {}\n", self.target, body.len(), digest(&body)).into_bytes(), body].concat()
    }

    /// # Safety
    /// `image` is null, or has as many bytes as its first line says, or is something else that ends in a NUL.
    pub unsafe fn read(image: *const u8) -> Result<Self> {
        Code::InvalidValue.unless(!image.is_null(), "the image is null")?;
        // SAFETY: the image has a first line or ends in a NUL, and reading stops at the end of either.
        let bytes = (0..LONGEST_HEADER).map(|at| unsafe { image.add(at).read() });
        let header: String =
            bytes.take_while(|byte| byte.is_ascii_graphic() || *byte == b' ').map(char::from).collect();
        let (target, length, expected) = parse_header(&header)
            .ok_or_else(|| Code::InvalidImage.misuse("this is not an emulated image"))?;
        // SAFETY: the first line has parsed, so the image has the bytes that it counts.
        let body = unsafe { std::slice::from_raw_parts(image.add(header.len() + 1), length) };
        Code::InvalidImage.unless(digest(body) == expected, "the image is damaged")?;
        let code = match target {
            Target::Ptx(_) => {
                body.chunks_exact(2).map(|pair| (pair[0] - b'a') * 16 + (pair[1] - b'a')).collect()
            }
            _ => body.to_vec(),
        };
        Ok(Self { target, code })
    }
}

fn parse_header(header: &str) -> Option<(Target, usize, u64)> {
    let mut fields = header.strip_prefix(MAGIC)?.split(' ');
    Some((Target::parse(fields.next()?)?, fields.next()?.parse().ok()?, fields.next()?.parse().ok()?))
}

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
