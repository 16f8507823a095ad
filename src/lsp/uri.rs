//! From URIs to paths.

use std::path::PathBuf;

use lsp_types::Uri;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

const STRAYS: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// None unless the URI names a file.
pub fn path(uri: &Uri) -> Option<PathBuf> {
    uri.scheme().filter(|scheme| scheme.eq_lowercase("file"))?;
    let bytes = uri.path().as_estr().decode().into_bytes().into_owned();
    let host = uri.authority().map(|it| it.host().as_str()).filter(|host| !["", "localhost"].contains(host));
    native(host, bytes).filter(|path| path.is_absolute())
}

#[cfg(unix)]
fn native(host: Option<&str>, bytes: Vec<u8>) -> Option<PathBuf> {
    host.is_none().then(|| <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into())
}

/// A drive letter follows a slash, and a host is that of a share.
#[cfg(not(unix))]
fn native(host: Option<&str>, bytes: Vec<u8>) -> Option<PathBuf> {
    let path = String::from_utf8(bytes).ok()?;
    Some(host.map_or_else(|| path.trim_start_matches('/').into(), |host| format!("//{host}{path}").into()))
}

/// Encodes what some clients leave raw and `Uri` rejects, such as brackets and accents.
pub fn escape_strays(uri: &str) -> String {
    let mut pieces = uri.split('%');
    let first = utf8_percent_encode(pieces.next().unwrap_or_default(), STRAYS).to_string();
    pieces.fold(first, |escaped, piece| {
        let is_escape = piece.as_bytes().get(..2).is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit));
        format!("{escaped}{}{}", if is_escape { "%" } else { "%25" }, utf8_percent_encode(piece, STRAYS))
    })
}
