//! `accomp verify`.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use accomp_devices::Kind;

use crate::args::{InputArgs, TranslationArgs};
use crate::batch::{Batch, Purpose};
use crate::output::OutputArgs;
use crate::settings::{ShellCommand, Verification, values};
use crate::{Error, Status};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    translation: TranslationArgs,

    /// Build with this shell command, which must use $CC, $CXX and $FC [default: compile all the sources into a.out]
    #[arg(long, value_name = "COMMAND", help_heading = "Verification")]
    build: Option<String>,

    /// Run the program with this shell command [default: ./a.out]
    #[arg(long, value_name = "COMMAND", help_heading = "Verification")]
    run: Option<String>,

    /// Compare with the port in DIR, in place of a fresh translation
    #[arg(long, value_name = "DIR", help_heading = "Verification")]
    against: Option<PathBuf>,

    /// Also compare this file, which the program writes
    #[arg(long, value_name = "FILE", help_heading = "Verification")]
    compare: Vec<PathBuf>,

    /// The relative difference that two numbers may have [default: 1e-6, or what rounding does to the reference]
    #[arg(long, value_name = "X", value_parser = values::tolerance, help_heading = "Verification")]
    tolerance: Option<f64>,

    /// Two numbers may also differ by this much, however small they are
    #[arg(long, value_name = "X", value_parser = values::absolute_tolerance, help_heading = "Verification")]
    absolute_tolerance: Option<f64>,

    /// Do not compare the lines of output that hold this text
    #[arg(long, value_name = "TEXT", value_parser = values::part_of_line, help_heading = "Verification")]
    ignore_line: Vec<String>,

    /// Run only on llvm, gnu, gnu-acc, llvm-gpu, gnu-gpu or gnu-acc-gpu [default: a GPU, or else each CPU device]
    #[arg(long, value_name = "NAME", value_parser = values::device, help_heading = "Verification")]
    device: Option<Kind>,

    /// Stop a build or a run after this long [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, help_heading = "Verification")]
    time_limit: Option<Duration>,

    /// Build the reference with the source's directives ignored
    #[arg(long, help_heading = "Verification")]
    ignore_directives: bool,

    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    if args.input.reads_stdin() {
        return Err(io::Error::other("'-' (standard input) cannot be verified; name the program's files").into());
    }
    let flags = args.translation.resolve()?;
    let batch = Batch::open(&args.input, Purpose { translates: true, ..Purpose::default() }, |settings| {
        flags(settings);
        args.apply(&mut settings.verify);
    })?;
    batch.require_target()?;
    #[cfg(target_os = "linux")]
    return Ok(crate::verify::run(&batch, &args.input, &args.output)?);
    #[cfg(not(target_os = "linux"))]
    Err(io::Error::other("`accomp verify` needs Linux, as its devices do").into())
}

impl Args {
    fn apply(&self, settings: &mut Verification) {
        let here = |text: &String| ShellCommand { text: text.clone(), folder: ".".into() };
        settings.build = self.build.as_ref().map(here).or(settings.build.take());
        settings.run = self.run.as_ref().map(here).or(settings.run.take());
        settings.against = self.against.clone().or(settings.against.take());
        settings.compare.splice(..0, self.compare.iter().cloned());
        settings.tolerance = self.tolerance.or(settings.tolerance);
        settings.absolute_tolerance = self.absolute_tolerance.or(settings.absolute_tolerance);
        settings.ignored_lines.extend(self.ignore_line.iter().cloned());
        settings.device = self.device.or(settings.device);
        settings.time_limit = self.time_limit.or(settings.time_limit);
        settings.ignores_directives |= self.ignore_directives;
    }
}
