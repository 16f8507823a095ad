//! The routines of libraries whose effects are known. They reach only their arguments, and never use the device.

use accomp_grammar::Text;
use accomp_host::analysis::Mode;

/// What a program reports its progress with, and waits for messages with.
const WITHOUT_BUFFER: [&str; 12] = [
    "printf",
    "fprintf",
    "puts",
    "fflush",
    "omp_get_wtime",
    "cpu_time",
    "system_clock",
    "assert",
    "mpi_wtime",
    "mpi_barrier",
    "mpi_wait",
    "mpi_waitall",
];

pub fn is_library_call(call: &Text) -> bool {
    let name = call.text.trim_start_matches("std::").to_ascii_lowercase();
    WITHOUT_BUFFER.contains(&name.as_str()) || buffer_mode(&name).is_some()
}

/// What a routine does to the data of its first argument.
pub fn buffer_mode(name: &str) -> Option<Mode> {
    match name.to_ascii_lowercase().as_str() {
        "fwrite" | "mpi_send" | "mpi_isend" | "mpi_ssend" | "mpi_issend" | "mpi_sendrecv" => Some(Mode::Read),
        "fread" | "mpi_recv" | "mpi_irecv" => Some(Mode::Write),
        _ => None,
    }
}
