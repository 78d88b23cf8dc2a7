//! What the person types into: the editor for a message, a list to pick from, and the field that both are built on.

mod composer;
mod field;
mod picker;

pub use self::composer::{Builtin, Composed, Composer, Message};
pub use self::field::Field;
pub use self::picker::{Item, Picked, Picker};
