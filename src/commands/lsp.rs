//! `accomp lsp`.

use std::io;

use crate::{Status, lsp};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Some clients add this flag by themselves
    #[arg(long, hide = true)]
    stdio: bool,

    /// End when the process with this id is gone
    #[arg(long = "clientProcessId", value_name = "ID")]
    client_process: Option<u32>,
}

/// The protocol asks for status 1 if the client leaves without a `shutdown`.
pub fn run(args: &Args) -> io::Result<Status> {
    Ok(if lsp::serve(args.client_process)? { Status::Done } else { Status::Unfinished })
}
