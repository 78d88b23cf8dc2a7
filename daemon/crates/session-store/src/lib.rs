//! Everything a Horon session keeps on disk.

pub mod record;
