//! Drafts a pull request's text.
