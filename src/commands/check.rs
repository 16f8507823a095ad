//! `accomp check`.

use std::sync::atomic::{AtomicUsize, Ordering};

use accomp_translator::{Translation, check, fix, suggest};

use crate::args::{InputArgs, LayoutArgs, MemoryArgs, RewriteArgs};
use crate::batch::{Batch, Job, Purpose};
use crate::output::{Message, OutputArgs, Stdout, counted};
use crate::{Error, Status, deliver};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Apply the fixes that are clear, in place, and report the defects that are left
    #[arg(long, help_heading = "Output")]
    fix: bool,

    /// Print those fixes as a unified diff; write nothing
    #[arg(long, help_heading = "Output")]
    diff: bool,

    /// Also note what is no defect, such as loops that could be offloaded
    #[arg(long, conflicts_with_all = ["fix", "diff"], help_heading = "Output")]
    suggest: bool,

    #[command(flatten)]
    memory: MemoryArgs,
    #[command(flatten)]
    layout: LayoutArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let rewrite = (args.fix || args.diff).then_some(RewriteArgs { diff: args.diff, check: false, out_dir: None });
    let purpose = rewrite.as_ref().map_or_else(Purpose::default, RewriteArgs::purpose);
    let batch = Batch::open(&args.input, purpose, |settings| {
        args.memory.apply(settings);
        args.layout.apply(settings);
    })?;
    let (status, defects) = match &rewrite {
        Some(rewrite) => repair(args, &batch, rewrite)?,
        None => list(args, &batch)?,
    };
    Ok(status.max(if defects == 0 { Status::Done } else { Status::Unfinished }))
}

/// Also gives the number of defects.
fn list(args: &Args, batch: &Batch) -> Result<(Status, usize), Error> {
    let (done, mut report) = batch.run(|job| {
        let locate = |found: Translation| Message::locate(job.name, &found.text, found.diagnostics);
        let notes = if args.suggest { locate(suggest(job.input, job.index)) } else { Vec::new() };
        (locate(check(job.input, job.settings.memory(), job.index)), notes)
    })?;
    let (mut defects, mut suggestions) = (0, 0);
    for (findings, notes) in done.into_iter().flat_map(|file| file.result) {
        defects += findings.len();
        suggestions += notes.len();
        report.messages.extend(findings.into_iter().chain(notes));
    }
    let also = if args.suggest { format!(" and {}", counted(suggestions, "suggestion")) } else { String::new() };
    let summary = format!("{}{also} in {}", counted(defects, "defect"), counted(report.files, "file"));
    report.print(&args.output, Stdout::Free, &summary)?;
    Ok((report.status(), defects))
}

/// Also gives the number of defects in the files as they are afterwards.
fn repair(args: &Args, batch: &Batch, rewrite: &RewriteArgs) -> Result<(Status, usize), Error> {
    let defects = AtomicUsize::new(0);
    let work = |job: Job| {
        let memory = job.settings.memory();
        let mut result = fix(job.input, memory, job.settings.line_length, job.index);
        if args.diff && result.output.is_some() {
            result = Translation { output: result.output, ..check(job.input, memory, job.index) };
        }
        defects.fetch_add(result.diagnostics.len(), Ordering::Relaxed);
        result
    };
    let rewritten = deliver::rewrite(batch, rewrite, work, |_| Vec::new())?;
    let defects = defects.into_inner();
    let state = if args.diff { "found" } else { "left" };
    let summary = format!("{}, {} {state}", rewritten.summary(), counted(defects, "defect"));
    Ok((rewritten.finish(&args.output, &summary)?, defects))
}
