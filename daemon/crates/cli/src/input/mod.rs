//! What the person types into: the editor for a message, a list to pick from, and the field that both are built on.

mod buffer;
mod composer;
mod draft;
mod field;
mod fuzzy;
mod keys;
mod layout;
pub mod list;
mod lookup;
mod picker;

pub use self::composer::{Builtin, Composed, Composer, Message};
pub use self::field::Field;
pub use self::list::Item;
pub use self::picker::{Picked, Picker};
