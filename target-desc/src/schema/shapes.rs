//! The schemas of the types that read themselves by hand.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::abi::Registers;
use crate::{OrAbsent, Spanned, Table};

/// Implements [`JsonSchema`] for a type whose schema stands wherever it is used.
macro_rules! inline_schema {
    ($name:ident $(<$item:ident>)?, |$generator:pat_param| $schema:expr) => {
        impl$(<$item: JsonSchema>)? JsonSchema for $name$(<$item>)? {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

inline_schema!(Spanned<T>, |generator| generator.subschema_for::<T>());

inline_schema!(Table<T>, |generator| json_schema!({
    "type": "object",
    "additionalProperties": generator.subschema_for::<T>(),
}));

inline_schema!(OrAbsent<T>, |generator| json_schema!({
    "anyOf": [
        generator.subschema_for::<T>(),
        { "const": false, "description": "Removes what this generation would inherit." },
    ],
}));

inline_schema!(Registers, |_| json_schema!({
    "type": "string",
    "pattern": r"^(s|v|ttmp)([0-9]+|\[[0-9]+:[0-9]+\])$",
}));
