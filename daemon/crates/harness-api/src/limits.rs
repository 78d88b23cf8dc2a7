//! The sizes past which the daemon refuses input with `too_large`. Later versions may raise them.

/// Bytes in one line on the API socket.
pub const FRAME_BYTES: usize = 64 << 20;
/// Bytes of text in one prompt.
pub const MESSAGE_BYTES: usize = 8 << 20;
/// Bytes in one image, before base64.
pub const IMAGE_BYTES: usize = 20 << 20;
/// Arrays and objects inside one another in one frame.
pub const JSON_DEPTH: usize = 100;
