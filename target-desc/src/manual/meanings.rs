//! What a JSON Schema says of a key.

use serde_json::Value;

/// The part of a schema that stands for one value of a file. Beyond what the schema knows, it says nothing.
#[derive(Clone, Copy)]
pub struct Meaning<'a> {
    root: &'a Value,
    schema: &'a Value,
}

impl<'a> Meaning<'a> {
    pub fn of_file(root: &'a Value) -> Self {
        Meaning { root, schema: root }
    }

    pub fn text(self) -> &'a str {
        self.schema["description"].as_str().unwrap_or_default()
    }

    /// Whether the value is a table whose keys are names, and not a fixed set.
    pub fn has_free_keys(self) -> bool {
        self.find(&|schema| Some(&schema["additionalProperties"]).filter(|it| it.is_object()))
            .is_some()
    }

    pub fn key(self, key: &str) -> Self {
        let others =
            |schema: &'a Value| schema.get("additionalProperties").filter(|it| it.is_object());
        self.or_nothing(self.find(&|schema| schema["properties"].get(key).or(others(schema))))
    }

    pub fn item(self) -> Self {
        self.or_nothing(self.find(&|schema| schema.get("items")))
    }

    fn or_nothing(self, schema: Option<&'a Value>) -> Self {
        Meaning { schema: schema.unwrap_or(&Value::Null), ..self }
    }

    /// Looks through references and choices. No type of the description contains itself.
    fn find(self, pick: &dyn Fn(&'a Value) -> Option<&'a Value>) -> Option<&'a Value> {
        let referred = self.schema["$ref"].as_str().and_then(|it| self.root.pointer(it.get(1..)?));
        let choices = ["allOf", "anyOf"].into_iter().filter_map(|it| self.schema[it].as_array());
        let mut inner = referred.into_iter().chain(choices.flatten());
        pick(self.schema).or_else(|| inner.find_map(|schema| Meaning { schema, ..self }.find(pick)))
    }
}
