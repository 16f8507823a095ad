//! Compares one output of two programs, word by word and number by number. Blanks and line breaks do not count.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

/// Relative, unless the user states another.
pub const TOLERANCE: f64 = 1e-6;
/// A number with this many digits may differ by one in the last, which its printing alone can cause.
const MANY_DIGITS: usize = 5;
/// Rounding excuses no more than this, as a part of the number or else absolutely.
const MOST_ROUNDING: (f64, f64) = (1e-3, 1e-5);
/// A few runs show little of how far noise can move a number, so it may move this much further in the port.
const MOST_JITTER: f64 = 20.0;
/// A number that differs by more than this part is not put down to rounding, even in advice.
const MOST_GROWTH: f64 = 0.1;
/// After this long, the rest of two very different outputs is matched roughly.
const PATIENCE: Duration = Duration::from_secs(10);

/// One output of the reference, as its runs gave it.
pub struct Expected<'a> {
    pub first: &'a [u8],
    /// With other clocks.
    pub repeats: Vec<&'a [u8]>,
    /// With other directions of rounding.
    pub roundings: Vec<&'a [u8]>,
    pub tolerance: Option<f64>,
    pub absolute_tolerance: f64,
}

/// A number that differs by more than the tolerance, and is let pass.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Excused {
    pub reference: Line,
    pub candidate: Line,
    pub difference: f64,
    pub allowance: f64,
    /// The difference as a part of the number, or of the most that any number may differ by if it is tiny.
    #[serde(skip)]
    pub weight: f64,
}

/// The least tolerances that would accept some differences.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Needed {
    pub tolerance: f64,
    pub absolute_tolerance: f64,
}

impl Excused {
    pub fn larger(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        one.into_iter().chain(other).max_by(|a, b| a.weight.total_cmp(&b.weight))
    }
}

impl Needed {
    /// None unless both are some.
    pub fn both(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        one.zip(other).map(|(a, b)| Self {
            tolerance: a.tolerance.max(b.tolerance),
            absolute_tolerance: a.absolute_tolerance.max(b.absolute_tolerance),
        })
    }

    /// None unless other rounding moves the reference's number about as far.
    fn of(wanted: Number, found: Number, spread: f64) -> Option<Self> {
        let (distance, size) = (wanted.distance(found), wanted.value.abs().max(found.value.abs()));
        match () {
            () if wanted.is_count_beside(found, spread) => None,
            () if distance <= MOST_ROUNDING.1.min(MOST_JITTER * spread) => {
                Some(Self { tolerance: 0.0, absolute_tolerance: distance.max(spread.min(MOST_ROUNDING.1)) })
            }
            () => (distance <= (2.0 * spread).min(MOST_GROWTH * size))
                .then(|| Self { tolerance: distance / size, absolute_tolerance: 0.0 }),
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Comparison {
    pub numbers: usize,
    /// In lines of which nothing varies.
    pub words: usize,
    pub binary_bytes: usize,
    /// The numbers that differ by more than the tolerance, and by no more than rounding changes them.
    pub within_rounding: usize,
    /// The one of those that differs most.
    pub excused: Option<Excused>,
    /// Some if all that differs is numbers which rounding moves about as far.
    pub needed: Option<Needed>,
    /// The places where the reference prints NaN, and so agrees with any fault that leads there too.
    pub nans: usize,
    /// Something differs, other than one of those.
    pub is_telling: bool,
    /// The reference's lines in which something varies by itself.
    pub ignored: Vec<Line>,
    /// The reference's line and the candidate's.
    pub first_difference: Option<[Line; 2]>,
    /// Nothing differs but numbers that may be no counts.
    pub may_be_rounding: bool,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Line {
    /// Zero in a binary file.
    pub line: usize,
    pub text: String,
}

struct Text<'a> {
    bytes: &'a [u8],
    tokens: Vec<Token>,
    line_starts: Vec<usize>,
}

struct Token {
    range: Range<usize>,
    is_number: bool,
}

/// What the reference's runs do not agree on.
struct Noise<'a> {
    /// For each token, whether another run has something quite different there.
    varies: Vec<bool>,
    /// For each number, how far it moves if it moves only a little, as a sum does whose order is open.
    jitters: Vec<f64>,
    /// The tokens before which another run prints more.
    grows_at: BTreeSet<usize>,
    /// What the other runs print where they differ.
    words: BTreeSet<&'a [u8]>,
}

#[derive(Clone, Copy)]
struct Number {
    value: f64,
    whole: Option<i128>,
    /// The worth of its last digit.
    unit: f64,
    digits: usize,
}

impl<'a> Text<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let (mut tokens, mut at) = (Vec::new(), 0);
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_' || !byte.is_ascii();
        while let Some(rest @ [first, ..]) = bytes.get(at..) {
            let number = number_length(rest);
            let length = number.unwrap_or_else(|| rest.iter().take_while(is_in_word).count().max(1));
            if !first.is_ascii_whitespace() {
                tokens.push(Token { range: at..at + length, is_number: number.is_some() });
            }
            at += length;
        }
        let line_starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', bytes).map(|at| at + 1)).collect();
        Self { bytes, tokens, line_starts }
    }

