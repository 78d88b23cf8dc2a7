//! Holds a turn's answer to the JSON Schema that its caller gave.

use harness_api::{ErrorCode, Failure};
use jsonschema::Validator;
use serde_json::Value;

use crate::io::failure::invalid;

const SCHEMA_BYTES: usize = 64 << 10;
const MOST_COMPLAINTS: usize = 5;

/// An answer's JSON, or what is wrong with it.
pub type Fit = Result<String, String>;

pub struct OutputSchema(Validator);

impl OutputSchema {
    /// The library is built without the means to fetch, so a reference to another document is refused.
    pub fn new(schema: &Value) -> Result<Self, Failure> {
        if schema.to_string().len() > SCHEMA_BYTES {
            let message = format!("An output schema may have {} KiB.", SCHEMA_BYTES >> 10);
            return Err(Failure::new(ErrorCode::TooLarge, message));
        }
        let built = jsonschema::options().should_validate_formats(true).build(schema);
        built.map(Self).map_err(|error| invalid(format!("The output schema cannot be used: {}.", complaint(&error))))
    }

    pub fn check(&self, answer: &str) -> Fit {
        let json = only_code_block(answer).filter(|_| serde_json::from_str::<Value>(answer).is_err()).unwrap_or(answer);
        let value: Value = serde_json::from_str(json).map_err(|error| format!("it is not JSON ({error})"))?;
        let complaints: Vec<_> = self.0.iter_errors(&value).take(MOST_COMPLAINTS).map(|it| complaint(&it)).collect();
        // The text is passed on as it is, since writing the value anew could round a long number.
        if complaints.is_empty() { Ok(json.trim().into()) } else { Err(complaints.join("; ")) }
    }
}

fn complaint(error: &jsonschema::ValidationError<'_>) -> String {
    let place = error.instance_path().to_string();
    let text = error.to_string();
    // The library begins with the value, which may be the whole answer.
    let text = if text.len() > 300 { error.masked().to_string() } else { text };
    if place.is_empty() { format!("{text:.300}") } else { format!("at {place:.100}, {text:.300}") }
}

/// Models fence their JSON however they are asked.
fn only_code_block(answer: &str) -> Option<&str> {
    let (_, block) = answer.split_once("```")?;
    let (block, _) = block.split_once('\n')?.1.rsplit_once("```")?;
    Some(block)
}
