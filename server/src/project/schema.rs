//! The JSON schema of `mpi-lsp.toml`.

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::config::{Config, IDIOMS, MACRO_HEAD, WORLD_SIZES, Written};

impl Config {
    /// In draft 7, which editors know best.
    pub fn schema(rules: &[&str]) -> Value {
        let mut schema =
            SchemaSettings::draft07().into_generator().into_root_schema_for::<Written>().to_value();
        let rules = rules.iter().map(|&rule| (rule, json!({"$ref": "#/definitions/severity"})));
        schema["properties"]["rules"]["properties"] = rules.collect();
        schema
    }
}

pub(super) fn rules(generator: &mut SchemaGenerator) -> Schema {
    let severity = json!({"enum": ["off", "hint", "information", "warning", "error"]});
    generator.definitions_mut().insert("severity".to_owned(), severity);
    json_schema!({"type": "object", "additionalProperties": false})
}

pub(super) fn defines(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "propertyNames": {"pattern": MACRO_HEAD},
        "additionalProperties": {"type": ["string", "integer"]},
    })
}

pub(super) fn world_sizes(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "array",
        "items": {"type": "integer", "minimum": WORLD_SIZES.start(), "maximum": WORLD_SIZES.end()},
    })
}

pub(super) fn functions(_: &mut SchemaGenerator) -> Schema {
    let procedure = json!({"type": "string", "pattern": "^[Pp]?[Mm][Pp][Ii]_"});
    json_schema!({
        "type": "object",
        "additionalProperties": {"anyOf": [{"enum": IDIOMS.map(|it| it.0)}, procedure]},
    })
}
