//! A checksum of a support file that survives what a checkout or a formatter does to it.

use std::hash::Hasher;

use fnv::FnvHasher;

/// Formatters write either spelling of a Fortran comparison.
const COMPARISONS: [(&str, &str); 6] =
    [(".eq.", "=="), (".ne.", "/="), (".le.", "<="), (".lt.", "<"), (".ge.", ">="), (".gt.", ">")];

/// The values for earlier releases are stored, so the way that they are worked out must not change.
pub fn of(bytes: &[u8], is_fortran: bool) -> u64 {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    let mut hasher = FnvHasher::default();
    hasher.write(if is_fortran { fortran_substance(text) } else { c_substance(text) }.as_bytes());
    hasher.finish()
}

/// The text without blanks, continuation marks and letter case.
fn fortran_substance(text: &str) -> String {
    let (mut substance, mut is_continued) = (String::new(), false);
    for line in text.to_ascii_lowercase().lines().map(str::trim) {
        let after_sentinel = ["!$omp", "!$acc", "!$"].iter().find_map(|sentinel| line.strip_prefix(sentinel));
        let words = after_sentinel.filter(|_| is_continued).unwrap_or(line);
        substance.extend(words.chars().filter(|&it| !it.is_whitespace() && it != '&'));
        is_continued = line.ends_with('&');
    }
    COMPARISONS.iter().fold(substance, |text, (word, sign)| text.replace(word, sign))
}

/// The text without blanks, backslashes, and the stars that start the lines of a comment.
fn c_substance(text: &str) -> String {
    let without_stars = |piece: &str| match piece.split_once("*/") {
        Some((comment, code)) => format!("{}*/{code}", comment.replace('*', "")),
        None => piece.to_owned(),
    };
    let pieces: Vec<String> = text.split("/*").map(without_stars).collect();
    pieces.join("/*").chars().filter(|&it| !it.is_whitespace() && it != '\\').collect()
}
