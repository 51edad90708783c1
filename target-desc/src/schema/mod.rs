//! The JSON Schemas in `schemas/`, made from the serde types and their doc comments.

mod shapes;
