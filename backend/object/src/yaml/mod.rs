//! Metadata as the YAML that stands inside an assembly file.

mod print;
mod read;

use crate::pipeline::{PIPELINES, REGISTERS, sort};
use crate::{Error, Metadata, Section};
use rmpv::Value;
use wavec_target::abi::Abi;

pub(crate) use print::{Numbers, print_document};
pub use read::BadYaml;

/// Metadata with every key that its author wrote, known here or not.
#[derive(Clone, Debug)]
pub struct Document(pub(crate) Value);

fn child<'a>(map: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    let Value::Map(entries) = map else { return None };
    entries.iter_mut().find(|entry| entry.0.as_str() == Some(key)).map(|entry| &mut entry.1)
}

fn to_message_pack(root: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, root).expect("a vector can grow");
    bytes
}

impl Document {
    pub fn from_yaml(text: &str) -> Result<Self, BadYaml> {
        let mut root = read::document(text)?;
        sort(&mut root);
        Ok(Self(root))
    }

    pub fn to_yaml(&self, in_hexadecimal: bool) -> String {
        let (mut text, numbers) =
            (String::new(), if in_hexadecimal { Numbers::Hexadecimal } else { Numbers::Decimal });
        print_document(&self.0.as_ref(), numbers, &mut text);
        text
    }

    /// The contents of the note that lists kernels. It fails if a runtime could not launch them from it.
    pub fn to_kernel_metadata(&self) -> Result<Vec<u8>, Error> {
        if let Some(key) =
            ["amdhsa.version", "amdhsa.kernels"].into_iter().find(|&key| !self.0[key].is_array())
        {
            return Err(Error(format!("the metadata lacks the list `{key}`")));
        }
        let bytes = to_message_pack(&self.0);
        Metadata::from_message_pack(&bytes).map(|_| bytes)
    }

    /// The note that describes a pipeline. A register's key may have its name after its number.
    pub fn to_pipeline_note(&self, abi: &Abi) -> Result<Section, Error> {
        let mut root = self.0.clone();
        if let Some(Value::Array(pipelines)) = child(&mut root, PIPELINES) {
            for registers in pipelines.iter_mut().filter_map(|pipeline| child(pipeline, REGISTERS))
            {
                let Value::Map(registers) = registers else { continue };
                for (key, _) in registers {
                    let Some(text) = key.as_str() else { continue };
                    let number = text.split(' ').next().and_then(read::integer);
                    *key = number.ok_or_else(|| {
                        Error(format!("the metadata has no number for the register {key}"))
                    })?;
                }
            }
        }
        sort(&mut root);
        Ok(Section::note(abi.os.note.expect("a pipeline has a note"), &to_message_pack(&root)))
    }
}
