//! Which files of a folder are compiled, and in what order.

use crate::common::Scratch;

/// The sources of a folder's program, with each Fortran module before its users.
pub fn in_order(folder: &Scratch) -> Vec<String> {
    let files = Vec::from_iter(folder.names().into_iter().map(|name| (name.clone().into(), folder.read(&name))));
    accomp_devices::in_order(&files).iter().map(|path| path.display().to_string()).collect()
}
