//! Changes keys of a TOML file and leaves its comments, order and line endings alone.

use serde::Serialize;
use serde_json::{Map, Value};
use toml_edit::{Array, DocumentMut, Item, Key, RawString, Table, TableLike, Value as Toml};

/// A longer list gets a line for each item.
const LONGEST_LINE: usize = 100;

pub struct Edit {
    pub key: Vec<String>,
    /// Null removes the key.
    pub value: Value,
}

pub fn edit(text: &str, edits: &[Edit]) -> Result<String, String> {
    change(text, |root| {
        let apply =
            |Edit { key, value }: &Edit| set(root, key, value).map_err(|cause| format!("{}: {cause}", key.join(".")));
        edits.iter().try_for_each(apply)
    })
}

/// Gives the table `[parent.old]` another name, where it stands.
pub fn rename(text: &str, parent: &str, old: &str, new: &str) -> Result<String, String> {
    change(text, |root| {
        let absent = || format!("there is no [{parent}.{old}]");
        let tables = root.get_mut(parent).and_then(Item::as_table_like_mut).ok_or_else(absent)?;
        let decor = tables.key(old).ok_or_else(absent)?.leaf_decor().clone();
        let table = tables.remove(old).ok_or_else(absent)?;
        tables.entry_format(&Key::new(new).with_leaf_decor(decor)).or_insert(table);
        Ok(())
    })
}

fn change(text: &str, work: impl FnOnce(&mut Table) -> Result<(), String>) -> Result<String, String> {
    let before = text.replace("\r\n", "\n");
    let mut document: DocumentMut = before.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    work(document.as_table_mut())?;
    let edited = super::comments::restore(&before, &document.to_string());
    Ok(if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited })
}

fn set(table: &mut dyn TableLike, key: &[String], value: &Value) -> Result<(), String> {
    match key {
        [] => Err("the key is empty".into()),
        [name] if value.is_null() => {
            table.remove(name);
            Ok(())
        }
        // An empty table gets a header, below which the person can add its keys.
        [name] if value.as_object().is_some_and(Map::is_empty) && !table.contains_key(name) => {
            table.insert(name, Item::Table(Table::new()));
            Ok(())
        }
        [name] => {
            let mut new = value.serialize(toml_edit::ser::ValueSerializer::new()).map_err(|error| error.to_string())?;
            if let Toml::Array(list) = &mut new
                && list.to_string().len() > LONGEST_LINE
            {
                let items = std::mem::take(list);
                append_lines(list, items.into_iter());
            }
            match (table.entry(name).or_insert(Item::None), new) {
                (Item::Value(Toml::Array(old)), Toml::Array(new)) if is_continued(old, &new) => {
                    append_lines(old, new.into_iter().skip(old.len()));
                }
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

/// Whether a list of texts that stands on several lines only gains items.
fn is_continued(old: &Array, new: &Array) -> bool {
    let is_same = |(old, new): (&Toml, &Toml)| old.is_str() && old.as_str() == new.as_str();
    new.len() > old.len() && old.iter().zip(new).all(is_same) && old.to_string().contains('\n')
}

/// Each item gets a line of its own, after any comment that ended the list.
fn append_lines(list: &mut Array, items: impl Iterator<Item = Toml>) {
    let text = |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or_default().to_owned();
    let mut ending = String::new();
    let mut indent = "  ".to_owned();
    if let Some(last) = list.iter_mut().last() {
        indent = text(last.decor().prefix()).rsplit_once('\n').map_or(indent, |(_, spaces)| spaces.into());
        ending = text(last.decor().suffix());
        last.decor_mut().set_suffix("");
    }
    ending += &text(Some(list.trailing()));
    for item in items {
        let before = format!("{}\n{indent}", std::mem::take(&mut ending).trim_end());
        list.push_formatted(item.decorated(before, ""));
    }
    list.set_trailing_comma(true);
    list.set_trailing("\n");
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
    fn removing_a_key_or_a_table_drops_no_comment() {
        for (before, key, after) in [
            ("# Notes\n\n[a]\nx = 1\n\n[b]\n", "a", "# Notes\n\n[b]\n"),
            (
                "[a]\nx = 1\n\n# y = 2\n[b] # why\n# inside\nz = 3 # beside\n# end",
                "b",
                "[a]\nx = 1\n\n# y = 2\n# why\n# inside\n# beside\n# end\n",
            ),
            ("[a]\r\n# above\r\nx = 1\r\ny = 2\r\n", "a/x", "[a]\r\n# above\r\ny = 2\r\n"),
            ("# one\n[a.b]\n# two\n[c]\n# three\n[a.b.env]\nx = 1\n", "a/b", "# one\n# two\n[c]\n# three\n"),
            ("# dotted\na.b.c = 1\nd = 2\n", "a/b", "# dotted\nd = 2\n"),
            ("x = [\n  1, # first\n]\ny = 2\n", "x", "# first\ny = 2\n"),
            ("# same\nx = '#no'\n# same\ny = \"\"\"\n# text\n\"\"\"\n", "y", "# same\nx = '#no'\n# same\n"),
            ("# inline\nt = { a = 1 } # kept\n", "t/a", "# inline\nt = {} # kept\n"),
        ] {
            assert_eq!(edited(before, &[(key, json!(null))]).unwrap(), after, "{before}");
        }
    }

    #[test]
    fn replacing_a_list_or_a_table_drops_no_comment() {
        assert_eq!(edited("x = [\n  1, # first\n]\n", &[("x", json!([2]))]).unwrap(), "# first\nx = [2]\n");
        let replaced = edited("# above\n[t]\na = 1\n", &[("t", json!({"b": 2}))]).unwrap();
        assert!(replaced.starts_with("# above\n") && replaced.contains("b = 2"), "{replaced}");
    }

    #[test]
    fn a_list_that_grows_keeps_its_lines_and_their_comments() {
        for last in ["'b', # two", "'b' # two"] {
            let grown = edited(&format!("x = [\n    'a', # one\n    {last}\n]\n"), &[("x", json!(["a", "b", "c"]))]);
            assert_eq!(grown.unwrap(), "x = [\n    'a', # one\n    'b', # two\n    \"c\",\n]\n");
        }
        let long = "w".repeat(60);
        let made = edited("x = ['a']\n", &[("x", json!(["a", long, long]))]).unwrap();
        assert_eq!(made, format!("x = [\n  \"a\",\n  \"{long}\",\n  \"{long}\",\n]\n"));
    }

    #[test]
    fn an_empty_table_gets_a_header_unless_its_parent_is_inline() {
        let enable = [("plugins/notes", json!({}))];
        assert_eq!(edited("", &enable).unwrap(), "[plugins.notes]\n");
        assert_eq!(edited("plugins = {}\n", &enable).unwrap(), "plugins = { notes = {} }\n");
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
