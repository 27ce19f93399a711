//! The page, from inside the binary.

use std::sync::LazyLock;

use axum::{
    body::Bytes,
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header},
    response::{Html, IntoResponse, Response},
    routing::{MethodRouter, get},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use sha2::{Digest, Sha256};

const INDEX: &str = include_str!(concat!(env!("OUT_DIR"), "/index.html"));
const ASSETS: &[Asset] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

struct Asset {
    name: &'static str,
    content_type: &'static str,
    plain: &'static [u8],
    gzip: &'static [u8],
    brotli: &'static [u8],
}

/// Allows the page's own files and, by hash, Trunk's inline loader.
pub static CONTENT_SECURITY_POLICY: LazyLock<HeaderValue> = LazyLock::new(|| {
    let scripts = INDEX.split("<script").skip(1);
    let scripts = scripts.filter_map(|tag| Some(tag.split_once('>')?.1.split_once("</script>")?.0));
    let hash = |script| format!(" 'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(script)));
    let hashes: String = scripts.filter(|script| !script.is_empty()).map(hash).collect();
    let policy = format!(
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'{hashes}; style-src 'self'; \
         img-src 'self' data:; connect-src 'self'; base-uri 'self'; form-action 'self'; \
         frame-ancestors 'none'"
    );
    policy.try_into().unwrap_or(HeaderValue::from_static("default-src 'none'"))
});

/// Serves the assets, and the page itself at every other address.
pub fn service(base_path: &str) -> MethodRouter {
    let index =
        Bytes::from(INDEX.replacen("<head>", &format!("<head><base href=\"{base_path}/\">"), 1));
    get(async move |uri: Uri, headers: HeaderMap| {
        let name = uri.path().trim_start_matches('/');
        match ASSETS.iter().find(|asset| asset.name == name) {
            Some(asset) => asset.respond(&headers),
            None if name.contains('.') && !name.contains('/') => {
                StatusCode::NOT_FOUND.into_response()
            }
            None => Html(index).into_response(),
        }
    })
}

impl Asset {
    fn respond(&self, request: &HeaderMap) -> Response {
        let accepted = request.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
        let accepts =
            |name: &str| accepted.unwrap_or_default().split(',').any(|one| one.trim() == name);
        let compressed =
            [("br", self.brotli), ("gzip", self.gzip)].into_iter().find(|(name, _)| accepts(name));
        let headers = [
            (header::CONTENT_TYPE, self.content_type),
            (header::VARY, "accept-encoding"),
            // Trunk puts a hash of each file in its name.
            (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
        ];
        let encoding = compressed.map(|(name, _)| [(header::CONTENT_ENCODING, name)]);
        (headers, encoding, compressed.map_or(self.plain, |(_, bytes)| bytes)).into_response()
    }
}