    fn word(&self, token: usize) -> &'a [u8] {
        &self.bytes[self.tokens[token].range.clone()]
    }

    fn is_name(&self, token: usize) -> bool {
        !self.tokens[token].is_number && !self.word(token)[0].is_ascii_punctuation()
    }

    fn lines_in(&self, tokens: &Range<usize>) -> usize {
        tokens.clone().next_back().map_or(0, |last| 1 + self.line_of(last) - self.line_of(tokens.start))
    }

    fn number(&self, token: usize) -> Option<Number> {
        let text = self.tokens[token].is_number.then(|| String::from_utf8_lossy(self.word(token)))?;
        let text = text.to_ascii_lowercase().replace('d', "e");
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let decimals = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        let unit = 10_f64.powf(exponent.parse::<f64>().ok()? - decimals as f64);
        let digits = mantissa.bytes().filter(u8::is_ascii_digit).skip_while(|&digit| digit == b'0').count();
        Some(Number { value: text.parse().ok()?, whole: text.parse().ok(), unit, digits })
    }

    /// Counted from one. Past the last token, it is the line after that.
    fn line_of(&self, token: usize) -> usize {
        let offset = self.tokens.get(token).map_or(self.bytes.len(), |it| it.range.start);
        self.line_starts.partition_point(|&start| start <= offset)
    }

    fn line(&self, line: usize) -> Line {
        let rest = &self.bytes[self.line_starts[line - 1]..];
        let text = rest.split(|&byte| byte == b'\n').next().unwrap_or_default();
        Line { line, text: String::from_utf8_lossy(text).trim().to_owned() }
    }

    /// The numbers of another output, by the tokens that they stand for.
    fn numbers_in(&self, other: &[u8]) -> BTreeMap<usize, Number> {
        let other = Text::new(other);
        let alike = self.aligned(&other).filter(|(.., is_alike)| *is_alike);
        alike.filter_map(|(own, theirs, _)| Some((own.start, other.number(theirs.start)?))).collect()
    }

    /// In order, the stretches of tokens that stand for each other: single tokens of one shape, or what differs.
    fn aligned(&self, other: &Self) -> impl Iterator<Item = (Range<usize>, Range<usize>, bool)> + use<> {
        let [own, other] = [self, other].map(|text| {
            Vec::from_iter((0..text.tokens.len()).map(|at| if text.tokens[at].is_number { &[] } else { text.word(at) }))
        });
        let steps =
            similar::capture_diff_slices_deadline(Algorithm::Myers, &own, &other, Some(Instant::now() + PATIENCE));
        steps.into_iter().flat_map(|step| {
            let (tag, own, other) = step.as_tag_tuple();
            let is_alike = tag == DiffTag::Equal;
            let pairs = own.clone().zip(other.clone()).take(if is_alike { usize::MAX } else { 0 });
            pairs.map(|(a, b)| (a..a + 1, b..b + 1, true)).chain((!is_alike).then_some((own, other, false)))
        })
    }
}

