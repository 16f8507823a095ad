//! The language server.
//!
//! `transport` reads messages, and `server` keeps the open `buffer`s and hands each request to `findings`, `hover` or
//! `actions`. Those work through the same `Batch` as the command line, so both give the same answers.

mod actions;
mod buffer;
mod client;
mod findings;
mod hover;
mod process;
mod server;
mod text;
mod transport;
mod uri;

use std::io;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use lsp_server::Message;

use server::Server;

/// Buffers are checked once the typing has paused for this long.
const PAUSE: Duration = Duration::from_millis(100);
/// How often an idle server looks whether the editor is still there.
const WATCH: Duration = Duration::from_secs(1);

/// Serves until the client leaves, or its process is gone. True if it asked for a shutdown first.
pub fn serve(client_process: Option<u32>) -> io::Result<bool> {
    let (inbox, mut server) = (transport::listen()?, Server::default());
    loop {
        let is_orphaned = || client_process.into_iter().chain(server.client_process()).any(process::is_gone);
        match inbox.recv_timeout(if server.has_news() { PAUSE } else { WATCH }) {
            Ok(Ok(Message::Notification(notification))) if notification.method == "exit" => break,
            Ok(Ok(Message::Notification(notification))) => server.notice(notification)?,
            Ok(Ok(Message::Request(request))) => transport::send(server.answer(request))?,
            Ok(Ok(Message::Response(_))) => {}
            Ok(Err(malformed)) => {
                if malformed.was_change {
                    server.distrust_buffers();
                }
                malformed.reject()?;
            }
            Err(RecvTimeoutError::Timeout) if is_orphaned() => break,
            Err(RecvTimeoutError::Timeout) => server.publish_one()?,
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    Ok(server.is_shut_down())
}
