//! What the person types into: the editor for a message, a list to pick from, and the field that both are built on.

mod buffer;
mod completion;
mod composer;
mod draft;
mod dropped;
mod earlier;
mod field;
mod fuzzy;
mod history;
mod keys;
mod layout;
pub mod list;
mod lookup;
mod menu;
mod message;
mod picker;
#[cfg(test)]
mod tests;

pub use self::completion::Builtin;
pub use self::composer::{Composed, Composer};
pub use self::field::Field;
pub use self::list::{Item, item};
pub use self::message::Message;
pub use self::picker::{Picked, Picker};
