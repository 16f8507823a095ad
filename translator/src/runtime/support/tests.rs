use accomp_grammar::Language;
use accomp_mappings::runtime::Name;

use super::*;
use crate::merge::library::tests::run;

const MEMORIES: [Memory; 2] = [Memory::Separate, Memory::Unified];

fn file_of(kind: Kind, memory: Memory, keeps_source: bool) -> SupportFile {
    kind.file(Options { memory, keeps_source, ..Options::new(kind.0, Language::C) })
}

#[test]
fn a_support_file_is_not_translated() {
    for kind in Kind::ALL.into_iter().filter(|kind| kind.1 != Form::KeptModule) {
        let text = kind.text(Memory::Separate);
        assert_eq!(run(&kind.name(), &text, kind.0), (text, String::new()));
    }
}

#[test]
fn every_name_that_is_translated_is_provided() {
    for name in Name::all().filter(|name| name.group.vendor.is_none()) {
        for is_fortran in [false, true].into_iter().filter(|&is_fortran| name.missing(is_fortran).is_none()) {
            let (texts, word) = match (name.group.model, is_fortran) {
                (Some(Side::Omp), true) => (vec![ACC_MODULE, ACC_MODULE_ON_HOST], format!("acc{}", name.text)),
                (Some(Side::Omp), false) => (vec![ACC_HEADER], format!("acc{}", name.text)),
                (_, true) => (vec![OMP_MODULE], name.text.to_owned()),
                (_, false) => (vec![OMP_HEADER], name.text.to_owned()),
            };
            let is_for_other_language = match is_fortran {
                true => word.ends_with("_t") || word == "accomp_scope",
                false => {
                    word.ends_with("_kind")
                        || matches!(
                            name.text,
                            "acc_device_property" | "openacc_version" | "accomp_attach" | "accomp_detach"
                        )
                }
            };
            for text in texts.into_iter().filter(|_| !is_for_other_language) {
                let queued = word.strip_suffix("_async").map(|it| format!("ACCOMP_QUEUED({it},"));
                assert!(
                    queued.is_some_and(|it| text.contains(&it)) || accomp_grammar::words(text).any(|it| it == word),
                    "{word}"
                );
            }
        }
    }
}

#[test]
fn a_formatted_file_is_current_and_an_edited_one_is_foreign() {
    for kind in Kind::ALL {
        let file = file_of(kind, Memory::Separate, false);
        let text = &file.text;
        let reworded = match kind.1 {
            Form::Header => text.replace(" the ", "\n * the ").replace("omp target ", "omp \\\n target "),
            _ => text.replace("!$omp target ", "!$omp target &\n!$omp& ").replace("==", ".eq.").to_uppercase(),
        };
        for formatted in [reworded, text.replace('\n', "\r\n"), text.replace("  ", "\t"), format!("\u{feff}{text}")] {
            assert!(formatted != *text && file.is_current(formatted.as_bytes()), "{kind:?}");
        }
        let remark = if kind.1 == Form::Header { "/* Ours. */" } else { "! Ours." };
        for edited in [text.replacen("== 0", "== 1", 1), format!("{remark}\n{text}"), String::new()] {
            assert!(!file.may_replace(edited.as_bytes()), "{kind:?}");
        }
    }
}

#[test]
fn other_settings_replace_a_module_and_so_does_the_way_back() {
    for kind in [Kind(Model::Omp, Form::Module), Kind(Model::Omp, Form::KeptModule)] {
        let [separate, unified] = MEMORIES.map(|memory| file_of(kind, memory, true));
        let back = Options::new(Model::Acc, Language::FreeFortran);
        let retired = |bytes: &[u8]| retire(Path::new(&kind.name()), bytes, back);
        let emptied = retired(unified.text.to_uppercase().as_bytes()).unwrap();
        for bytes in [unified.text.as_bytes(), &emptied] {
            assert!(separate.may_replace(bytes) && !separate.is_current(bytes));
        }
        assert_eq!(retired(&emptied.to_ascii_uppercase()), None);
        assert_eq!(retired(format!("! Ours.\n{}", unified.text).as_bytes()), None);
    }
}

/// Projects hold this text, so the stored fingerprints have to go on matching.
#[test]
fn an_earlier_text_is_replaced() {
    let earlier = include_bytes!("earlier_openmp.h");
    for (memory, keeps_source) in MEMORIES.into_iter().flat_map(|memory| [(memory, false), (memory, true)]) {
        let file = file_of(Kind(Model::Acc, Form::Header), memory, keeps_source);
        assert_eq!((file.may_replace(earlier), file.is_current(earlier)), (true, false));
    }
    assert!(!file_of(Kind(Model::Omp, Form::Header), Memory::Separate, true).may_replace(earlier));
}
