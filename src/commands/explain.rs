//! `accomp explain`: the diagnostic catalogue.

use std::io;

use accomp_mappings::Code;
use accomp_mappings::suggest::did_you_mean;

use crate::{Status, terminal};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The name in a diagnostic's brackets, such as `malformed-directive`
    code: Option<String>,
}

pub fn run(args: &Args) -> io::Result<Status> {
    let text = match args.code.as_deref().map(|name| (name, name.parse())) {
        None => list(),
        Some((_, Ok(code))) => explanation(code),
        Some((name, Err(_))) => {
            let guess = did_you_mean(name, Code::all().map(|code| code.to_string()));
            let help = format!("{guess}`accomp explain` lists all codes");
            terminal::complain(&format!("`{name}` is not a diagnostic code"), Some(&help));
            return Ok(Status::Failed);
        }
    };
    terminal::print(text.as_bytes())?;
    Ok(Status::Done)
}

fn list() -> String {
    let mut codes: Vec<_> = Code::all().map(|code| (code.to_string(), code.entry())).collect();
    codes.sort_by(|one, other| one.0.cmp(&other.0));
    let width = codes.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    codes.iter().map(|(name, entry)| format!("{name:width$}  {:7}  {}\n", entry.severity, entry.summary)).collect()
}

fn explanation(code: Code) -> String {
    let entry = code.entry();
    let mut text = format!("{}[{code}]: {}\n\n{}\n\n", entry.severity, entry.summary, entry.explanation.trim());
    if entry.risk {
        text += &format!(
            "With the comment `accomp: allow({code})` above it, the region is translated at your own risk.\n\n"
        );
    }
    let example = &entry.example;
    let setting = example.setting.as_ref().map(|setting| format!(", {setting}")).unwrap_or_default();
    text += &format!("Example ({}{setting}), under `accomp {}`:\n\n", example.file, example.command);
    text += &indented(&example.text);
    text.extend(example.others.iter().map(|(name, other)| format!("With {name}:\n\n{}", indented(other))));
    text + &format!("help: {}\n", entry.help)
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect::<String>() + "\n"
}
