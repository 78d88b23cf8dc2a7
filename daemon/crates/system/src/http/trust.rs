//! Which certificates are trusted: the system's, and those that the client names in `SSL_CERT_FILE` or `SSL_CERT_DIR`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use rustls::client::WantsClientCert;
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, ConfigBuilder, RootCertStore, WantsVerifier};
use rustls_native_certs::load_certs_from_paths;

use super::SetupError;
use crate::environment::Environment;

type Builder<State> = ConfigBuilder<ClientConfig, State>;

#[derive(Clone, PartialEq)]
pub struct Trust {
    file: Option<PathBuf>,
    /// Makes a changed file count as another.
    modified: Option<SystemTime>,
    folders: Vec<PathBuf>,
}

impl Trust {
    pub fn of(env: &Environment) -> Self {
        let file = env.get("SSL_CERT_FILE").map(PathBuf::from);
        Self {
            modified: file.as_ref().and_then(|file| file.metadata().ok()?.modified().ok()),
            file,
            folders: env.get("SSL_CERT_DIR").into_iter().flat_map(std::env::split_paths).collect(),
        }
    }

    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, SetupError> {
        let mut found = load_certs_from_paths(self.file.as_deref(), None);
        if let Some(file) = self.file.as_ref().filter(|_| found.certs.is_empty()) {
            let cause = found.errors.first().map_or("it holds no PEM certificate".into(), ToString::to_string);
            return Err(SetupError(format!("SSL_CERT_FILE ({}) cannot be used: {cause}", file.display())));
        }
        found.certs.extend(self.folders.iter().flat_map(|folder| load_certs_from_paths(None, Some(folder)).certs));
        Ok(found.certs)
    }
}

/// Without `trust` it trusts nobody and reads no file.
pub fn config(trust: Option<&Trust>) -> Result<ClientConfig, SetupError> {
    let unusable = |error: rustls::Error| SetupError(format!("TLS could not be set up: {error}"));
    #[expect(deprecated, reason = "ring is the chosen backend, though it has no post-quantum key exchange")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(unusable)?;
    let builder = match trust {
        Some(trust) => with_system_roots(builder, trust.certificates()?).map_err(unusable)?,
        None => builder.with_root_certificates(RootCertStore::empty()),
    };
    let mut config = builder.with_no_client_auth();
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(config)
}

/// The platform verifier is not used here, since it would obey the daemon's own `SSL_CERT_FILE`.
#[cfg(not(any(windows, target_os = "macos")))]
fn with_system_roots(
    builder: Builder<WantsVerifier>,
    mut certificates: Vec<CertificateDer<'static>>,
) -> Result<Builder<WantsClientCert>, rustls::Error> {
    for folder in openssl_probe::candidate_cert_dirs() {
        certificates.extend(load_certs_from_paths(None, Some(folder)).certs);
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    Ok(builder.with_root_certificates(roots))
}

#[cfg(any(windows, target_os = "macos"))]
fn with_system_roots(
    builder: Builder<WantsVerifier>,
    certificates: Vec<CertificateDer<'static>>,
) -> Result<Builder<WantsClientCert>, rustls::Error> {
    let provider = builder.crypto_provider().clone();
    let verifier = rustls_platform_verifier::Verifier::new_with_extra_roots(certificates, provider)?;
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)))
}