/// The length of the number that the bytes start with, as C or Fortran prints one.
fn number_length(bytes: &[u8]) -> Option<usize> {
    let digits = |from: usize| from + bytes.iter().skip(from).take_while(|byte| byte.is_ascii_digit()).count();
    let sign = |from: usize| from + usize::from(matches!(bytes.get(from), Some(b'+' | b'-')));
    let start = sign(0);
    let letters =
        bytes[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').take(9).count();
    let word = &bytes[start..start + letters];
    if [&b"nan"[..], b"inf", b"infinity"].iter().any(|it| word.eq_ignore_ascii_case(it)) {
        return Some(start + letters);
    }
    let has_point = bytes.get(digits(start)) == Some(&b'.');
    let end = if has_point { digits(digits(start) + 1) } else { digits(start) };
    if end == start + usize::from(has_point) || word.starts_with(b"0x") {
        return None;
    }
    let has_exponent =
        matches!(bytes.get(end), Some(b'e' | b'E' | b'd' | b'D')) && digits(sign(end + 1)) > sign(end + 1);
    Some(if has_exponent { digits(sign(end + 1)) } else { end })
}

impl Noise<'_> {
    /// Whether a stretch of the candidate is just another value of what varies. A message beside a timing is not.
    fn excuses(&self, reference: &Text, own: &Range<usize>, candidate: &Text, other: &Range<usize>) -> bool {
        let varies = |at: usize| self.varies.get(at) == Some(&true);
        let has_room = || {
            let is_after = own.start > 0 && varies(own.start - 1) && other.start > 0;
            let is_before = varies(own.start) && other.end < candidate.tokens.len();
            match own.is_empty() {
                _ if self.grows_at.contains(&own.start) => true,
                false => candidate.lines_in(other) <= reference.lines_in(own),
                true => {
                    is_after && candidate.lines_in(&(other.start - 1..other.end)) == 1
                        || is_before && candidate.lines_in(&(other.start..other.end + 1)) == 1
                }
            }
        };
        let new_names = other.clone().filter(|&at| candidate.is_name(at) && !self.words.contains(candidate.word(at)));
        own.clone().all(varies)
            && has_room()
            && new_names.count() <= own.clone().filter(|&at| reference.is_name(at)).count()
    }
}

impl<'a> Expected<'a> {
    pub fn compare(&self, candidate: &[u8]) -> Comparison {
        if self.first.contains(&0) {
            return self.compare_binary(candidate);
        }
        let (reference, candidate) = (Text::new(self.first), Text::new(candidate));
        let (noise, spreads) = (self.noise(&reference), self.spreads(&reference));
        let varying = (0..noise.varies.len()).filter(|&at| noise.varies[at]);
        let unstable = BTreeSet::from_iter(varying.map(|at| reference.line_of(at)));
        let ignored = unstable.iter().map(|&line| reference.line(line)).collect();
        let needed = Some(Needed::default());
        let mut comparison = Comparison { ignored, needed, may_be_rounding: true, ..Comparison::default() };
        for (own, other, is_alike) in reference.aligned(&candidate) {
            if noise.excuses(&reference, &own, &candidate, &other) {
                continue;
            }
            let lines =
                || [reference.line(reference.line_of(own.start)), candidate.line(candidate.line_of(other.start))];
            match is_alike.then(|| reference.number(own.start).zip(candidate.number(other.start))) {
                None => (comparison.may_be_rounding, comparison.is_telling, comparison.needed) = (false, true, None),
                Some(None) => {
                    let counts = reference.is_name(own.start) && !unstable.contains(&reference.line_of(own.start));
                    comparison.words += usize::from(counts);
                    continue;
                }
                Some(Some((wanted, found))) => {
                    comparison.numbers += 1;
                    comparison.nans += usize::from(wanted.value.is_nan());
                    let (spread, difference) = (spreads[own.start], wanted.distance(found));
                    // What rounding moves is no count, although it is printed as one.
                    let wanted =
                        if wanted.is_count_beside(found, spread) { wanted } else { Number { whole: None, ..wanted } };
                    if self.are_close(wanted, found) {
                        continue;
                    }
                    let allowance = self.rounding(wanted, found, spread).max(MOST_JITTER * noise.jitters[own.start]);
                    if difference <= allowance {
                        comparison.within_rounding += 1;
                        let weight = difference / wanted.most_rounding();
                        if comparison.excused.as_ref().is_none_or(|it| it.weight < weight) {
                            let [reference, candidate] = lines();
                            comparison.excused = Some(Excused { reference, candidate, difference, allowance, weight });
                        }
                        continue;
                    }
                    comparison.needed = Needed::both(comparison.needed, Needed::of(wanted, found, spread));
                    comparison.may_be_rounding &=
                        !wanted.is_count_beside(found, f64::INFINITY) && found.value.is_finite();
                    comparison.is_telling |= !wanted.value.is_nan();
                }
            }
            comparison.first_difference.get_or_insert_with(lines);
        }
        comparison
    }

