//! A JSON object whose fields stay the bytes that they came as, so that what is passed through is not changed by it.

use bytes::Bytes;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// Of two fields with one name it keeps the last, so the router and the provider cannot read different ones.
#[derive(Clone)]
pub struct Document(IndexMap<String, Bytes>);

impl Document {
    pub fn parse(json: &Bytes) -> serde_json::Result<Self> {
        let fields: IndexMap<String, &RawValue> = serde_json::from_slice(json)?;
        Ok(Self(fields.into_iter().map(|(name, value)| (name, json.slice_ref(value.get().as_bytes()))).collect()))
    }

    /// None for a field that is absent or null.
    pub fn raw(&self, name: &str) -> Option<&Bytes> {
        self.0.get(name).filter(|json| *json != "null")
    }

    /// None also for a field of another type, which is for the provider to refuse.
    pub fn get<'a, T: Deserialize<'a>>(&'a self, name: &str) -> Option<T> {
        serde_json::from_slice(self.raw(name)?).ok()
    }

    pub fn set(&mut self, name: &str, value: &(impl Serialize + ?Sized)) {
        self.set_raw(name, serde_json::to_vec(value).expect("JSON can be written to memory"));
    }

    pub fn set_raw(&mut self, name: &str, json: impl Into<Bytes>) {
        self.0.insert(name.into(), json.into());
    }

    pub fn remove(&mut self, name: &str) -> Option<Bytes> {
        self.0.shift_remove(name)
    }

    /// The items of a field that is a list.
    pub fn items(&self, name: &str) -> Option<Vec<Bytes>> {
        let json = self.raw(name)?;
        let items = self.get::<Vec<&RawValue>>(name)?;
        Some(items.into_iter().map(|item| json.slice_ref(item.get().as_bytes())).collect())
    }

    pub fn set_items(&mut self, name: &str, items: &[Bytes]) {
        self.set_raw(name, [b"[", &bstr::join(",", items)[..], b"]"].concat());
    }

    /// All but the conversation and the tools, and what is null.
    pub fn parameters(&self) -> Map<String, Value> {
        let names =
            self.0.keys().filter(|name| !["messages", "input", "system", "instructions", "tools"].contains(&&name[..]));
        names.filter_map(|name| Some((name.clone(), self.get(name)?))).collect()
    }

    pub fn to_bytes(&self) -> Bytes {
        let mut json =
            Vec::with_capacity(self.0.iter().map(|(name, value)| name.len() + value.len() + 4).sum::<usize>() + 2);
        json.push(b'{');
        for (position, (name, value)) in self.0.iter().enumerate() {
            json.extend((position > 0).then_some(b','));
            serde_json::to_writer(&mut json, name).expect("JSON can be written to memory");
            json.push(b':');
            json.extend_from_slice(value);
        }
        json.push(b'}');
        json.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_not_changed_keeps_its_bytes() {
        let json = r#"{"model":"a","seed":123456789012345678901234567890,"x\"":["\ud83d", 1.10],"model":"b"}"#;
        let mut document = Document::parse(&json.into()).unwrap();
        assert_eq!(document.get("model"), Some("b"));
        document.set("model", "c");
        assert_eq!(
            document.to_bytes(),
            r#"{"model":"c","seed":123456789012345678901234567890,"x\"":["\ud83d", 1.10]}"#
        );
    }
}
