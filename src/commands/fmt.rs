//! `accomp fmt`.

use accomp_translator::{Indent, LetterCase, format};

use crate::args::{InputArgs, LayoutArgs, RewriteArgs};
use crate::batch::Batch;
use crate::output::OutputArgs;
use crate::settings::values::Choice;
use crate::{Error, Status, deliver};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    layout: LayoutArgs,

    /// The letter case of Fortran's directives [default: as it is]
    #[arg(long, value_parser = LetterCase::parser(), help_heading = "Layout")]
    case: Option<LetterCase>,

    /// Indent directives like the code, or not at all [default: as they are]
    #[arg(long, value_name = "HOW", value_parser = Indent::parser(), help_heading = "Layout")]
    indent: Option<Indent>,

    #[command(flatten)]
    rewrite: RewriteArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let batch = Batch::open(&args.input, args.rewrite.purpose(), |settings| {
        args.layout.apply(settings);
        settings.case = args.case.or(settings.case);
        settings.indent = args.indent.or(settings.indent);
    })?;
    let rewritten = deliver::rewrite(
        &batch,
        &args.rewrite,
        |job| format(job.input, job.settings.style(), job.index),
        |_| Vec::new(),
    )?;
    Ok(rewritten.finish(&args.output, &rewritten.summary())?)
}
