//! Answers a question about a conversation without adding to it.
