//! Changes keys of a TOML file and leaves its comments, order and line endings alone.

use serde::Serialize;
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

pub struct Edit {
    pub key: Vec<String>,
    /// Null removes the key.
    pub value: Value,
}

pub fn edit(text: &str, edits: &[Edit]) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    for Edit { key, value } in edits {
        set(document.as_table_mut(), key, value).map_err(|cause| format!("{}: {cause}", key.join(".")))?;
    }
    let edited = document.to_string();
    Ok(if text.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited })
}

fn set(table: &mut dyn TableLike, key: &[String], value: &Value) -> Result<(), String> {
    match key {
        [] => Err("the key is empty".into()),
        [name] if value.is_null() => {
            table.remove(name);
            Ok(())
        }
        [name] => {
            let new = value.serialize(toml_edit::ser::ValueSerializer::new()).map_err(|error| error.to_string())?;
            match (table.entry(name).or_insert(Item::None), new) {
                (Item::Value(old), mut new) => {
                    *new.decor_mut() = old.decor().clone();
                    *old = new;
                }
                (old, new) => *old = Item::Value(new),
            }
            Ok(())
        }
        [name, ..] if value.is_null() && !table.contains_key(name) => Ok(()),
        [name, rest @ ..] => {
            let mut new = Table::new();
            new.set_implicit(true);
            if !table.contains_key(name) {
                table.insert(name, Item::Table(new));
            }
            let inner = table.get_mut(name).and_then(Item::as_table_like_mut);
            set(inner.ok_or_else(|| format!("{name} is not a table"))?, rest, value)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edited(text: &str, edits: &[(&str, Value)]) -> Result<String, String> {
        let one =
            |(key, value): &(&str, Value)| Edit { key: key.split('/').map(Into::into).collect(), value: value.clone() };
        edit(text, &edits.iter().map(one).collect::<Vec<_>>())
    }

    #[test]
    fn comments_and_line_endings_stay() {
        let text = "# mine\r\n[provider]\r\n# why\r\ndefault_model = \"a\" # note\r\nold = 1\r\n";
        let edits = [("provider/default_model", json!("b")), ("provider/old", json!(null)), ("no/such", json!(null))];
        assert_eq!(edited(text, &edits).unwrap(), "# mine\r\n[provider]\r\n# why\r\ndefault_model = \"b\" # note\r\n");
    }

    #[test]
    fn tables_are_made_on_the_way_and_names_stay_names() {
        let made = edited("", &[("providers/llama.cpp/preset", json!("a\"b"))]).unwrap();
        assert_eq!(made, "[providers.\"llama.cpp\"]\npreset = 'a\"b'\n");
        let inline = edited("roles = { title = \"t\" }", &[("roles/deep/x", json!(1))]).unwrap();
        assert_eq!(inline.parse::<toml::Table>().unwrap()["roles"]["deep"]["x"].as_integer(), Some(1));
        assert_eq!(edited("a = 1", &[("a/b", json!(1))]), Err("a.b: a is not a table".into()));
    }
}
