//! opencode's config: several files laid over each other.

use std::path::{Path, PathBuf};

use serde_json::Value;

/// Later files add to these lists, and replace any other.
const GROWING: [&str; 2] = ["instructions", "permissions"];

#[derive(Default)]
pub struct Config {
    pub value: Value,
    layers: Vec<(PathBuf, Value)>,
}

impl Config {
    pub fn lay_over(&mut self, file: PathBuf, layer: Value) {
        if layer.is_object() && !self.layers.iter().any(|(known, _)| *known == file) {
            merge(&mut self.value, &layer, "");
            self.layers.push((file, layer));
        }
    }

    pub fn layers(&self) -> impl DoubleEndedIterator<Item = (&Path, &Value)> {
        self.layers.iter().map(|(file, layer)| (file.as_path(), layer))
    }

    /// The last of the files that have the most of this key.
    pub fn file_of(&self, key: &[&str]) -> &Path {
        let depth = |layer: &Value| {
            key.iter().scan(layer, |value, part| value.get(part).inspect(|inner| *value = inner)).count()
        };
        self.layers().max_by_key(|(_, layer)| depth(layer)).map_or(Path::new(""), |(file, _)| file)
    }
}

/// A key keeps the place that it first had, which decides between rules.
fn merge(old: &mut Value, new: &Value, key: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            new.iter().for_each(|(key, value)| merge(old.entry(key).or_insert(Value::Null), value, key));
        }
        (Value::Array(old), Value::Array(new)) if GROWING.contains(&key) => old.extend(new.iter().cloned()),
        (old, new) => *old = new.clone(),
    }
}
