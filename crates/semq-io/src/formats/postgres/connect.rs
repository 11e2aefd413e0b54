//! A URL into the client's settings, with TLS as `psql` has it.

use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use postgres::Config;
use postgres::config::SslMode;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Database, Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Settings {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

impl Settings {
    pub fn new(database: &Database) -> Result<Self> {
        // SQLAlchemy's URLs name a driver after a plus sign.
        if !matches!(
            database.scheme.split('+').next(),
            Some("postgres" | "postgresql")
        ) {
            return Err(Error::invalid(
                "only postgresql:// URLs are read; pipe other sources to standard input",
            ));
        }
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let variable = |name: &str| std::env::var(name).ok();
        let (mut mode, mut roots) = (variable("PGSSLMODE"), variable("PGSSLROOTCERT"));
        let mut others = Vec::new();
        for parameter in database
            .parameters
            .split('&')
            .filter(|text| !text.is_empty())
        {
            match parameter.split_once('=') {
                Some(("sslmode", value)) => mode = Some(decoded(value)),
                Some(("sslrootcert", value)) => roots = Some(decoded(value)),
                _ => others.push(parameter.replace('@', "%40")),
            }
        }
        // The library's message could quote a piece of a password.
        let url = format!("postgresql://{}?{}", database.place, others.join("&"));
        let mut config: Config = url.parse().map_err(|_| {
            Error::invalid(
                "the URL is not like postgresql://user:password@host:5432/database?sslmode=require, \
                 or has a parameter that is not known",
            )
        })?;
        let credentials = database.credentials.as_deref().unwrap_or_default();
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let given = |text: &str| Some(decoded(text)).filter(|text| !text.is_empty());
        if config.get_user().is_none()
            && let Some(user) = given(user).or(variable("PGUSER"))
        {
            config.user(&user);
        }
        if config.get_password().is_none()
            && let Some(password) = given(password).or(variable("PGPASSWORD"))
        {
            config.password(password);
        }
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            config.host(&variable("PGHOST").ok_or_else(|| {
                Error::invalid(
                    "the URL names no host; for a Unix socket, add ?host=/var/run/postgresql",
                )
            })?);
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }

        let mode = mode
            .as_deref()
            .unwrap_or(if roots.is_some() { "require" } else { "prefer" });
        config.ssl_mode(match mode {
            "disable" => SslMode::Disable,
            "allow" | "prefer" => SslMode::Prefer,
            "require" | "verify-ca" | "verify-full" => SslMode::Require,
            _ => {
                return Err(Error::invalid(
                    "sslmode is one of disable, prefer, require, verify-ca and verify-full",
                ));
            }
        });
        let roots = roots
            .as_deref()
            .or(mode.starts_with("verify").then_some("system"));
        let tls = MakeRustlsConnect::new(tls(roots.filter(|_| mode != "disable"))?);
        Ok(Self { config, tls })
    }
}

/// `roots` is a file of certificates, or `system`. Without it the server's is not checked.
fn tls(roots: Option<&str>) -> Result<ClientConfig> {
    // The successor adds post-quantum key exchange, and minutes of C to every build.
    #[allow(deprecated)]
    let provider = Arc::new(crypto::ring::default_provider());
    let unchecked = Arc::new(AnyCertificate(provider.signature_verification_algorithms));
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::invalid(error.to_string()))?;
    let certificates = match roots {
        None => {
            return Ok(builder
                .dangerous()
                .with_custom_certificate_verifier(unchecked)
                .with_no_client_auth());
        }
        Some("system") => rustls_native_certs::load_native_certs().certs,
        Some(path) => CertificateDer::pem_file_iter(path)
            .and_then(Iterator::collect)
            .map_err(|error| Error::invalid(format!("sslrootcert {path}: {error}")))?,
    };
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(certificates);
    Ok(builder.with_root_certificates(store).with_no_client_auth())
}

/// Encrypts without asking who the server is, which is what `prefer` and `require` mean.
#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
