//! The part of a launch that starts a shader: its registers, its memory, and what it must give.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Hex, Value};
use crate::expect::Expectation;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shader {
    pub name: String,
    pub stage: String,
    /// After the user SGPRs that the OS adds.
    #[serde(default)]
    pub sgprs: Vec<Value>,
    /// After the pixel inputs.
    #[serde(default)]
    pub vgprs: Vec<Value>,
    #[serde(default)]
    pub pixel_inputs: BTreeMap<String, Vec<Value>>,
    #[serde(default)]
    pub buffers: BTreeMap<String, Buffer>,
    /// The buffer in which the driver puts the descriptor of scratch.
    pub table: Option<String>,
    /// Present if the shader runs on into its driver's code.
    pub returns: Option<Returns>,
    /// The components that go to each target.
    #[serde(default)]
    pub exports: BTreeMap<String, Vec<Value>>,
    #[serde(default)]
    pub ulp: u64,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Returns {
    #[serde(default)]
    pub sgprs: Vec<Value>,
    #[serde(default)]
    pub vgprs: Vec<Value>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Buffer {
    /// By default, that of `dwords`.
    #[serde(rename = "buffer")]
    pub size: Option<u32>,
    pub init: Option<Hex>,
    /// What it starts with, before `init` takes over.
    #[serde(default)]
    pub dwords: Vec<Value>,
    /// The high half of its address.
    pub high: Option<u32>,
    pub expect: Option<Expectation>,
}
