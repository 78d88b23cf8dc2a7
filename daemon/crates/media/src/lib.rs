//! Images and PDFs, from their bytes to what a model can be sent. It does no IO. A hostile file can make it run long or
//! abort, so the daemon calls it only in a child process.

pub mod image;
pub mod pdf;
