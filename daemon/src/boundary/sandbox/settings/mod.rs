//! What tools are told in the sandbox so that they behave as they do outside it: variables, and stand-ins for those of the
//! person's settings files that can also hold logins.

mod files;
mod redaction;
mod variables;

pub use self::files::stand_ins;
pub use self::variables::{proxy_variables, variables};
