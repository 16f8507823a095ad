//! File names that look like options.
//!
//! A hook puts its files after the user's own options, so it cannot write `--` between the two.

use std::ffi::OsString;
use std::path::Path;

/// The arguments, with `./` before each that starts with `-` and names a file. The file must have a suffix, so that
/// one named `--diff` cannot take that option away.
pub fn marked(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    arguments.map(|argument| {
        let path = Path::new(&argument);
        let has_suffix = path.extension().is_some_and(|suffix| !suffix.is_empty());
        match argument.as_encoded_bytes().starts_with(b"-") && has_suffix && path.is_file() {
            true => Path::new(".").join(path).into(),
            false => argument,
        }
    })
}
