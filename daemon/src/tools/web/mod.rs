//! The tools that read the web. What the model writes goes out as it is: a secret's placeholder stays a placeholder.

mod content;
mod download;
mod fetch;
mod markdown;
mod page;
mod search;

pub use download::{Download, Permitted, Reached};
pub use fetch::Fetch;
pub use search::Search;

use super::ToolError;
use crate::io::egress;

impl From<egress::Error> for ToolError {
    fn from(error: egress::Error) -> Self {
        Self(format!("{}.", error.to_string().trim_end_matches('.')))
    }
}
