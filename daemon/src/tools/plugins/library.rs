//! The C ABI of `sdk/plugin/horon_plugin.h`: a JSON frame goes in, and a JSON frame comes back.

#![expect(unsafe_code, reason = "a native library can be called in no other way")]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CStr, CString, c_char, c_void};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;

const ABI: u32 = 1;

type Reply = extern "C" fn(*mut c_void, *const c_char);
type Handle = unsafe extern "C" fn(*const c_char, Reply, *mut c_void);

pub struct Library {
    handle: Handle,
}

/// Why a frame got no usable answer.
pub enum ExchangeError {
    /// The plugin cannot be called, or has broken the ABI. This completes the sentence that begins with its name.
    Broken(String),
    /// The plugin's own `error`.
    Answered(String),
}

/// Where the plugin's library is, or should be.
pub fn path(folder: &Path, name: &str) -> PathBuf {
    let [plain, prefixed] = ["", DLL_PREFIX].map(|prefix| folder.join(format!("{prefix}{name}{DLL_SUFFIX}")));
    if !plain.is_file() && prefixed.is_file() { prefixed } else { plain }
}

impl Library {
    /// An error completes the sentence that begins with the plugin's name.
    pub fn open(folder: &Path, name: &str) -> Result<Self, String> {
        let path = path(folder, name);
        if !path.is_file() {
            return Err(format!("has no library: put it at {}.", path.display()));
        }
        // SAFETY: the person vouched for this library's code by naming it in the config.
        let library = unsafe { load(&path) }.map_err(|error| {
            let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
            format!("could not be loaded: {cause}.")
        })?;
        let lacks = |symbol| format!("lacks the symbol {symbol}: build {} against horon_plugin.h.", path.display());
        // SAFETY: this symbol has this type in every version of the header.
        let version = unsafe { library.get::<unsafe extern "C" fn() -> u32>("horon_plugin_abi").map(|abi| abi()) };
        let version = version.map_err(|_| lacks("horon_plugin_abi"))?;
        if version != ABI {
            return Err(format!("is built for ABI version {version}, and this Horon has version {ABI}."));
        }
        // SAFETY: the library has just said that it follows the header which gives the symbol this type.
        let handle = unsafe { library.get::<Handle>("horon_plugin_handle") };
        let handle = *handle.map_err(|_| lacks("horon_plugin_handle"))?;
        // It may start threads, so its code must stay.
        std::mem::forget(library);
        Ok(Self { handle })
    }

    pub fn exchange<T: DeserializeOwned>(&mut self, request: &Value) -> Result<T, ExchangeError> {
        let request = CString::new(request.to_string()).map_err(|error| ExchangeError::Broken(error.to_string()))?;
        let mut answer: Option<Vec<u8>> = None;
        // SAFETY: both pointers outlive the call, and the header forbids their use after it.
        unsafe { (self.handle)(request.as_ptr(), keep, (&raw mut answer).cast()) };
        let wrong = |error| ExchangeError::Broken(format!("answered with a wrong frame: {error}."));
        let answer = answer.ok_or_else(|| ExchangeError::Broken("returned without an answer.".into()))?;
        let answer: Value = serde_json::from_str(&String::from_utf8_lossy(&answer)).map_err(wrong)?;
        match answer["error"].as_str() {
            Some(error) => Err(ExchangeError::Answered(error.to_owned())),
            None => serde_json::from_value(answer).map_err(wrong),
        }
    }
}

/// Binds every symbol at once: one that is missed later would end the process.
#[cfg(unix)]
unsafe fn load(path: &Path) -> Result<libloading::Library, libloading::Error> {
    use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
    // SAFETY: the caller vouches for the library.
    unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map(Into::into)
}

#[cfg(not(unix))]
unsafe fn load(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // SAFETY: the caller vouches for the library.
    unsafe { libloading::Library::new(path) }
}

extern "C" fn keep(context: *mut c_void, frame: *const c_char) {
    if !context.is_null() && !frame.is_null() {
        // SAFETY: `context` is the `answer` of the exchange in progress, and the header says that a frame ends in NUL.
        unsafe { *context.cast::<Option<Vec<u8>>>() = Some(CStr::from_ptr(frame).to_bytes().to_vec()) };
    }
}
