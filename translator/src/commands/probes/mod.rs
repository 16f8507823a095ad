//! Puts the same probes into a source and into its port, so that their runs can be compared kernel by kernel.
//!
//! A probe is host code that calls the tracing library of `accomp verify`. The source alone says what is watched.

mod align;
mod code;
mod sites;
mod watch;

use accomp_grammar::Span;

use crate::base::edit::{self, Edit};
use align::Alignment;
use code::Step;
pub use sites::Sites;

/// A source and its port, with their probes.
pub struct Probed {
    pub source: Vec<u8>,
    pub port: Vec<u8>,
    /// In the order of their numbers.
    pub probes: Vec<Probe>,
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub kind: ProbeKind,
    /// The name of the source's directive.
    pub directive: Span,
    /// The whole construct in the source, and for a kernel what stands for it in the port.
    pub extent: Span,
    pub port_extent: Span,
    /// The name of that kernel's directive in the port.
    pub port_directive: Option<Span>,
    /// In the order of their numbers.
    pub watched: Vec<Watched>,
    pub unwatched: Unwatched,
}

/// What bears on a kernel's results, and no probe can look at.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unwatched {
    pub input: bool,
    pub output: bool,
    /// That of its atomic operations.
    pub order: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProbeKind {
    Kernel,
    /// The host's data after an update.
    Update,
    /// The same after data has left the device, which it does only with its last reference.
    Exit,
}

#[derive(Clone, Debug)]
pub struct Watched {
    pub name: String,
    pub is_read: bool,
    pub is_written: bool,
    /// The source does not ask for its new value to come back with the kernel's end.
    pub may_stay: bool,
    /// No model maps what it leads to unless a clause says so.
    pub is_behind_pointer: bool,
    /// Whether a clause of the port's kernel copies it in. None if no clause there maps it.
    pub is_copied_in_by_port: Option<bool>,
}

/// The probes are numbered from `first`. None if they do not fit into one of the texts.
pub fn insert_probes(source: &Sites, port: &Sites, first: usize) -> Option<Probed> {
    let alignment = Alignment::of(source, port);
    let mut probes = Vec::new();
    // Each is some code, with its offsets in the source and in the port.
    let (mut starts, mut ends, mut between) = (Vec::new(), Vec::new(), Vec::new());
    for (position, kernel) in source.kernels.iter().enumerate() {
        let Some((place, counterparts)) = alignment.kernel(position) else { continue };
        let number = first + probes.len();
        let [before, after] = code::around_kernel(source.language, number, kernel);
        starts.push(([kernel.place.start, place.start], before));
        ends.push(([kernel.place.end, place.end], after));
        let maps = || counterparts.iter().flat_map(|it| &it.maps);
        let watched = kernel.watches.iter().map(|watch| Watched {
            is_copied_in_by_port: maps().find(|(path, _)| *path == watch.path).map(|(_, motion)| motion.copies_in()),
            ..watch.watched.clone()
        });
        let port_extent = counterparts.iter().map(|it| it.extent).reduce(Span::to).unwrap_or_default();
        let (directive, extent) = (kernel.directive, kernel.extent);
        probes.push(Probe {
            kind: ProbeKind::Kernel,
            directive,
            extent,
            port_extent,
            port_directive: counterparts.first().map(|it| it.directive),
            watched: watched.collect(),
            unwatched: kernel.unwatched,
        });
    }
    for transfer in &source.returns {
        let Some(offsets) = alignment.gap_after(transfer.offset) else { continue };
        between.push((offsets, code::probe(source.language, Step::Return, first + probes.len(), &transfer.watches)));
        probes.push(Probe {
            kind: transfer.kind,
            directive: transfer.directive,
            extent: transfer.directive,
            port_extent: Span::default(),
            port_directive: None,
            unwatched: Unwatched::default(),
            watched: transfer.watches.iter().map(|it| it.watched.clone()).collect(),
        });
    }
    between.extend(source.ranges.iter().filter_map(|(at, code)| Some((alignment.gap_after(*at)?, code.clone()))));

    let apply = |side: usize, sites: &Sites| {
        // At one offset: the end of a kernel, then what stands between kernels, then the start of the next.
        let all = ends.iter().chain(&between).chain(&starts);
        let all = all.map(|(offsets, code)| Edit { span: Span::at(offsets[side]), text: format!("\n{code}") });
        edit::apply(&sites.text, all.collect()).ok().map(|text| sites.encoding.encode(&text))
    };
    Some(Probed { source: apply(0, source)?, port: apply(1, port)?, probes })
}
