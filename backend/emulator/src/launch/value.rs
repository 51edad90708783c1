//! What a launch file may put in a register or a dword of memory, or expect of one.

use serde::Deserialize;
use serde_json::Value as Json;
use wavec_target::abi::Input;
use wavec_target::{BufferFormat, NumberKind};

/// The inputs that tell work-items apart. A shader's front end declares them as arguments.
const IDS: [Input; 6] = [
    Input::WorkitemIdX,
    Input::WorkitemIdY,
    Input::WorkitemIdZ,
    Input::WorkgroupIdX,
    Input::WorkgroupIdY,
    Input::WorkgroupIdZ,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Literal {
    pub bits: u32,
    pub is_float: bool,
}

/// One or more dwords.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Json")]
pub enum Value {
    /// One for each lane or wave, repeated. `None` is not written, or not compared.
    Literals(Vec<Option<Literal>>),
    Id(Input),
    Pointer {
        buffer: String,
        offset: u32,
        dwords: usize,
    },
    Descriptor {
        buffer: String,
        offset: u32,
        stride: u32,
        format: Option<BufferFormat>,
    },
}

impl Value {
    pub fn dwords(&self) -> usize {
        match *self {
            Value::Literals(_) | Value::Id(_) => 1,
            Value::Pointer { dwords, .. } => dwords,
            Value::Descriptor { .. } => 4,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    id: Option<String>,
    address: Option<String>,
    low: Option<String>,
    descriptor: Option<String>,
    offset: Option<u32>,
    stride: Option<u32>,
    format: Option<String>,
}

impl TryFrom<Json> for Value {
    type Error = String;

    fn try_from(json: Json) -> Result<Self, String> {
        match json {
            Json::Object(_) => Keys::deserialize(json).map_err(|it| it.to_string())?.value(),
            Json::Array(items) if !items.is_empty() => {
                items.iter().map(literal).collect::<Result<_, _>>().map(Value::Literals)
            }
            _ => Ok(Value::Literals(vec![literal(&json)?])),
        }
    }
}

fn literal(json: &Json) -> Result<Option<Literal>, String> {
    let bits = match json {
        Json::Null => return Ok(None),
        Json::Number(number) if number.is_f64() => number.as_f64().map(|it| (it as f32).to_bits()),
        Json::Number(number) => {
            let fits = |it: &i64| (i32::MIN.into()..=u32::MAX.into()).contains(it);
            number.as_i64().filter(fits).map(|it| it as u32)
        }
        Json::String(text) => {
            text.strip_prefix("0x").and_then(|it| u32::from_str_radix(it, 16).ok())
        }
        _ => None,
    };
    let bits = bits.ok_or_else(|| {
        format!("{json} is not a dword: write a 32-bit integer, a float, \"0x...\" or null")
    })?;
    Ok(Some(Literal { bits, is_float: json.is_f64() }))
}

impl Keys {
    fn value(self) -> Result<Value, String> {
        if self.descriptor.is_none() && (self.stride.is_some() || self.format.is_some()) {
            return Err("only a `descriptor` takes `stride` or `format`".into());
        }
        let (offset, stride) = (self.offset.unwrap_or(0), self.stride.unwrap_or(0));
        match (self.id, self.address, self.low, self.descriptor) {
            (Some(_), ..) if self.offset.is_some() => Err("an `id` takes no `offset`".into()),
            (Some(id), None, None, None) => {
                let unknown = || format!("an `id` is one of {}", IDS.map(Input::name).join(", "));
                IDS.into_iter().find(|it| it.name() == id).map(Value::Id).ok_or_else(unknown)
            }
            (None, Some(buffer), None, None) => Ok(Value::Pointer { buffer, offset, dwords: 2 }),
            (None, None, Some(buffer), None) => Ok(Value::Pointer { buffer, offset, dwords: 1 }),
            (None, None, None, Some(buffer)) => {
                let unknown = |name| format!("`{name}` is not a format such as `16_16_unorm`");
                let format = self.format.map(|name| format(&name).ok_or_else(|| unknown(name)));
                Ok(Value::Descriptor { buffer, offset, stride, format: format.transpose()? })
            }
            _ => Err("a value has exactly one of `id`, `address`, `low` and `descriptor`".into()),
        }
    }
}

fn format(name: &str) -> Option<BufferFormat> {
    let (sizes, kind) = name.rsplit_once('_')?;
    let kind = match kind {
        "unorm" => NumberKind::Unorm,
        "snorm" => NumberKind::Snorm,
        "uscaled" => NumberKind::Uscaled,
        "sscaled" => NumberKind::Sscaled,
        "uint" => NumberKind::Uint,
        "sint" => NumberKind::Sint,
        "float" => NumberKind::Float,
        _ => return None,
    };
    let sizes: Vec<u8> = sizes.split('_').map(|size| size.parse().ok()).collect::<Option<_>>()?;
    // Assembly names the highest component first.
    let bits = std::array::from_fn(|index| sizes.iter().rev().nth(index).copied().unwrap_or(0));
    let format = BufferFormat { bits, kind };
    (format.components() == sizes.len()).then_some(format)
}
