//! Work on a file takes up to three hundred times its size in memory, so only so many bytes are worked on at a time.

use std::sync::{Condvar, Mutex, PoisonError};

/// A larger file is worked on alone.
const MOST_BYTES: usize = 2 << 20;

/// These never wait: what they take is within the share of any thread.
const SMALL_FILE: usize = 64 << 10;

#[derive(Default)]
pub struct Turns {
    bytes: Mutex<usize>,
    has_room: Condvar,
}

pub struct Turn<'a> {
    turns: &'a Turns,
    bytes: usize,
}

impl Turns {
    pub fn wait(&self, size: usize) -> Option<Turn<'_>> {
        let size = Some(size).filter(|&size| size > SMALL_FILE)?;
        let taken = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        let room = self.has_room.wait_while(taken, |taken| *taken > 0 && *taken + size > MOST_BYTES);
        *room.unwrap_or_else(PoisonError::into_inner) += size;
        Some(Turn { turns: self, bytes: size })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.turns.bytes.lock().unwrap_or_else(PoisonError::into_inner) -= self.bytes;
        self.turns.has_room.notify_all();
    }
}