    /// Nothing tells where its numbers lie, so each byte must be the same that is so in all the reference's runs.
    fn compare_binary(&self, candidate: &[u8]) -> Comparison {
        let line = |text| Line { line: 0, text };
        let varies = |at: &usize| self.repeats.iter().any(|repeat| repeat.get(*at) != self.first.get(*at));
        let varying = (0..self.first.len()).filter(varies).count();
        let mut places = 0..self.first.len().max(candidate.len());
        let first_difference = places.find(|at| self.first.get(*at) != candidate.get(*at) && !varies(at)).map(|at| {
            [self.first, candidate].map(|bytes| {
                line(bytes.get(at).map_or(format!("ends after {at} bytes"), |it| format!("{it:#04x} at byte {at}")))
            })
        });
        Comparison {
            binary_bytes: self.first.len() - varying,
            ignored: Vec::from_iter((varying > 0).then(|| line(format!("{varying} of {} bytes", self.first.len())))),
            is_telling: first_difference.is_some(),
            first_difference,
            ..Comparison::default()
        }
    }

    fn noise(&self, reference: &Text) -> Noise<'a> {
        let (count, grows_at, words) = (reference.tokens.len(), BTreeSet::new(), BTreeSet::new());
        let mut noise = Noise { varies: vec![false; count], jitters: vec![0.0; count], grows_at, words };
        for repeat in self.repeats.iter().filter(|it| **it != self.first).map(|bytes| Text::new(bytes)) {
            for (own, other, is_alike) in reference.aligned(&repeat) {
                match is_alike.then(|| reference.number(own.start).zip(repeat.number(other.start))) {
                    Some(None) => {}
                    Some(Some((a, b))) if self.are_close(a, b) => {}
                    Some(Some((a, b))) if a.whole.and(b.whole).is_none() && a.distance(b) <= a.most_rounding() => {
                        noise.jitters[own.start] = noise.jitters[own.start].max(a.distance(b));
                    }
                    _ => {
                        noise.grows_at.extend(own.is_empty().then_some(own.start));
                        noise.words.extend(other.map(|at| repeat.word(at)));
                        noise.varies[own].fill(true);
                    }
                }
            }
        }
        noise
    }

    /// How far other rounding moves each number, beyond what it does to the printing.
    fn spreads(&self, reference: &Text) -> Vec<f64> {
        let mut spreads = vec![0_f64; reference.tokens.len()];
        for rounded in &self.roundings {
            for (at, moved) in reference.numbers_in(rounded) {
                let distance = reference.number(at).map_or(0.0, |usual| (usual.value - moved.value).abs());
                spreads[at] = spreads[at].max(distance - moved.unit);
            }
        }
        spreads
    }

    /// The numbers that vary by themselves, and that are quite different in the candidate's run without kernels.
    /// Each is a place in the reference's output, and may be a result or a timing.
    pub fn varying_with_kernels(&self, candidate: &[u8], idle: &[u8]) -> Vec<usize> {
        if self.first.contains(&0) || self.repeats.iter().all(|it| *it == self.first) {
            return Vec::new();
        }
        let reference = Text::new(self.first);
        let (noise, usual) = (self.noise(&reference), reference.numbers_in(candidate));
        let repeats = Vec::from_iter(self.repeats.iter().map(|it| reference.numbers_in(it)));
        let stands_out = |&(at, idle): &(usize, Number)| {
            let (Some(usual), Some(own)) = (usual.get(&at), reference.number(at)) else { return false };
            let range = repeats.iter().filter_map(|it| it.get(&at)).map(|it| it.distance(own)).fold(0.0, f64::max);
            let is_far = usual.whole.is_none() && usual.distance(idle) > MOST_JITTER * range;
            noise.varies[at] && own.value.is_normal() && usual.value.is_normal() && (is_far || !idle.value.is_normal())
        };
        reference.numbers_in(idle).into_iter().filter(stands_out).map(|(at, _)| at).collect()
    }

    /// The line of the first of those places at which two other runs differ.
    pub fn first_to_vary(&self, places: &[usize], runs: [&[u8]; 2]) -> Option<Line> {
        let reference = Text::new(self.first);
        let [one, other] = runs.map(|it| reference.numbers_in(it));
        let varies = |at: &&usize| one.get(at).zip(other.get(at)).is_some_and(|(a, b)| !self.are_close(*a, *b));
        places.iter().find(varies).map(|&at| reference.line(reference.line_of(at)))
    }

    fn are_close(&self, a: Number, b: Number) -> bool {
        if let Some((a, b)) = a.whole.zip(b.whole) {
            return a == b;
        }
        if !a.value.is_finite() || !b.value.is_finite() {
            return a.value == b.value || a.value.is_nan() && b.value.is_nan();
        }
        let finer = if a.unit < b.unit { a } else { b };
        let printing = if self.tolerance.is_none() && finer.digits >= MANY_DIGITS { 1.01 * finer.unit } else { 0.0 };
        let relative = self.tolerance.unwrap_or(TOLERANCE) * a.value.abs().max(b.value.abs());
        (a.value - b.value).abs() <= printing.max(relative).max(self.absolute_tolerance)
    }

    /// How far rounding may move a number. One that is all rounding, such as a residual of 1e-16, has more room, and
    /// has it under any tolerance.
    fn rounding(&self, wanted: Number, found: Number, spread: f64) -> f64 {
        match self.tolerance {
            _ if wanted.whole.and(found.whole).is_some() => 0.0,
            _ if 2.0 * spread >= wanted.value.abs() => MOST_ROUNDING.1.min(MOST_JITTER * spread),
            None => wanted.most_rounding().min(2.0 * spread),
            Some(_) => 0.0,
        }
    }
}

