//! The launch file: which kernels and shaders to run, on what, and what they must produce.

mod shader;
mod value;

use serde::Deserialize;

pub use shader::Shader;
pub use value::{Literal, Value};

use crate::Error;
use crate::expect::Expectation;
use crate::memory::MAX_ALLOCATION;

/// Keys other than `launches` describe the module to other tools, and are ignored.
#[derive(Deserialize)]
struct LaunchFile {
    launches: Vec<Checked>,
}

/// A launch whose keys go together.
#[derive(Deserialize)]
#[serde(try_from = "Launch")]
struct Checked(Launch);

impl TryFrom<Launch> for Checked {
    type Error = &'static str;

    fn try_from(launch: Launch) -> Result<Self, Self::Error> {
        let has_kernel_keys = !launch.args.is_empty()
            || launch.dims.is_some()
            || launch.global_offset != [0; 3]
            || launch.kernarg_preload.is_some()
            || launch.inputs.is_some();
        match (&launch.kernel, &launch.shader) {
            (None, Some(_)) if has_kernel_keys => Err(
                "only a kernel takes `args`, `dims`, `global_offset`, `kernarg_preload` or `inputs`",
            ),
            (Some(_), None) | (None, Some(_)) => Ok(Checked(launch)),
            _ => Err("a launch has exactly one of `kernel` and `shader`"),
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    pub name: Option<String>,
    pub kernel: Option<String>,
    pub shader: Option<Shader>,
    /// In work-items.
    pub grid: [u32; 3],
    pub block: [u16; 3],
    pub dims: Option<u16>,
    #[serde(default)]
    pub global_offset: [u64; 3],
    #[serde(default)]
    pub dynamic_lds: u32,
    #[serde(default)]
    pub args: Vec<Argument>,
    pub dynamic_stack: Option<u32>,
    /// `false` for firmware that preloads no kernargs.
    pub kernarg_preload: Option<bool>,
    /// These three stand in for what a relocatable object does not say.
    #[serde(default)]
    pub features: String,
    #[serde(default)]
    pub flush_f32: bool,
    pub inputs: Option<Vec<String>>,
}

impl Launch {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(self.function())
    }

    /// The name of the kernel or the shader.
    pub fn function(&self) -> &str {
        self.kernel.as_ref().or(self.shader.as_ref().map(|it| &it.name)).map_or("", String::as_str)
    }

    pub fn block_items(&self) -> u64 {
        self.block.map(u64::from).iter().product()
    }

    pub fn dimensions(&self) -> u16 {
        let used = self.grid.iter().rposition(|&size| size > 1).unwrap_or(0) + 1;
        self.dims.unwrap_or(used as u16)
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "ArgumentKeys")]
pub enum Argument {
    Value {
        bytes: Vec<u8>,
        align: Option<u32>,
    },
    Buffer {
        size: u32,
        init: Vec<u8>,
        expect: Option<Expectation>,
    },
    /// As `Buffer`, from the caller's memory.
    Host {
        bytes: Vec<u8>,
        writable: bool,
    },
    /// An address within the `Host` buffer of another argument.
    Within {
        argument: usize,
        offset: u32,
    },
    Local(u32),
    Null,
}

/// Bytes in memory order, written in hexadecimal.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Hex(pub Vec<u8>);

impl TryFrom<String> for Hex {
    type Error = String;

    fn try_from(mut text: String) -> Result<Self, String> {
        text.retain(|c| !c.is_whitespace());
        hex::decode(text).map(Hex).map_err(|cause| format!("bad hexadecimal bytes: {cause}"))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ArgumentKeys {
    value: Option<Hex>,
    align: Option<u32>,
    buffer: Option<u32>,
    init: Option<Hex>,
    expect: Option<Expectation>,
    local: Option<u32>,
    #[serde(default)]
    null: bool,
}

impl TryFrom<ArgumentKeys> for Argument {
    type Error = String;

    fn try_from(keys: ArgumentKeys) -> Result<Self, String> {
        if keys.buffer.is_none() && (keys.init.is_some() || keys.expect.is_some()) {
            return Err("only a `buffer` takes `init` or `expect`".into());
        }
        if keys.align.is_some_and(|align| keys.value.is_none() || !align.is_power_of_two()) {
            return Err("only a `value` takes `align`, which is a power of two".into());
        }
        match (keys.value, keys.buffer, keys.local, keys.null) {
            (Some(value), None, None, false) => {
                Ok(Argument::Value { bytes: value.0, align: keys.align })
            }
            (None, Some(size), None, false) if size > MAX_ALLOCATION => {
                Err(format!("a buffer has at most {MAX_ALLOCATION} bytes"))
            }
            (None, Some(size), None, false) => {
                if let Some(expectation) = &keys.expect {
                    expectation.validate(size as usize)?;
                }
                let init = keys.init.map_or(Vec::new(), |init| init.0);
                Ok(Argument::Buffer { size, init, expect: keys.expect })
            }
            (None, None, Some(size), false) => Ok(Argument::Local(size)),
            (None, None, None, true) => Ok(Argument::Null),
            _ => Err("an argument has exactly one of `value`, `buffer`, `local` and `null`".into()),
        }
    }
}

pub fn parse(json: &str) -> Result<Vec<Launch>, Error> {
    let file: LaunchFile = serde_json::from_str(json.trim_start_matches('\u{feff}'))
        .map_err(|cause| Error::LaunchFile(cause.to_string()))?;
    if file.launches.is_empty() {
        return Err(Error::LaunchFile("`launches` is empty, so nothing would be checked".into()));
    }
    Ok(file.launches.into_iter().map(|launch| launch.0).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_argument(argument: &str) -> Result<Vec<Launch>, Error> {
        parse(&format!(
            "\u{feff}{{\"cpu\": \"any\", \"launches\": [\r\n{{\"kernel\": \"k\", \"grid\": [8, 2, 1], \
             \"block\": [4, 1, 1], \"args\": [{argument}]}}]}}\r\n"
        ))
    }

    #[test]
    fn a_byte_order_mark_and_crlf_are_accepted_and_defaults_are_filled() {
        let launches = with_argument(r#"{"value": "01 02"}"#).unwrap();
        assert_eq!((launches[0].name(), launches[0].dimensions()), ("k", 2));
        assert!(matches!(&launches[0].args[0], Argument::Value { bytes, .. } if bytes == &[1, 2]));
    }

    #[test]
    fn a_bad_argument_is_refused_with_its_line() {
        for (argument, cause) in [
            (r#"{"buffer": 4, "local": 4}"#, "exactly one of"),
            (r#"{"buffer": 4, "expcet": {}}"#, "unknown field `expcet`"),
            (r#"{"buffer": 4000000000}"#, "at most"),
            (r#"{"value": "0g"}"#, "bad hexadecimal"),
            (r#"{"local": 4, "init": "00"}"#, "only a `buffer`"),
            (r#"{"buffer": 1, "expect": {"type": "u16", "data": "0000"}}"#, "buffer has 1"),
            (r#"{"buffer": 4, "expect": {"type": "u16", "data": "00"}}"#, "whole elements"),
        ] {
            let message = with_argument(argument).unwrap_err().to_string();
            assert!(message.contains(cause) && message.contains("line 2"), "{message}");
        }
    }
}