impl Number {
    /// No bound holds for it unless both are finite and differ.
    fn distance(self, other: Self) -> f64 {
        Some((self.value - other.value).abs()).filter(|it| it.is_normal()).unwrap_or(f64::NAN)
    }

    /// Whether both are whole, unless this is long and rounding moves it, as it does a sum that `%.0f` prints.
    fn is_count_beside(self, other: Self, spread: f64) -> bool {
        self.whole.and(other.whole).is_some() && (self.digits < MANY_DIGITS || spread <= 0.0)
    }

    fn most_rounding(self) -> f64 {
        MOST_ROUNDING.1.max(MOST_ROUNDING.0 * self.value.abs())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(runs: &[&str], roundings: &[&str], tolerance: Option<f64>, candidate: &str) -> Comparison {
        let [repeats, roundings] = [&runs[1..], roundings].map(|all| all.iter().map(|it| it.as_bytes()).collect());
        Expected { first: runs[0].as_bytes(), repeats, roundings, tolerance, absolute_tolerance: 0.0 }
            .compare(candidate.as_bytes())
    }

    fn agree(reference: &str, candidate: &str) -> bool {
        compare(&[reference], &[], None, candidate).first_difference.is_none()
    }

    #[test]
    fn numbers_agree_however_a_compiler_prints_them() {
        assert!(agree("  0.100000001   1.00000000D+02 -0.0  NaN Infinity\r\n", " .1 100.\n 0. -nan +Inf"));
        assert!(agree("1.23456", "1.23457") && agree("x=1.0000001", "x=1.0"));
        let different =
            [("1.23456", "1.23458"), ("3.2", "3.3"), ("10000000", "10000001"), ("1e-20", "2e-20"), ("1.0", "nan")];
        for (a, b) in
            different.into_iter().chain([("1.0", "inf"), ("a 1", "b 1"), ("1 2", "1"), ("", "1"), ("0x1f", "0x1e")])
        {
            assert!(!agree(a, b) && !agree(b, a), "{a} and {b}");
        }
        assert!(compare(&["1.00"], &[], Some(0.02), "1.01").first_difference.is_none());
        assert!(compare(&["1.23456"], &[], Some(0.0), "1.23457").first_difference.is_some());
    }

    #[test]
    fn only_what_varies_is_ignored() {
        let runs = ["start\nsum 3 in 0.00 s on Mon\n", "start\nsum 3 in 1.23 s on Tue\n"];
        let same = compare(&runs, &[], None, "start\nsum 3 in ***** s on Wed\n");
        assert_eq!((same.numbers, same.words, same.first_difference), (1, 1, None));
        assert_eq!(same.ignored, [Line { line: 2, text: "sum 3 in 0.00 s on Mon".into() }]);
        let [_, found] = compare(&runs, &[], None, "start\n\nsum 4 in 0.5 s on Mon\n").first_difference.unwrap();
        assert_eq!(found.line, 3);
    }

    #[test]
    fn a_timing_hides_no_message_beside_it() {
        let differs = |runs: [&str; 2], found| compare(&runs, &[], None, found).first_difference.is_some();
        let runs = ["time 0.1\n", "time 1.3\n"];
        for found in ["time 0.2\nFAILED\n", "time 0.2 wrong\n", "time 0.2\n7 1.5\n", "time error\n", "time *\n*\n"] {
            assert!(differs(runs, found), "{found}");
        }
        assert!(!differs(runs, "time ****\n") && !differs(runs, "time 1:02.5\n"));
        let with_progress = ["start\nend\n", "start\nstep 3\nend\n"];
        assert!(!differs(with_progress, "start\nstep 2\nstep 5\nend\n"));
        assert!(differs(with_progress, "start\nbad cell 2\nend\n"));
    }

    #[test]
    fn a_result_that_varies_a_little_is_still_compared() {
        let differs = |runs: [&str; 2], found| compare(&runs, &[], None, found).first_difference.is_some();
        let (sum, residual) = (["1000.020", "1000.050"], ["1.1e-16", "3.0e-16"]);
        assert!(!differs(sum, "1000.130") && !differs(residual, "0.0"));
        assert!(differs(sum, "0.000") && differs(sum, "1003.000") && differs(sum, "nan") && differs(residual, "1e-3"));
        assert!(!agree("9007199254740993", "9007199254740992"));
    }

    #[test]
    fn a_stamp_in_a_binary_file_hides_nothing_else() {
        let runs = ["\0Mon\0abc", "\0Tue\0abc"];
        assert_eq!(compare(&runs, &[], None, "\0Wed\0abc").first_difference, None);
        assert_eq!(compare(&runs, &[], None, "\0Wed\0abd").first_difference.unwrap()[1].text, "0x64 at byte 7");
    }

    #[test]
    fn rounding_excuses_small_differences_in_what_it_moves() {
        let excused =
            |usual, moved, tolerance, found| compare(&[usual], &[moved], tolerance, found).within_rounding == 1;
        assert!(excused("1.0e-16", "4.0e-14", None, "-3.0e-15") && excused("1.0e-16", "4.0e-14", Some(1e-9), "0.0"));
        assert!(
            excused("100.0000", "100.0500", None, "100.0100")
                && !excused("100.0000", "100.0500", Some(1e-9), "100.0100")
        );
        assert!(!excused("1.0e-16", "1.0e-16", None, "3.0e-16") && !excused("1.0000", "1.2000", None, "1.1000"));
        assert!(excused("2.0e-16", "-2.0e-16", None, "-1.4e-15") && !excused("2.0e-16", "-2.0e-16", None, "1.0e-13"));
        assert!(!excused("0", "500", None, "37"));
    }

    #[test]
    fn a_whole_number_has_room_only_if_it_is_long_and_rounding_moves_it() {
        let found = compare(&["sum 9624065"], &["sum 9625000"], None, "sum 9624075");
        let excused = found.excused.unwrap();
        assert_eq!((found.first_difference, excused.difference, excused.allowance), (None, 10.0, 1868.0));
        for (usual, moved, found) in [("9624065", "9624066", "9624066"), ("6200", "6900", "6201")] {
            assert!(compare(&[usual], &[moved], Some(0.1), found).first_difference.is_some(), "{usual}");
        }
    }

    #[test]
    fn rounding_that_has_grown_differs_and_says_what_would_accept_it() {
        let needed = |usual, moved, found| {
            let comparison = compare(&[usual], &[moved], None, found);
            assert!(comparison.first_difference.is_some());
            comparison.needed.map(|it| format!("{:.0e} {:.0e}", it.tolerance, it.absolute_tolerance))
        };
        assert_eq!(needed("8.3993e-12", "9.0000e-12", "5.2472e-12").unwrap(), "0e0 3e-12");
        assert_eq!(needed("197025", "210000", "199670").unwrap(), "1e-2 0e0");
        assert_eq!(needed("1.0e-19", "1.0e-19", "1.5e-19"), None);
        assert_eq!(needed("197025 ok", "210000 ok", "199670 bad"), None);
        assert_eq!(needed("197025", "410000", "99670"), None);
    }

    #[test]
    fn any_bytes_agree_with_themselves_and_not_with_more() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let bytes =
                Vec::from_iter((0..random.usize(..30)).map(|_| random.choice(*b"019.eD+- \nxnaif\xff\0").unwrap()));
            let expected = Expected {
                first: &bytes,
                repeats: vec![&bytes],
                roundings: vec![],
                tolerance: None,
                absolute_tolerance: 0.0,
            };
            assert_eq!(expected.compare(&bytes).first_difference, None);
            assert!(expected.compare(&[&bytes, &b" 7"[..]].concat()).first_difference.is_some());
        }
    }
}
